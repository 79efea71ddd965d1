package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// handOverReplicas keeps a workload's size where the source drops its replica count for an autoscaler.
// The server would otherwise fall back to one pod.
func handOverReplicas(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if live := o.Live; o.Hook == nil && o.Writes() && live != nil && model.Replicas(live) != 1 && fields.DropsReplicas(o.Write) {
			o.Write.Autoscaled = autoscaled(e, objs, o.ID)
		}
		return o.Decision
	})
}

func autoscaled(e pass.Env, objs outline.Objects, id model.ObjectID) bool {
	scales := func(obj *unstructured.Unstructured) bool { // as a HorizontalPodAutoscaler and KEDA's ScaledObject say it
		return obj.GetNamespace() == id.Namespace && model.Text(obj.Object, "spec", "scaleTargetRef", "name") == id.Name &&
			cmp.Or(model.Text(obj.Object, "spec", "scaleTargetRef", "kind"), model.Deployment.Kind) == id.Kind
	}
	if slices.ContainsFunc(objs.Manifest(), func(o outline.Object) bool { return scales(o.Write.Object) }) {
		return true
	}
	others, err := e.Ask.Objects(facts.Query{Kind: model.Autoscaler, Namespace: id.Namespace})
	if err != nil {
		e.Skip("Autoscalers could not be listed, so a workload whose replica count the source drops keeps its size", id)
	}
	return err != nil || slices.ContainsFunc(others, scales)
}
