package redact

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// field is a place in an object where everything but the keys is secret.
type field struct {
	table map[string]any
	key   string
	// encoded says that the values there must be base64.
	encoded bool
}

// eachField visits the secret fields of an object, and of any object within it.
func eachField(node any, visit func(field)) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			eachField(item, visit)
		}
	case map[string]any:
		if isSecret(node) {
			secretFields(node, visit)
			return
		}
		for key, item := range node {
			if isStray(node, key) {
				visit(field{table: node, key: key})
			} else {
				eachField(item, visit)
			}
		}
	}
}

// secretFields goes by what may be shown, since a slip can put a value anywhere.
func secretFields(secret map[string]any, visit func(field)) {
	for key, value := range secret {
		text, isText := value.(string)
		_, isFlag := value.(bool)
		metadata, isMap := value.(map[string]any)
		switch {
		// A line that is indented too far joins the one above it, after a space.
		case isText && !strings.Contains(text, " ") && (key == "apiVersion" || key == "kind" || key == "type"):
		case isFlag && key == "immutable":
		case isMap && key == "metadata":
			metadataFields(metadata, visit)
		default:
			visit(field{secret, key, key == "data" && isMap && secret["kind"] == model.Secret.Kind})
		}
	}
}

var metadataKeys = strings.Fields(`name generateName namespace labels annotations finalizers ownerReferences uid
	resourceVersion generation selfLink managedFields creationTimestamp deletionTimestamp deletionGracePeriodSeconds`)

func metadataFields(metadata map[string]any, visit func(field)) {
	for key := range metadata {
		if !slices.Contains(metadataKeys, key) {
			visit(field{table: metadata, key: key})
		}
	}
	for _, name := range []string{"labels", "annotations"} {
		// A stringData that is indented too far leaves its entries among these.
		table, _ := metadata[name].(map[string]any)
		slipped := false
		for key, value := range table {
			_, isMap := value.(map[string]any)
			slipped = slipped || isTable(key) && (value == nil || value == "" || isMap)
		}
		for key := range table {
			if slipped && !strings.Contains(key, "/") {
				visit(field{table: table, key: key})
			}
		}
	}
}

func isTable(key string) bool { return resembles(key, "stringdata") || strings.EqualFold(key, "data") }

// isSecret also holds for an object that was meant to be one. It does not for
// a reference to a Secret, or for another API's own kind of that name.
func isSecret(obj map[string]any) bool {
	kind, _ := obj["kind"].(string)
	if !resembles(kind, "secret") {
		return false
	}
	_, whole := obj["metadata"].(map[string]any)
	return whole && builtIn(obj) || slices.ContainsFunc(slices.Collect(maps.Keys(obj)), isTable)
}

// isStray finds what a Secret leaves in the next object when the --- between them is missing.
func isStray(obj map[string]any, key string) bool {
	if key != "stringData" && key != "data" {
		return false
	}
	kind, _ := obj["kind"].(string)
	hasData := resembles(kind, "configmap") || kind == model.ControllerRevision.Kind
	return kind != "" && obj["apiVersion"] != nil && (key == "stringData" || !hasData && builtIn(obj))
}

// builtIn also holds for a group that no CRD can have, such as core.
func builtIn(obj map[string]any) bool {
	apiVersion, _ := obj["apiVersion"].(string)
	group := schema.FromAPIVersionAndKind(apiVersion, "").Group
	return !strings.Contains(group, ".") || !model.Custom(model.ObjectID{Group: group})
}

// resembles allows for any case and, after the first letter, for swapped ones
// and one that is missing, extra or wrong.
func resembles(text, word string) bool {
	if len(text) < len(word)-1 || len(text) > len(word)+1 || !strings.EqualFold(text[:1], word[:1]) {
		return false
	}
	extra := 0
	for _, letter := range strings.ToLower(text) {
		before, after, found := strings.Cut(word, string(letter))
		word = before + after
		if !found {
			extra++
		}
	}
	return extra <= 1 && len(word) <= 1
}

// Values returns the values of the Secrets that the objects are or hold, decoded and in no order. Empty ones do not count.
func Values(objects ...*unstructured.Unstructured) (values []string) {
	eachValue(objects, func(_ string, value any, encoded bool) {
		if value == nil || value == "" {
			return
		}
		text := Scalar(value)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && encoded {
			text = string(decoded)
		}
		values = append(values, text)
	})
	return values
}

// eachValue visits all that is in the secret fields of some objects, with the nearest key. For a map or a list, value is nil.
func eachValue(objects []*unstructured.Unstructured, visit func(key string, value any, encoded bool)) {
	var walk func(key string, node any, encoded bool)
	walk = func(key string, node any, encoded bool) {
		switch node := node.(type) {
		case map[string]any:
			visit(key, nil, encoded)
			for key, item := range node {
				walk(key, item, encoded)
			}
		case []any:
			visit(key, nil, encoded)
			for _, item := range node {
				walk(key, item, encoded)
			}
		default:
			visit(key, node, encoded)
		}
	}
	for _, obj := range objects {
		if obj != nil && !model.Is(model.IDOf(obj), model.CRD) {
			eachField(obj.Object, func(f field) { walk(f.key, f.table[f.key], f.encoded) })
		}
	}
}
