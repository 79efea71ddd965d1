package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// FromStop checks an upgrade from a version that is not deployed yet. That version's manifests stand for the live
// objects. The custom resources are the cluster's, unless only its conversion webhook knows what they will be.
func FromStop(in pass.Input, stop *model.Rendered) (*plan.Plan, error) {
	manifests, err := asCluster(stop, nil, in.Catalog.Minor())
	if err != nil {
		return nil, err
	}
	cluster := in.Cluster
	in.Catalog = in.Catalog.With(stop.Objects)
	in.Ask = func(questions ...facts.Question) {
		for _, question := range questions {
			if q, scans := question.(*facts.Scan); scans {
				scanAtStop(cluster, q)
			} else {
				manifests(question)
			}
		}
	}
	e := pass.Begin(in)
	objs := compareOnly(e, manifestOf(e).Where(func(o outline.Object) bool { return !model.Custom(o.ID) }))
	compareImmutable(e, objs)
	checks.Run(e, outline.Outline{Installed: stop.Chart}, checks.OnStop)
	assessor := e.Assessor()
	assessor.Offline = true
	return comparison(e, assessor, objs, nil), nil
}

// scanAtStop leaves a question unanswered if there are objects, and they cannot be read in its version yet.
func scanAtStop(cluster facts.Cluster, q *facts.Scan) {
	versions := cluster.Catalog.Kinds[q.Kind].Versions
	switch {
	case len(versions) == 0:
		q.Fail(nil)
	case slices.Contains(versions, q.Version):
		cluster.Ask(q)
	case q.Converted:
		if heads, err := cluster.Ask.Heads(facts.Query{Kind: q.Kind}); len(heads) == 0 {
			q.Fail(err)
		}
	default:
		q.Fail(cluster.Ask.One(&facts.Each{Query: facts.Query{Kind: q.Kind}, Visit: func(obj *unstructured.Unstructured) {
			obj.SetGroupVersionKind(q.Kind.WithVersion(q.Version))
			q.Visit(obj)
		}}))
	}
}
