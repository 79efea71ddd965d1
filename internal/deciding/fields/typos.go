package fields

import (
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"
)

// Typos lists the fields of an object that its Go type in k8s.io/api lacks, with
// paths as the server's warnings have them. typed is false if it fits no such type.
func Typos(obj *unstructured.Unstructured) (paths []string, typed bool) {
	into, err := scheme.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, false
	}
	data, _ := json.Marshal(obj.Object) // it came from YAML
	unknown, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	for _, err := range unknown {
		if field, ok := errors.AsType[kjson.FieldError](err); ok {
			paths = append(paths, field.FieldPath())
		}
	}
	return paths, err == nil
}
