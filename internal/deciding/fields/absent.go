package fields

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Absent returns the paths of the fields that an object's managedFields name and
// that it lacks. A server that prunes what it reads leaves managedFields as they
// are. They name nothing within an atomic list or map.
func Absent(obj *unstructured.Unstructured) (paths []string) {
	for _, entry := range model.Maps(obj.Object, "metadata", "managedFields") {
		paths = append(paths, absentFrom(obj.Object, without(model.Table(entry, "fieldsV1"), "f:metadata"), "")...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func absentFrom(value any, owned map[string]any, path string) (paths []string) {
	for key, below := range owned {
		below, _ := below.(map[string]any)
		switch kind, name, _ := strings.Cut(key, ":"); kind {
		case "f":
			table, _ := value.(map[string]any)
			field := strings.TrimPrefix(path+"."+name, ".")
			if child, found := table[name]; found {
				paths = append(paths, absentFrom(child, below, field)...)
			} else {
				paths = append(paths, field)
			}
		case "k":
			var keys map[string]any
			_ = json.Unmarshal([]byte(name), &keys) // the server has parsed it
			items, _ := value.([]any)
			if i := slices.IndexFunc(items, func(item any) bool { return Within(keys, item) }); i >= 0 {
				paths = append(paths, absentFrom(items[i], below, path+"[*]")...)
			}
		}
	}
	return paths
}

// Lacks reports whether got lacks a field to which sent gives a value.
func Lacks(got, sent any) bool {
	switch sent := sent.(type) {
	case map[string]any:
		table, _ := got.(map[string]any)
		for name, value := range sent {
			if child, found := table[name]; value != nil && (!found || Lacks(child, value)) {
				return true
			}
		}
	case []any:
		items, _ := got.([]any)
		for i := range min(len(items), len(sent)) {
			if Lacks(items[i], sent[i]) {
				return true
			}
		}
	}
	return false
}
