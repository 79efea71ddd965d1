package planner

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// crdChange is what happens to one CRD.
type crdChange struct {
	live, next *crd.Definition // live is nil for a new CRD
	changes    []crd.Change
	// stays says that the live CRD is left as it is; ahead, that it differs.
	stays, ahead bool

	// dropped are the live versions that next lacks, and unserved those that it stops serving.
	dropped, unserved []string
	route             route
	target            string // the version that objects are migrated to
	gap               bool   // nothing is known to convert to target
	removed           string // a version that objects are stored in and the live CRD lacks
	scans             []*Scan
	backUp            bool
}

func (c *crdChange) kind() schema.GroupKind { return crd.Kind(c.next) }

func (c *crdChange) settled(step model.Write, takeover fields.Takeover) bool {
	bundle := []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
	wanted := model.Text(step.Object.Object, bundle...)
	return c.live != nil && crd.SameSpec(c.live, c.next) && (wanted == "" || wanted == model.Text(step.Live.Object, bundle...)) &&
		reflect.DeepEqual(takeover.Overlay(step).Object["metadata"], step.Live.Object["metadata"])
}

func (d *Draft) considerCRDs() {
	var written []model.Object
	for _, it := range d.items {
		if it.change == nil || it.idle {
			continue
		}
		if it.step.Live != nil {
			d.considerChange(it)
		}
		if !it.idle {
			d.checkNames(it, written)
		}
		if !it.change.stays {
			written = append(written, it.Object)
		}
	}
	// The kinds of a CRD that is blocked count too, so that one cause gives one finding.
	for _, it := range d.items {
		if model.Is(it.ID, model.CRD) && it.idle && !it.unlisted {
			written = append(written, it.Object)
		}
	}
	d.catalog = d.in.Catalog.With(written)
}

func (d *Draft) considerChange(it *item) {
	c := it.change
	var err error
	if c.live, err = crd.Parse(it.step.Live); err == nil && conversionService(it.step.Object) != conversionService(it.Body) {
		c.next, err = crd.Parse(it.step.Object)
	}
	if err != nil {
		it.idle = true
		d.unreadable(it.ID, err)
		return
	}
	if reason, older := crd.Downgrade(c.live, c.next); older {
		if base := d.base(); base != nil && slices.Contains(base.Extra.NewerCRDs, it.ID.Name) && !d.in.Allow.Has(check.Downgrade, it.ID) {
			d.stay(it)
			return
		}
		d.add(check.Downgrade.Block(it.ID, "The source's copy is a downgrade: "+reason+".",
			"pass --skip-crds to leave the CRDs as they are, or --allow downgrade."))
	}
	if crd.SameSpec(c.live, c.next) {
		return
	}
	c.changes = crd.Compare(c.live, c.next)
	if old, next := c.live.Spec, c.next.Spec; old.Scope != next.Scope || old.Names.Kind != next.Names.Kind {
		it.idle = true
		finding := check.CRDIdentity.Block(it.ID,
			fmt.Sprintf("It would change from kind %s, scope %s, to kind %s, scope %s. Both fields are immutable.", old.Names.Kind, old.Scope, next.Names.Kind, next.Scope),
			"keep both as they are, or define the new kind in a CRD of another name.")
		finding.Field = "spec.scope"
		if old.Scope == next.Scope {
			finding.Field = "spec.names.kind"
		}
		d.add(finding)
		return
	}
	d.chooseRoute(it)
	d.askScans(it)
}

// stay leaves a CRD as it is while the rest of the release goes back.
func (d *Draft) stay(it *item) {
	it.idle, it.unlisted = true, true
	c := it.change
	if c == nil {
		return
	}
	c.stays = true
	if it.step.Live == nil {
		d.skip("CRDs stay as they are, and could not be compared with the older revision's", it.ID)
		return
	}
	if live, err := crd.Parse(it.step.Live); err == nil && crd.SameSpec(live, c.next) && it.step.Live.GetLabels()[versionLabel] == it.Body.GetLabels()[versionLabel] {
		return
	}
	c.ahead = true
	message := "The CRD stays as it is, with all its objects; only the rest of the release goes back."
	if missing := lacks(it); len(missing) > 0 {
		d.add(check.CRDStays.Warn(it.ID, message+" It lacks what the older workloads may need: "+model.Few(missing)+".", ""))
	} else {
		d.add(check.CRDStays.Note(it.ID, message))
	}
}

const versionLabel = "app.kubernetes.io/version"

// checkNames looks for the CRD's names among the other kinds of its group, in
// the cluster and earlier in the source.
func (d *Draft) checkNames(it *item, earlier []model.Object) {
	names := it.change.next.Spec.Names
	if live := it.change.live; live != nil && reflect.DeepEqual(live.Spec.Names, names) {
		return
	}
	aliases := append([]string{names.Plural, names.Singular}, names.ShortNames...)
	others := slices.Collect(maps.Values(d.in.Catalog.Kinds))
	for _, o := range earlier {
		others = append(others, model.KindOf(o.Body))
	}
	for _, other := range others {
		if other.Group != it.change.kind().Group || other.Resource == names.Plural {
			continue
		}
		taken := slices.DeleteFunc(append(slices.Clone(other.Aliases), other.Resource), func(name string) bool { return !slices.Contains(aliases, name) })
		if other.Kind == names.Kind {
			taken = []string{other.Kind}
		}
		if len(taken) > 0 {
			d.add(check.NameClash.Block(it.ID, fmt.Sprintf("The name %s is already used by %s.%s.", taken[0], other.Resource, other.Group),
				"rename it in one of the two CRDs."))
			return
		}
	}
}

// crdStages write the CRDs and wait until they are served.
func (d *Draft) crdStages() model.Stages {
	var early, apply, served []model.Step
	for _, it := range d.items {
		if it.change == nil || it.idle {
			continue
		}
		if c := it.change; it.writes() && c.route == earlyRoute {
			early = append(early, model.Migrate{CRD: it.ID.Name, Kind: c.kind(), To: c.target, Dropped: c.dropped})
		}
		if d.sends(it) {
			apply = append(apply, it.first())
		}
		if it.writes() || d.unfinished() && !d.in.Prepare {
			served = append(served, model.AwaitServed{CRD: it.step.Object})
		}
	}
	var s model.Stages
	s.Add("Migrating stored objects", early...)
	s.Add("Applying CRDs", apply...)
	s.Add("Waiting for CRDs to be served", served...)
	return s
}

// finalCRDStages drop the old versions, once nothing can be undone.
func (d *Draft) finalCRDStages() model.Stages {
	var migrate []model.Step
	for _, it := range d.items {
		if c := it.change; c != nil && it.writes() && len(c.dropped) > 0 {
			step := model.Migrate{CRD: it.ID.Name, Kind: c.kind(), Dropped: c.dropped}
			if c.route == lateRoute || c.route == finalRoute {
				step.To = c.target
			}
			migrate = append(migrate, step)
		}
	}
	var s model.Stages
	s.Add("Migrating stored objects", migrate...)
	s.Add("Finishing CRDs", append(d.finalSteps(model.CRD), d.repoints...)...)
	return s
}
