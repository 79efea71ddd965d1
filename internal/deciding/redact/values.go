package redact

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Values returns the values of the Secrets that the objects are or hold, decoded and in no order. Empty ones do not count.
func Values(objects ...*unstructured.Unstructured) (values []string) {
	for _, obj := range objects {
		if !model.Is(model.IDOf(obj), model.CRD) {
			eachField(obj.Object, func(f field) { values = appendValues(values, f.table[f.key], f.encoded) })
		}
	}
	return values
}

func appendValues(values []string, node any, encoded bool) []string {
	switch node := node.(type) {
	case map[string]any:
		for _, item := range node {
			values = appendValues(values, item, encoded)
		}
		return values
	case []any:
		for _, item := range node {
			values = appendValues(values, item, encoded)
		}
		return values
	}
	if node == nil || node == "" {
		return values
	}
	if decoded, err := base64.StdEncoding.DecodeString(scalar(node)); err == nil && encoded {
		return append(values, string(decoded))
	}
	return append(values, scalar(node))
}
