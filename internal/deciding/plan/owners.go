package plan

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// Owners returns those that the objects of the steps have, and get. The gate holds every write to them.
func (p *Plan) Owners() owner.Expected {
	all := owner.Expected{}
	expect := func(id model.ObjectID, obj metav1.Object) { all[id] = append(all[id], owner.Of(obj, nil)) }
	for _, step := range p.Steps() {
		if step, ok := step.(interface{ states(visitor) }); ok {
			step.states(expect)
		}
	}
	return all
}

// visitor is given an object as a step finds it, or as it leaves it.
type visitor func(model.ObjectID, metav1.Object)

func (s Apply) states(visit visitor) {
	visit(s.ID, s.Object)
	visit(s.ID, cmp.Or(s.Live, s.Object))
}

func (s Patch) states(visit visitor) {
	visit(s.ID, s.Live)
	visit(s.ID, &unstructured.Unstructured{Object: s.Patch})
}

func (s RunHooks) states(visit visitor) {
	for _, hook := range s.Hooks {
		hook.states(visit)
	}
}

func (s Delete) states(visit visitor) {
	for _, d := range s.Objects {
		visit(model.IDOf(d.Live), d.Live)
	}
}

func (s Purge) states(visit visitor) {
	for _, definition := range s.CRDs {
		visit(model.IDOf(definition), definition)
	}
}
