package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// validate checks what must hold before an object can be named or sent.
func validate(body *unstructured.Unstructured) error {
	if body.GetAPIVersion() == "" || body.GetKind() == "" {
		return errors.New("this is not a Kubernetes object: it needs an apiVersion and a kind")
	}
	if _, err := schema.ParseGroupVersion(body.GetAPIVersion()); err != nil {
		return fmt.Errorf("apiVersion %q is not GROUP/VERSION", body.GetAPIVersion())
	}
	metadata := model.Table(body.Object, "metadata")
	for _, key := range []string{"name", "namespace"} {
		text, ok := metadata[key].(string)
		if !ok && metadata[key] != nil {
			return fmt.Errorf("%s: metadata.%s must be a string; quote it", body.GetKind(), key)
		}
		if problems := content.IsPathSegmentName(text); len(problems) > 0 {
			return fmt.Errorf("%s: metadata.%s %q %s", body.GetKind(), key, text, problems[0])
		}
	}
	if body.GetName() == "" && body.GetGenerateName() == "" {
		return fmt.Errorf("%s has no metadata.name", body.GetKind())
	}
	id := model.IDOf(body)
	tables := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	if model.Is(id, model.Secret) {
		// Checked here because the server's own message would quote the value.
		tables = append(tables, []string{"data"}, []string{"stringData"})
	}
	for _, path := range tables {
		if err := validateStrings(body, path); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

func validateStrings(body *unstructured.Unstructured, path []string) error {
	value := model.Value(body.Object, path...)
	name := strings.Join(path, ".")
	table, ok := value.(map[string]any)
	if !ok && value != nil {
		return fmt.Errorf("%s must be a map", name)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, ok := table[key].(string)
		if table[key] == nil {
			table[key] = "" // as the server reads a null here
		} else if !ok {
			return fmt.Errorf("%s.%s must be a string; quote it", name, key)
		}
		if name != "data" {
			continue
		}
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			return fmt.Errorf("data.%s is not base64; encode it, or put it under stringData", key)
		}
	}
	return nil
}
