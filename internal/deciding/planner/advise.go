package planner

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
)

// advise looks at what the operators package wants looked at.
func advise(e env, objs objects) {
	asked := map[schema.GroupKind]bool{}
	for _, o := range objs.manifest().where(func(o object) bool { return o.write.Live != nil && !o.leftAlone() }) {
		for _, advisory := range operators.Advise(o.write.Live, o.write.Object) {
			if asked[advisory.Kind] {
				continue
			}
			asked[advisory.Kind] = true
			each := &facts.Each{Query: facts.Query{Kind: advisory.Kind}, Visit: func(obj *unstructured.Unstructured) { e.Add(advisory.Inspect(obj)...) }}
			e.Ask(each)
			if each.Err() != nil {
				e.Skip(model.Plural(advisory.Kind.Kind) + " could not be read, so they were not checked for what this upgrade changes")
			}
		}
	}
}
