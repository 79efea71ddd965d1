package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

var autoscaler = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// handOverReplicas keeps a workload's size where the source drops its replica count for an autoscaler.
// The server would otherwise fall back to one pod.
func handOverReplicas(e env, objs objects) objects {
	return objs.each(func(o *object) {
		if live := o.write.Live; o.hook == nil && o.writes() && live != nil && model.Replicas(live) != 1 && fields.DropsReplicas(o.write) {
			o.write.Autoscaled = autoscaled(e, objs, o.ID)
		}
	})
}

func autoscaled(e env, objs objects, id model.ObjectID) (found bool) {
	scales := func(obj *unstructured.Unstructured) bool { // as a HorizontalPodAutoscaler and KEDA's ScaledObject say it
		return obj.GetNamespace() == id.Namespace && model.Text(obj.Object, "spec", "scaleTargetRef", "name") == id.Name &&
			cmp.Or(model.Text(obj.Object, "spec", "scaleTargetRef", "kind"), model.Deployment.Kind) == id.Kind
	}
	if slices.ContainsFunc(objs.manifest(), func(o object) bool { return scales(o.write.Object) }) {
		return true
	}
	others := &facts.Each{Query: facts.Query{Kind: autoscaler, Namespace: id.Namespace}, Visit: func(obj *unstructured.Unstructured) { found = found || scales(obj) }}
	if e.Ask(others); others.Err() != nil {
		e.Skip("Autoscalers could not be listed, so a workload whose replica count the source drops keeps its size", id)
	}
	return found || others.Err() != nil
}
