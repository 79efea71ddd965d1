package planner

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// crdChange is what happens to one CRD. It is zero for any other object.
type crdChange struct {
	live, next *crd.Definition // live is nil for a new CRD
	// differs says that the specs do. Not every difference is among the changes.
	differs bool
	changes []crd.Change
	// newer says that the live CRD stays as it is, and differs.
	newer bool

	// dropped are the live versions that next lacks, and unserved those that it stops serving.
	dropped, unserved []string
	route             route
	target            string // the version that objects are migrated to
	gap               bool   // nothing is known to convert to target
	removed           string // a version that objects are stored in and the live CRD lacks

	// retired are those of the dropped versions that stay, unserved, for a later run to drop.
	retired []string

	// deferred says that it is narrowed only after the pre-hooks. widened, unless it is nil, stands until then.
	deferred bool
	widened  *unstructured.Unstructured

	harm harm
	// unchecked says that it may be written though its objects could not be read.
	backUp, unchecked bool
}

func (c crdChange) kind() schema.GroupKind { return crd.Kind(c.next) }

func (c crdChange) settled(write model.Write, takeover fields.Takeover) bool {
	wanted := model.Text(write.Object.Object, bundlePath...)
	return c.live != nil && crd.SameSpec(c.live, c.next) && (wanted == "" || wanted == model.Text(write.Live.Object, bundlePath...)) &&
		reflect.DeepEqual(takeover.Overlay(write).Object["metadata"], write.Live.Object["metadata"])
}

// unparsed leaves out an object of which something that is needed cannot be understood.
func (o *object) unparsed(e env, err error) {
	e.Unreadable(o.ID, err)
	o.decide(blocked, check.Unreadable.Name)
}

// compareCRDs finds how each CRD differs from the live one, and its way there.
func compareCRDs(e env, objs objects) objects {
	others := slices.Collect(maps.Values(e.Catalog.Kinds))
	return objs.each(func(o *object) {
		if !o.isCRD() || o.leftAlone() {
			return
		}
		if o.write.Live != nil {
			compareCRD(e, o)
		}
		if !o.leftAlone() {
			checkNames(e, *o, others)
		}
		if o.recorded() {
			others = append(others, model.KindOf(o.Body))
		}
	})
}

// withCRDs returns the catalog as the run leaves it. The kinds of a CRD that is
// blocked count too, so that one cause gives one finding.
func withCRDs(e env, objs objects) *model.Catalog {
	var written []model.Object
	for _, o := range objs.where(object.recorded) {
		written = append(written, o.Object)
	}
	return e.Catalog.With(written)
}

// withComing adds the kinds that something else is to register, under their likeliest names.
func withComing(catalog *model.Catalog, objs objects) *model.Catalog {
	for _, o := range objs.where(func(o object) bool { return o.coming }) {
		if _, known := catalog.Kinds[o.ID.GroupKind()]; !known {
			resource, _ := meta.UnsafeGuessKindToResource(o.Body.GroupVersionKind())
			catalog = catalog.WithKind(model.Kind{GroupKind: o.ID.GroupKind(), Resource: resource.Resource, Namespaced: true})
		}
	}
	return catalog
}
func compareCRD(e env, o *object) {
	c := &o.change
	live, err := crd.Parse(o.write.Live)
	next := c.next
	if err == nil && !reflect.DeepEqual(conversionOf(o.write.Object), conversionOf(o.Body)) {
		next, err = crd.Parse(o.write.Object)
	}
	if err != nil {
		o.unparsed(e, err)
		return
	}
	c.live, c.next = live, next
	reason, older := crd.Downgrade(live, next)
	if wentBack(e, *o, older) && (older || !crd.SameSpec(live, next)) {
		stayLive(e, o)
		return
	}
	if older {
		e.Add(check.Downgrade.Block(o.ID, "The source's copy is a downgrade: "+reason+".",
			"{option} to leave the CRDs as they are, or {option}.", check.SkipCRDs, check.Downgrade.Allow()))
	}
	if crd.SameSpec(live, next) {
		return
	}
	c.changes, c.differs = crd.Compare(live, next), true
	if old, next := live.Spec, next.Spec; old.Scope != next.Scope || old.Names.Kind != next.Names.Kind {
		field := "spec.scope"
		if old.Scope == next.Scope {
			field = "spec.names.kind"
		}
		o.block(e, check.CRDIdentity.At(field).Block(o.ID,
			fmt.Sprintf("It would change from kind %s, scope %s, to kind %s, scope %s. Both fields are immutable.", old.Names.Kind, old.Scope, next.Names.Kind, next.Scope),
			"keep both as they are, or define the new kind in a CRD of another name."))
		return
	}
	chooseRoute(e, o)
}

// keepLiveCRDs leaves the CRDs as they are while the rest of the release goes back.
func keepLiveCRDs(e env, objs objects) objects {
	return objs.each(func(o *object) {
		if o.isCRD() && (o.write.Live != nil || o.unread != nil) {
			stayLive(e, o)
		}
	})
}

func stayLive(e env, o *object) {
	const versionLabel = "app.kubernetes.io/version"
	if o.decide(staysLive, "CRDs do not go back"); o.write.Live == nil {
		e.Skip("CRDs stay as they are, and could not be compared with the older revision's", o.ID)
		return
	}
	if live, err := crd.Parse(o.write.Live); err == nil && crd.SameSpec(live, o.change.next) && o.write.Live.GetLabels()[versionLabel] == o.Body.GetLabels()[versionLabel] {
		return
	}
	o.change.newer = true
	message := "The CRD stays as it is, with all its objects; only the rest of the release goes back."
	if missing := lacks(*o); len(missing) > 0 {
		e.Add(check.CRDStays.Warn(o.ID, message+" It lacks what the older workloads may need: "+model.Few(missing)+".", ""))
	} else {
		e.Add(check.CRDStays.Note(o.ID, message))
	}
}

// checkNames looks for the CRD's names among the other kinds of its group, in
// the cluster and earlier in the source.
func checkNames(e env, o object, others []model.Kind) {
	names := o.change.next.Spec.Names
	if live := o.change.live; live != nil && reflect.DeepEqual(live.Spec.Names, names) {
		return
	}
	aliases := append([]string{names.Plural, names.Singular}, names.ShortNames...)
	for _, other := range others {
		if other.Group != o.change.kind().Group || other.Resource == names.Plural {
			continue
		}
		taken := slices.DeleteFunc(append(slices.Clone(other.Aliases), other.Resource), func(name string) bool { return !slices.Contains(aliases, name) })
		if other.Kind == names.Kind {
			taken = []string{other.Kind}
		}
		if len(taken) > 0 {
			e.Add(check.NameClash.Block(o.ID, fmt.Sprintf("The name %s is already used by %s.%s.", taken[0], other.Resource, other.Group), "rename it in one of the two CRDs."))
			return
		}
	}
}

// migrateStep moves a CRD's objects out of the dropped versions. On its own route it also moves them to the target.
func migrateStep(o object, routed bool) plan.Migrate {
	c := o.change
	step := plan.Migrate{CRD: o.ID.Name, Kind: c.kind(), Dropped: c.dropped}
	if routed {
		step.To, step.Detail = c.target, fmt.Sprintf("objects are rewritten as %s, then %s goes", c.target, cmp.Or(strings.Join(c.dropped, ", "), "the webhook"))
		if len(c.retired) > 0 {
			step.Detail = fmt.Sprintf("objects are rewritten as %s, and %s stays, unserved", c.target, strings.Join(c.retired, ", "))
		}
	}
	return step
}

// crdStages write the CRDs and wait until they are served. After a stopped run they wait for all.
func crdStages(objs objects, resumed bool) plan.Stages {
	var early, apply, served []plan.Step
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && !o.leftAlone() }) {
		if o.writes() && o.change.route == earlyRoute {
			early = append(early, migrateStep(o, true))
		}
		if widened := o.change.widened; widened != nil {
			o.write.Object = widened
			apply = append(apply, plan.Apply{Write: o.write})
		} else if o.change.deferred {
			continue
		} else if sends(o) {
			o.afterHooks = false
			apply = append(apply, o.step())
		}
		if o.writes() || resumed {
			served = append(served, plan.AwaitServed{CRD: o.write.Object})
		}
	}
	return slices.Concat(plan.Do("Migrating stored objects", early...), plan.Do("Applying CRDs", apply...), plan.Do("Waiting for CRDs to be served", served...))
}

// crdsAfterHooks narrow the CRDs, and bring back those that a hook has changed.
func crdsAfterHooks(objs objects) plan.Stages {
	var narrow, served, reconcile []plan.Step
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && o.afterHooks }) {
		if o.change.deferred {
			narrow, served = append(narrow, o.step()), append(served, plan.AwaitServed{CRD: o.write.Object})
		} else {
			reconcile = append(reconcile, plan.Reconcile{Apply: plan.Apply{Write: o.first(), AfterHooks: true}})
		}
	}
	return slices.Concat(plan.Do("Narrowing CRDs", narrow...), plan.Do("", append(served, reconcile...)...))
}

// finalCRDStages drop the old versions, once nothing can be undone.
func finalCRDStages(outline outline) plan.Stages {
	var migrate []plan.Step
	outline.objects = outline.objects.each(keepRetired)
	for _, o := range outline.objects {
		if c := o.change; o.writes() && len(c.dropped) > 0 {
			migrate = append(migrate, migrateStep(o, c.route == lateRoute || c.route == finalRoute))
		}
	}
	return append(plan.Do("Migrating stored objects", migrate...), plan.Do("Finishing CRDs", append(finalSteps(outline.objects, model.CRD), outline.repoints...)...)...)
}
