package crd

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/install"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ToV1 returns a v1 CRD as it is, and converts a v1beta1 one so that every
// object that was valid stays valid and keeps all its fields. The notes say
// what had to be loosened for that. Unknown fields do not survive the
// conversion, so ask Typos first.
func ToV1(obj *unstructured.Unstructured) (converted *unstructured.Unstructured, notes []string, err error) {
	if obj.GetKind() != definitionKind || obj.GetAPIVersion() != groupV1 && obj.GetAPIVersion() != groupV1beta1 {
		return nil, nil, fmt.Errorf("%s %s: not a %s of %s or v1beta1", obj.GetKind(), obj.GetName(), definitionKind, groupV1)
	}
	if obj.GetAPIVersion() == groupV1 {
		return obj, nil, nil
	}
	converted, notes, err = fromV1beta1(obj)
	if err != nil {
		return nil, nil, fmt.Errorf("%s %s: converting to v1: %w", definitionKind, obj.GetName(), err)
	}
	return converted, sortedSet(notes), nil
}

func fromV1beta1(obj *unstructured.Unstructured) (*unstructured.Unstructured, []string, error) {
	spec, err := convertSpec(obj)
	if err != nil {
		return nil, nil, err
	}
	l := newLoosener(spec.PreserveUnknownFields)
	for i := range spec.Versions {
		l.version(&spec.Versions[i])
	}
	spec.PreserveUnknownFields = false

	var fields map[string]any
	if err := recode(spec, &fields); err != nil {
		return nil, nil, err
	}
	metadata := copyMap(model.Table(obj.Object, "metadata"))
	if metadata["creationTimestamp"] == nil {
		delete(metadata, "creationTimestamp")
	}
	converted := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": groupV1, "kind": definitionKind, "metadata": metadata, "spec": fields,
	}}
	return converted, append(l.notes(), markUnapproved(metadata, spec.Group)...), nil
}

func convertSpec(obj *unstructured.Unstructured) (*apiextensionsv1.CustomResourceDefinitionSpec, error) {
	var old apiextensionsv1beta1.CustomResourceDefinition
	if err := recode(obj.Object["spec"], &old.Spec); err != nil {
		return nil, err
	}
	apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(&old)
	if len(old.Spec.Versions) == 0 {
		return nil, fmt.Errorf("it names no version")
	}
	var spec apiextensionsv1.CustomResourceDefinitionSpec
	err := convertAPI(&old.Spec, &spec)
	return spec.DeepCopy(), err // The conversion leaves all versions pointing at one schema.
}

// convertAPI takes a CRD's spec from one API version to the other, as the server does.
func convertAPI(from, into any) error {
	scheme := runtime.NewScheme()
	install.Install(scheme)
	var internal apiextensions.CustomResourceDefinitionSpec
	if err := scheme.Convert(from, &internal, nil); err != nil {
		return err
	}
	return scheme.Convert(&internal, into, nil)
}

// markUnapproved adds the annotation that v1 demands in the groups that
// Kubernetes reserves, with the value meant for APIs that it has not reviewed.
func markUnapproved(metadata map[string]any, group string) (notes []string) {
	const key = apiextensionsv1.KubeAPIApprovedAnnotation
	annotations := copyMap(model.Table(metadata, "annotations"))
	state, _ := apihelpers.GetAPIApprovalState(map[string]string{key: model.Text(annotations, key)})
	if !apihelpers.IsProtectedCommunityGroup(group) || state == apihelpers.APIApproved || state == apihelpers.APIApprovalBypassed {
		return nil
	}
	annotations[key] = "unapproved, converted from v1beta1"
	metadata["annotations"] = annotations
	return []string{fmt.Sprintf("the annotation %s is set to \"unapproved\", because v1 demands it in the group %s", key, group)}
}
