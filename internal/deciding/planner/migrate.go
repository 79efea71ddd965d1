package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// staleCRDs reads the live CRDs of a migration.
func staleCRDs(e env) objects {
	return manifestOf(e).each(func(o *object) {
		o.write, o.fate = model.Write{ID: o.ID, Object: o.Body, Live: o.Body}, fate{is: unchanged}
		live, err := crd.Parse(o.Body)
		switch {
		case err != nil:
			o.unparsed(e, err)
		case model.Readable(o.Body).Version == "":
			o.block(e, check.Rejected.Block(o.ID, "It serves no version, so its objects cannot be rewritten.", "serve its storage version."))
		default:
			if o.change = (crdChange{live: live, next: live, target: crd.StorageVersion(live)}); len(o.change.stale()) > 0 {
				o.change.route = finalRoute
			}
			if o.change.route != noRoute || crd.Migrating(live) {
				o.decide(update, "")
			}
		}
	})
}

// stale are the stored versions but for the target.
func (c crdChange) stale() []string {
	return slices.DeleteFunc(crd.Stored(c.live), func(v string) bool { return v == c.target })
}

// scanStored finds out whether the objects of live CRDs can be rewritten without harm.
func scanStored(e env, objs objects) objects {
	return runScans(e, objs, func(o object) []*scan {
		c, home := o.change, model.Readable(o.Body).Version
		scans := []*scan{{under: c.live, from: home, to: home, rewrite: c.route != noRoute, defined: crd.Versions(c.live)}}
		for _, v := range c.stale() {
			if !crd.UsesWebhook(c.live) && crd.Serves(c.live, v) {
				scans = append(scans, &scan{under: c.live, from: v, to: c.target, lossOnly: true})
			} else if !crd.UsesWebhook(c.live) {
				e.Skip("A stored version is not served, so values that only it has could not be looked for", o.ID)
			}
		}
		return scans
	})
}

// findRemovedVersions finds the versions that a CRD has lost, and that its objects still use.
func findRemovedVersions(e env, objs objects) objects {
	return objs.each(func(o *object) {
		c := &o.change
		if c.removed = apierr.RemovedVersion(c.harm.err); c.removed != "" {
			c.harm.err = nil
			e.Add(check.StaleStorage.Warn(o.ID, check.Unlistable(c.removed)+" That version is put back until they are backed up and rewritten. "+
				"They cannot be checked before; if one would lose a value, the migration stops with the version in place.", ""))
		}
		if c.removed != "" || c.harm.strays > 0 {
			o.decide(update, "")
		}
	})
}

func migration(e env, objs objects) *plan.Plan {
	var steps []plan.Step
	for _, o := range objs.where(object.writes) {
		steps = append(steps, plan.Migrate{CRD: o.ID.Name, Kind: o.change.kind(), Removed: o.change.removed, Detail: "objects are rewritten as " + o.change.target})
	}
	p := planOf(e, outline{objects: objs})
	p.Commit = append(backupStage(e, plan.Backup{}, objs, nil), plan.Do("Migrating stored objects", steps...)...)
	return p
}
