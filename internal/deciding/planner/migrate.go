package planner

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// considerMigrations asks whether the objects of live CRDs can be rewritten without harm.
func (d *Draft) considerMigrations() {
	for _, it := range d.items {
		it.step = model.Write{ID: it.ID, Object: it.Body}
		live, err := crd.Parse(it.Body)
		if err != nil {
			it.idle = true
			d.unreadable(it.ID, err)
			continue
		}
		c := &crdChange{live: live, next: live, target: crd.StorageVersion(live)}
		it.change = c
		home := model.Readable(it.Body).Version
		if home == "" {
			it.idle = true
			d.add(check.Rejected.Block(it.ID, "It serves no version, so its objects cannot be rewritten.", "serve its storage version."))
			continue
		}
		stale := slices.DeleteFunc(crd.Stored(live), func(v string) bool { return v == c.target })
		if len(stale) > 0 {
			c.route, it.action = finalRoute, update
		} else if crd.Migrating(live) {
			it.action = update
		}
		all := d.scan(it, live, home, home)
		all.rewrite, all.defined = len(stale) > 0, versionNames(live)
		for _, v := range stale {
			if !hooked(live) && crd.Serves(live, v) {
				d.scan(it, live, v, c.target).lossOnly = true
			} else if !hooked(live) {
				d.skip("A stored version is not served, so values that only it has could not be looked for", it.ID)
			}
		}
	}
}

func (d *Draft) orderMigrations(p *model.Plan) {
	var steps []model.Step
	for _, it := range d.items {
		if !it.idle && it.change.scans[0].strays > 0 {
			it.action = update
		}
		if it.writes() {
			steps = append(steps, model.Migrate{CRD: it.ID.Name, Kind: it.change.kind(), Removed: it.change.removed})
		}
	}
	var s model.Stages
	if step, needed := d.backupStep(); needed {
		s.Add("Backing up", step)
	}
	s.Add("Migrating stored objects", steps...)
	p.Commit, p.Writes = s, len(steps) > 0
}
