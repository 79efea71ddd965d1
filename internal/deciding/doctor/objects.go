package doctor

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func (e *examination) examineStorage(crd *unstructured.Unstructured) {
	id := model.IDOf(crd)
	objects := e.listings[crd]
	if apierr.RemovedVersion(objects.Err()) == "" {
		e.miss("The objects of "+id.Name, objects.Err())
	}
	if faults := crdchange.StorageFaults(objects.definition, objects.scan.Harm, objects.Err()); len(faults) > 0 && crd.GetDeletionTimestamp() == nil {
		e.Add(check.StaleStorage.Block(id, strings.Join(faults, " "), model.Command("refit", "migrate", id.Name)))
		e.stale = append(e.stale, id)
	}
}

func (e *examination) examineWebhooks(caller *unstructured.Unstructured) {
	id := model.IDOf(caller)
	for _, service := range model.WebhookServices(caller) {
		backend := e.services[service].Value
		if e.services[service].Err() != nil || backend.Ready {
			continue
		}
		state := "has no endpoints"
		fix := check.DeleteCommand(id)
		if !backend.Exists {
			state = "is gone"
		}
		if model.Is(id, model.CRD) {
			fix = check.StopConverting(id.Name)
		}
		e.Add(check.WebhookDown.Because(fmt.Sprintf("Their webhooks call %s, which %s.", service, state)).Block(id, fmt.Sprintf("Its webhook calls %s, which %s.", service, state),
			"bring the operator back or, if it is gone for good: "+fix))
	}
}

func (e *examination) since(obj metav1.Object) string {
	return "It has been terminating for " + duration.HumanDuration(max(0, e.Now.Sub(obj.GetDeletionTimestamp().Time)))
}

func (e *examination) examineDeletions(crd *unstructured.Unstructured) {
	kind := model.KindOf(crd)
	for _, head := range e.listings[crd].stuck {
		id := model.NewID(kind.GroupKind, head.Namespace, head.Name)
		cause := "They are terminating, held by the finalizer " + strings.Join(head.Finalizers, ", ") + "."
		e.Add(check.Terminating.Because(cause).Block(id, fmt.Sprintf("%s, held by the finalizer %s.", e.since(head), strings.Join(head.Finalizers, ", ")),
			"bring its controller back or, to skip that cleanup: "+check.StripFinalizers(crd.GetName(), id)))
	}
	if crd.GetDeletionTimestamp() != nil {
		e.Add(check.Terminating.Block(model.IDOf(crd),
			fmt.Sprintf("%s, held by the finalizer %s, with %s left.", e.since(crd), strings.Join(crd.GetFinalizers(), ", "), e.objects(crd)),
			"save the objects that you need, then free them as their own findings say."))
	}
}

// examineNamespace passes over one whose deletion is simply under way.
func (e *examination) examineNamespace(namespace *unstructured.Unstructured) {
	var reasons []string
	for _, condition := range model.Maps(namespace.Object, "status", "conditions") {
		if condition["status"] == "True" && condition["type"] != "NamespaceContentRemaining" {
			reasons = append(reasons, model.Text(condition, "message"))
		}
	}
	if namespace.GetDeletionTimestamp() != nil && len(reasons) > 0 {
		e.Add(check.Terminating.Block(model.IDOf(namespace), e.since(namespace)+": "+strings.Join(reasons, "; ")+".",
			"free the objects that it still holds, and repair any API that is down."))
	}
}

// examineAPIs names the aggregated APIs that do not answer.
func (e *examination) examineAPIs() {
	for gv, err := range e.Catalog.Unavailable {
		id := model.APIServiceOf(gv)
		e.Add(check.APIUnavailable.Warn(id, fmt.Sprintf("It does not answer, which also holds up the deletion of namespaces: %v.", err),
			"bring its server back or, if that is gone for good: "+check.DeleteCommand(id)))
	}
}
