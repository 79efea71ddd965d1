package deciding

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ask answers from the fixture.
func (g given) ask(catalog *model.Catalog) facts.Ask {
	cluster := objects(g.Cluster)
	for _, group := range g.Guarded {
		for _, obj := range guard.Objects(group) {
			cluster = append(cluster, model.Object{ID: model.IDOf(obj), Body: obj})
		}
	}
	byID := map[model.ObjectID]*unstructured.Unstructured{}
	for _, o := range slices.Backward(cluster) {
		byID[o.ID] = o.Body
	}
	each := func(q facts.Query, visit func(*unstructured.Unstructured)) {
		for _, o := range cluster {
			if selects(q, o) {
				obj := o.Body.DeepCopy()
				obj.SetGroupVersionKind(q.Kind.WithVersion(cmp.Or(q.Version, obj.GroupVersionKind().Version)))
				visit(obj)
			}
		}
	}
	return func(questions ...facts.Question) {
		for _, question := range questions {
			a := g.Answers[key(question)]
			question.Fail(failure(a.Error))
			if a.Value != nil {
				must(0, json.Unmarshal(a.Value, reflect.ValueOf(question).Elem().FieldByName("Value").Addr().Interface()))
			}
			if q, ok := question.(*facts.DryRun); ok {
				q.Value = a.outcome(q.Write)
			} else if a.Error != nil {
				continue
			}
			switch q := question.(type) {
			case *facts.Object:
				if obj := byID[q.ID]; obj != nil {
					q.Value = obj.DeepCopy()
				}
			case *facts.Each:
				each(q.Query, q.Visit)
			case *facts.Scan:
				each(q.Query, q.Visit)
			case *facts.Heads:
				each(q.Query, func(obj *unstructured.Unstructured) { q.Visit(meta.AsPartialObjectMetadata(obj)) })
			case *facts.Release:
				q.Value = g.history(q.ID, catalog)
			case *facts.Snapshot:
				q.Value = g.Snapshot
			case *facts.ReleaseList:
				for _, r := range g.Records {
					id := releaseID(cmp.Or(r.Release, g.Release))
					if (q.Namespace == "" || q.Namespace == cmp.Or(r.Storage, id.Namespace)) && !slices.Contains(q.Value, id) {
						q.Value = append(q.Value, id)
					}
				}
			case *facts.OneServer:
				q.Value = !g.SeveralServers
			case *facts.Users:
				q.Value = g.users(catalog)
			}
		}
	}
}

// selects is the API server's filter on a list.
func selects(q facts.Query, o model.Object) bool {
	if !model.Is(o.ID, q.Kind) || q.Namespace != "" && q.Namespace != o.ID.Namespace {
		return false
	}
	byField := must(fields.ParseSelector(q.Fields))
	values := fields.Set{}
	for _, r := range byField.Requirements() {
		values[r.Field] = model.Text(o.Body.Object, strings.Split(r.Field, ".")...)
	}
	return byField.Matches(values) && must(labels.Parse(q.Labels)).Matches(labels.Set(o.Body.GetLabels()))
}

func (g given) users(catalog *model.Catalog) map[schema.GroupVersionKind][]model.ReleaseID {
	users := map[schema.GroupVersionKind][]model.ReleaseID{}
	for _, r := range g.Records {
		for _, o := range r.render(catalog, "").Objects {
			users[o.Body.GroupVersionKind()] = slices.Compact(append(users[o.Body.GroupVersionKind()], releaseID(cmp.Or(r.Release, g.Release))))
		}
	}
	return users
}

func (a answer) outcome(write model.Write) facts.Outcome {
	out := facts.Outcome{
		Result: object(a.Result), CreateErr: failure(a.CreateErr), Untyped: failure(a.Untyped), Refusal: failure(a.Refusal),
		Warnings: a.Warnings, Rules: a.Rules, Dropped: a.Dropped,
	}
	if a.Same {
		out.Result = write.Live
	}
	return out
}

// key names a question in a fixture's answers.
func key(question facts.Question) string {
	switch q := question.(type) {
	case *facts.Object:
		return words("get", q.ID)
	case *facts.Each:
		return words("list", q.Kind.Kind, q.Version, q.Namespace)
	case *facts.Scan:
		return key(&q.Each)
	case *facts.Heads:
		return words("list metadata", q.Kind.Kind, q.Version, q.Namespace)
	case *facts.Release:
		return words("release", q.ID)
	case *facts.ReleaseList:
		return words("releases", q.Namespace)
	case *facts.Orphans:
		return words("orphans of", q.Workload)
	case *facts.Ordinals:
		return words("ordinals of", q.StatefulSet)
	case *facts.Dependents:
		return words("dependents", q.Of)
	case *facts.Endpoints:
		return words("endpoints of", q.Service)
	case *facts.DryRun:
		return words("try", q.Write.ID)
	case *facts.DryDelete:
		return words("try deleting", q.ID)
	}
	return strings.ToLower(reflect.TypeOf(question).Elem().Name())
}
