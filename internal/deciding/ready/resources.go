package ready

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// verdicts are the conditions by which a resource says that it works. The first that it has counts.
var verdicts = []string{"Ready", "Available", "Healthy", "Programmed", "Accepted"}

// Resource reports whether an object is a custom resource, an APIService, a PVC or a load balancer.
func Resource(obj *unstructured.Unstructured) bool {
	id := model.IDOf(obj)
	return model.Custom(id) || model.Is(id, model.APIService, model.PVC) || model.Is(id, model.Service) && model.Text(obj.Object, "spec", "type") == "LoadBalancer"
}

// Expected is what a resource's own status cannot tell.
type Expected struct {
	// Condition is one that its controller will set. Without one, a custom resource that says nothing is ready.
	Condition string
	// LazyClasses are the StorageClasses that bind a PVC only once a pod uses it.
	LazyClasses []string
	Strategy    Strategy
}

var conditionColumn = regexp.MustCompile(`^\.status\.conditions\[\?\(\s*@\.type\s*==\s*["'](\w+)["']\s*\)\]`)

// Promise returns what a CRD says of its objects in one version: the verdict that
// `kubectl get` has a column for, and whether they can have a status at all.
// Conditions in the schema promise nothing, since many controllers never write them.
func Promise(crd *unstructured.Unstructured, version string) (condition string, hasStatus bool) {
	var shown []string
	for _, v := range model.Maps(crd.Object, "spec", "versions") {
		if v["name"] != version {
			continue
		}
		_, declared, _ := unstructured.NestedFieldNoCopy(v, "schema", "openAPIV3Schema", "properties", "status")
		hasStatus = declared || model.Value(v, "schema", "openAPIV3Schema", "x-kubernetes-preserve-unknown-fields") == true
		for _, column := range model.Maps(v, "additionalPrinterColumns") {
			if match := conditionColumn.FindStringSubmatch(model.Text(column, "jsonPath")); match != nil {
				shown = append(shown, match[1])
			}
		}
	}
	if i := slices.IndexFunc(verdicts, func(kind string) bool { return slices.Contains(shown, kind) }); i >= 0 && hasStatus {
		return verdicts[i], true
	}
	return "", hasStatus
}

// Check judges a Resource. silent says that it is Waiting only because nobody has answered yet.
func (x Expected) Check(obj *unstructured.Unstructured) (s State, silent bool) {
	switch id := model.IDOf(obj); {
	case obj.GetDeletionTimestamp() != nil:
		return state(Failed, "it is being deleted"), false
	case model.Is(id, model.PVC):
		return x.checkPVC(obj), false
	case x.Strategy == Watcher:
		return checkStatus(obj), false
	case model.Is(id, model.APIService):
		return checkConditions(obj, "Available")
	case model.Custom(id):
		return checkConditions(obj, x.Condition)
	}
	externalIPs, _, _ := unstructured.NestedStringSlice(obj.Object, "spec", "externalIPs")
	if Resource(obj) && len(externalIPs) == 0 && len(model.Maps(obj.Object, "status", "loadBalancer", "ingress")) == 0 {
		return state(Waiting, "its load balancer has no address yet"), true
	}
	return State{Phase: Ready}, false
}

func (x Expected) checkPVC(pvc *unstructured.Unstructured) State {
	unused := pvc.GetAnnotations()["volume.kubernetes.io/selected-node"] == "" && model.Text(pvc.Object, "spec", "volumeName") == ""
	switch phase := model.Text(pvc.Object, "status", "phase"); {
	case phase == "Lost":
		return state(Failed, "it has lost its volume")
	case phase == "Bound", unused && slices.Contains(x.LazyClasses, model.Text(pvc.Object, "spec", "storageClassName")):
		return State{Phase: Ready}
	}
	return state(Waiting, "it is not bound to a volume")
}

func checkConditions(obj *unstructured.Unstructured, promised string) (s State, silent bool) {
	var verdict map[string]any
	conditions := model.Maps(obj.Object, "status", "conditions")
	for _, kind := range verdicts {
		if i := slices.IndexFunc(conditions, func(c map[string]any) bool { return c["type"] == kind }); i >= 0 {
			verdict = conditions[i]
		}
		if verdict != nil || kind == promised {
			break
		}
	}
	stalled := condition(obj, "Stalled", "True")
	reconciling := condition(obj, "Reconciling", "True")
	switch {
	case verdict != nil && verdict["status"] != "True" && !outdated(obj, verdict) && stalled == nil:
		return State{Phase: Waiting, Message: quote(verdict)}, false
	case outdated(obj, model.Table(obj.Object, "status")) || outdated(obj, verdict):
		return state(Waiting, "its controller has not seen the change yet"), true
	case stalled != nil:
		return State{Phase: Failed, Message: quote(stalled)}, false
	case reconciling != nil:
		return State{Phase: Waiting, Message: quote(reconciling)}, false
	case verdict == nil && promised != "":
		return state(Waiting, "its controller has not set the condition %s yet", promised), true
	}
	return State{Phase: Ready}, false
}

// outdated reports whether a status or a condition says that it is about an earlier spec.
func outdated(obj *unstructured.Unstructured, part map[string]any) bool {
	seen := model.Int(part, "observedGeneration")
	return seen != 0 && seen < obj.GetGeneration()
}

// quote reads "Ready=False: the issuer does not exist".
func quote(c map[string]any) string {
	return because(model.Text(c, "type")+"="+model.Text(c, "status"), cmp.Or(model.Text(c, "message"), model.Text(c, "reason")))
}

// Findings tells of a Resource that is not ready. obj is nil if it is absent, or err says why it could not be read.
func (x Expected) Findings(id model.ObjectID, obj *unstructured.Unstructured, err error) []model.Finding {
	if err != nil {
		return []model.Finding{check.Unchecked.Note(id, fmt.Sprintf("It could not be read after the run, so whether it is ready is unknown: %v.", err))}
	}
	if obj == nil {
		return []model.Finding{check.NotReady.Warn(id, "It has been deleted.", "")}
	}
	s, silent := x.Check(obj)
	if s.Phase == Ready {
		return nil
	}
	message := strings.ToUpper(s.Message[:1]) + strings.TrimRight(s.Message[1:], ". \n") + "."
	finding := check.NotReady.Warn(id, message, "to wait for it, {option}.", check.WaitForResources)
	if s.Phase == Failed {
		finding = check.NotReady.Warn(id, message, "")
	} else if silent {
		finding.Severity = model.Note
	}
	return []model.Finding{finding}
}
