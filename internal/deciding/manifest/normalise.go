package manifest

import (
	"encoding/base64"
	"encoding/pem"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Normalise returns a copy of body in the form that applies cleanly on the
// server, and the env names that it repeats, which only a merge patch can write.
func Normalise(id model.ObjectID, body *unstructured.Unstructured) (obj *unstructured.Unstructured, repeated []string) {
	obj = CopyMetadata(body)
	obj.SetNamespace(id.Namespace)
	if model.Custom(id) { // its status may be an ordinary field
		return obj, nil
	}
	delete(obj.Object, "status")
	if model.Is(id, model.CRD) {
		bundlePath := []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
		if bundle, found, _ := unstructured.NestedFieldNoCopy(obj.Object, bundlePath...); found && placeholder(bundle) {
			obj = obj.DeepCopy()
			unstructured.RemoveNestedField(obj.Object, bundlePath...)
		}
		return obj, nil
	}
	obj = obj.DeepCopy()
	dropPlaceholderBundles(id, obj)
	fillData(id, obj)
	return obj, repeatedEnv(obj.Object["spec"])
}

// placeholder reports whether a caBundle, such as "Cg==", holds no certificate.
func placeholder(bundle any) bool {
	text, _ := bundle.(string)
	data, _ := base64.StdEncoding.DecodeString(text) // what does not decode holds none either
	block, _ := pem.Decode(data)
	return block == nil
}

func dropPlaceholderBundles(id model.ObjectID, obj *unstructured.Unstructured) {
	if !model.Intercepts(id) {
		return
	}
	holders := []any{obj.Object["spec"]}
	for _, webhook := range model.Maps(obj.Object, "webhooks") {
		holders = append(holders, webhook["clientConfig"])
	}
	for _, holder := range holders {
		if table, ok := holder.(map[string]any); ok && placeholder(table["caBundle"]) {
			delete(table, "caBundle")
		}
	}
}

// fillData does to data what the server would. An applied stringData is never
// read back, so a key dropped from it would otherwise stay for ever.
func fillData(id model.ObjectID, obj *unstructured.Unstructured) {
	data, _ := obj.Object["data"].(map[string]any)
	switch {
	case model.Is(id, model.ConfigMap):
		for key, value := range data {
			if value == nil {
				data[key] = ""
			}
		}
	case model.Is(id, model.Secret):
		plain, _, _ := unstructured.NestedStringMap(obj.Object, "stringData")
		if data == nil && len(plain) > 0 {
			data = map[string]any{}
			obj.Object["data"] = data
		}
		for key, value := range plain {
			data[key] = base64.StdEncoding.EncodeToString([]byte(value))
		}
		delete(obj.Object, "stringData")
	}
}

// repeatedEnv returns the names that an env list below node has more than once.
// All must be written: a $(NAME) stands for the last value before it.
func repeatedEnv(node any) (repeated []string) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			repeated = append(repeated, repeatedEnv(item)...)
		}
	case map[string]any:
		seen := map[string]bool{}
		for _, variable := range model.Maps(node, "env") {
			name := model.Text(variable, "name")
			if seen[name] {
				repeated = append(repeated, name)
			}
			seen[name] = true
		}
		for _, below := range node {
			repeated = append(repeated, repeatedEnv(below)...)
		}
	}
	slices.Sort(repeated)
	return slices.Compact(repeated)
}
