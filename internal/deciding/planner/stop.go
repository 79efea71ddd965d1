package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// FromStops checks an upgrade from the last of some versions that are not deployed yet. That version's manifests stand
// for the live objects. The custom resources are the cluster's, unless only a conversion webhook knows what they will be.
func FromStops(in pass.Input, stops ...*model.Rendered) (*plan.Plan, error) {
	ids := model.IDs(in.Source.CRDs())
	at := atStop{cluster: in.Cluster, crds: in.Ask.Get(ids...), converted: sets.New[schema.GroupKind]()}
	for _, stop := range stops {
		if err := at.reach(stop, ids); err != nil {
			return nil, err
		}
		in.Catalog = in.Catalog.With(stop.Objects)
	}
	in.Ask = at.ask
	e := pass.Begin(in)
	objs := compareOnly(e, manifestOf(e).Where(func(o outline.Object) bool { return !model.Custom(o.ID) }))
	compareImmutable(e, objs)
	checks.Run(e, outline.Outline{Installed: stops[len(stops)-1].Chart}, checks.OnStop)
	assessor := e.Assessor()
	assessor.Offline = true
	return comparison(e, assessor, objs, nil), nil
}

// atStop is a cluster as some upgrades would leave it.
type atStop struct {
	cluster   facts.Cluster
	manifests facts.Ask
	// crds outlast a version that does not have them, and so do their storedVersions.
	crds facts.Objects
	// converted are the kinds whose objects a webhook may have taken to a version that the cluster lacks.
	converted sets.Set[schema.GroupKind]
}

// reach makes one more upgrade, and follows some CRDs through it.
func (at *atStop) reach(stop *model.Rendered, crds []model.ObjectID) (err error) {
	at.manifests, err = asCluster(stop, nil, at.cluster.Catalog.Minor())
	if err != nil {
		return err
	}
	for id, next := range at.manifests.Get(crds...) {
		if next.Value == nil {
			continue
		}
		next.Value = storedAfter(at.crds[id].Value, next.Value)
		at.crds[id] = next
		kind := model.KindOf(next.Value)
		if model.Converts(next.Value) && !sets.New(at.cluster.Catalog.Kinds[kind.GroupKind].Versions...).HasAll(kind.Versions...) {
			at.converted.Insert(kind.GroupKind)
		}
	}
	return nil
}

// storedAfter returns a CRD with those of its predecessor's stored versions that it still has. old may be nil.
func storedAfter(old, next *unstructured.Unstructured) *unstructured.Unstructured {
	if old == nil {
		return next
	}
	before, err := crd.Parse(old)
	after, invalid := crd.Parse(next)
	if err != nil || invalid != nil {
		return next // the comparison reports a CRD that does not parse
	}
	stored := slices.DeleteFunc(crd.Stored(before), func(v string) bool { return !slices.Contains(crd.Versions(after), v) })
	next = manifest.CopyMetadata(next)
	next.Object["status"] = map[string]any{"storedVersions": model.Map(stored, func(v string) any { return v })}
	return next
}

func (at *atStop) ask(questions ...facts.Question) {
	for _, question := range questions {
		if q, scans := question.(*facts.Scan); scans {
			at.scan(q)
		} else if q, gets := question.(*facts.Object); gets && model.Is(q.ID, model.CRD) {
			q.Live = at.crds[q.ID]
		} else {
			at.manifests(question)
		}
	}
}

// scan leaves a question unanswered if there are objects, and they cannot be read in its version yet.
func (at *atStop) scan(q *facts.Scan) {
	versions := at.cluster.Catalog.Kinds[q.Kind].Versions
	switch {
	case len(versions) == 0:
		q.Fail(nil)
	case slices.Contains(versions, q.Version):
		at.cluster.Ask(q)
	case at.converted.Has(q.Kind):
		if heads, err := at.cluster.Ask.Heads(facts.Query{Kind: q.Kind}); len(heads) == 0 {
			q.Fail(err)
		}
	default:
		q.Fail(at.cluster.Ask.One(&facts.Each{Query: facts.Query{Kind: q.Kind}, Visit: func(obj *unstructured.Unstructured) {
			obj.SetGroupVersionKind(q.Kind.WithVersion(q.Version))
			q.Visit(obj)
		}}))
	}
}
