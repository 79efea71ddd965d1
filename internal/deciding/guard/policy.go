// Package guard has the ValidatingAdmissionPolicies with which the API server
// refuses to delete an API group's CRDs: one policy and one binding a group. Their
// names and specs are a stored format: see docs/formats.md. It does no I/O.
package guard

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// The two kinds of a guard.
var (
	Policy  = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicy"}
	Binding = schema.GroupKind{Group: Policy.Group, Kind: "ValidatingAdmissionPolicyBinding"}
)

const (
	prefix = "refit-guard."
	// exemption lets one CRD go. It holds that CRD's UID, so no chart, repository or backup can bring it.
	exemption   = "refit-k8s.github.io/unguarded"
	probePlural = "refit-guard-probes"
)

const expression = `request.operation == 'DELETE' && (
  !(oldObject.spec.group == '%[1]s' || oldObject.spec.group.endsWith('.%[1]s')) ||
  has(oldObject.metadata.annotations) && '%[2]s' in oldObject.metadata.annotations &&
  oldObject.metadata.annotations['%[2]s'] == oldObject.metadata.uid
)`

const refusal = "The CRDs of %[1]s are guarded, since deleting one deletes all its objects. " +
	"To finish a Helm uninstall and keep them: `refit uninstall RELEASE`. " +
	"To back them up and delete them: `refit purge %[1]s --allow guarded`. " +
	"To lift the guard: `refit guard --off %[1]s`"

type table = map[string]any

// Available reports whether the cluster serves guards.
func Available(catalog *model.Catalog) bool { return catalog.Serves(Policy.WithVersion("v1")) }

// Objects returns a group's policy and its binding, with the server's defaults spelt out.
func Objects(group string) []*unstructured.Unstructured {
	rule := func(operation string) table {
		return table{
			"apiGroups": []any{model.CRD.Group}, "apiVersions": []any{"*"}, "resources": []any{"customresourcedefinitions"},
			"operations": []any{operation}, "scope": "*",
		}
	}
	probe := rule("CREATE")
	probe["resourceNames"] = []any{Probe(group).GetName()}
	return []*unstructured.Unstructured{
		object(Policy, group, table{
			"failurePolicy": "Fail",
			"matchConstraints": table{
				"matchPolicy": "Equivalent", "namespaceSelector": table{}, "objectSelector": table{}, "resourceRules": []any{rule("DELETE"), probe},
			},
			"validations": []any{table{
				"expression": fmt.Sprintf(expression, group, exemption), "message": fmt.Sprintf(refusal, group), "reason": "Forbidden",
			}},
		}),
		object(Binding, group, table{"policyName": prefix + group, "validationActions": []any{"Deny"}}),
	}
}

// object is marked against pruning: the mistake that drops the CRDs from Git may drop their guard too.
func object(kind schema.GroupKind, group string, spec table) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: table{"spec": spec}}
	obj.SetGroupVersionKind(kind.WithVersion("v1"))
	obj.SetName(prefix + group)
	obj.SetAnnotations(map[string]string{
		manifest.Policy: "keep", "kustomize.toolkit.fluxcd.io/prune": "disabled", "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
	})
	return obj
}

// Intact reports whether a live policy or binding refuses all that the wanted one does.
func Intact(want, live *unstructured.Unstructured) bool {
	if live == nil || live.GetDeletionTimestamp() != nil {
		return false
	}
	wanted, _ := want.Object["spec"].(table)
	has, _ := live.Object["spec"].(table)
	for _, field := range []string{"matchConstraints", "matchConditions", "paramKind", "policyName", "matchResources", "paramRef"} {
		if !reflect.DeepEqual(wanted[field], has[field]) {
			return false
		}
	}
	if want.GetKind() == Binding.Kind {
		actions, _, _ := unstructured.NestedStringSlice(has, "validationActions")
		return slices.Contains(actions, "Deny")
	}
	return slices.ContainsFunc(model.Maps(has, "validations"), func(validation table) bool {
		return validation["expression"] == model.Maps(wanted, "validations")[0]["expression"]
	})
}

// Probe returns a CRD whose creation the group's guard refuses. A dry run of
// that shows the guard in force where there is no CRD to try deleting.
func Probe(group string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: table{"spec": table{
		"group": group, "scope": "Cluster", "names": table{"plural": probePlural, "kind": "RefitGuardProbe"},
		"versions": []any{table{"name": "v1", "served": true, "storage": true, "schema": table{"openAPIV3Schema": table{"type": "object"}}}},
	}}}
	obj.SetGroupVersionKind(model.CRD.WithVersion("v1"))
	obj.SetName(probePlural + "." + group)
	obj.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved, and never stored"}) // for groups below k8s.io
	return obj
}

var refuser = regexp.MustCompile(`ValidatingAdmissionPolicy '` + regexp.QuoteMeta(prefix) + `([a-z0-9.-]+)' with binding`)

// Refuser returns the group whose guard has refused a request, or "".
func Refuser(err error) string {
	if match := refuser.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return match[1]
	}
	return ""
}

// Exempt returns the merge patch after which no guard refuses to delete the CRD.
func Exempt(crd metav1.Object) map[string]any {
	return table{"metadata": table{"annotations": table{exemption: string(crd.GetUID())}}}
}

// Exempted reports whether a CRD has had that patch.
func Exempted(crd metav1.Object) bool {
	uid, found := crd.GetAnnotations()[exemption]
	return found && uid == string(crd.GetUID())
}

// Restrain returns the merge patch that takes an exemption back.
func Restrain() map[string]any { return table{"metadata": table{"annotations": table{exemption: nil}}} }
