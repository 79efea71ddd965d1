package check

import (
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// What a reviewer should know.
var (
	OneWay = Check{
		Name:    "one-way",
		Summary: "The upgrade stops serving the API version that the old operator stores its objects in.",
		Doc:     "CRDs do not go back, so after a rollback the old operator would ask for a version that is gone. A run that fails is still undone.",
	}
	CRDShadowed = Check{
		Name:    "crd-shadowed",
		Summary: "An abandoned CRD answers to the same name in kubectl as the one that replaced it.",
		Doc:     "After an operator changes its API group, `kubectl get NAME` shows only the group that the server lists first. refit never deletes the old CRD, since its objects go with it.",
	}
	HandEdited = Check{
		Name:    "hand-edited",
		Summary: "Somebody has added or changed fields of a release's object.",
		Doc:     "`refit plan RELEASE` names the fields, the field manager and the time. Kubernetes records the tool and not the person. It is a warning for kubectl and the common dashboards, and a note for any other manager. An apply keeps added fields, and puts changed ones back.",
	}
	PlanDiffers = Check{
		Name:    "plan-differs",
		Summary: "The run would not make the changes of the plan that `--expect` names.",
		Doc:     "The source, the values or the cluster have changed since the review, or the chart renders at random. Secrets' values count too, but for those that the chart makes at random. Hooks that the run does not run are not compared, nor are `--allow` and the findings. Once the changes are made, the same command blocks.",
	}
	APIRemoved = Check{
		Name:    "api-removed",
		Summary: "A release would break on the Kubernetes that `refit doctor --kube-version` names.",
		Doc:     "Its manifest or hooks use an API version that is removed by then, and the finding names the one to use. A chart whose `kubeVersion` excludes that Kubernetes is a warning. The dates are those of `k8s.io/api`, and Kubernetes can put a beta API's off. The calls that an operator makes are not seen.",
	}
)

// Shadowing returns the finding for an abandoned kind that kubectl prefers to its successor.
func Shadowing(old, next model.Kind) model.Finding {
	id := model.NewID(model.CRD, "", old.Resource+"."+old.Group)
	cause := fmt.Sprintf("The release has left them for %s, yet `kubectl get` without a group still shows those of %s.", next.Group, old.Group)
	return CRDShadowed.Because(cause).Warn(id,
		fmt.Sprintf("The release has left it for %s, yet `%s` still shows those of %s.", next.Group, model.Command("kubectl", "get", old.Resource), old.Group),
		"name the group in kubectl, or delete the old CRD once its objects have moved.")
}
