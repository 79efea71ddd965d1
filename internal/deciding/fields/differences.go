package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Differences returns the paths at which two objects differ, in order. A list's items go by their
// names if all have one; any other list counts as a whole. What is null or empty counts as absent.
func Differences(a, b map[string]any) []string { return differences("", a, b) }

func differences(path string, a, b any) (paths []string) {
	x, aTable := a.(map[string]any)
	y, bTable := b.(map[string]any)
	if (aTable || a == nil) && (bTable || b == nil) {
		for _, key := range keysOf(x, y) {
			paths = append(paths, differences(strings.TrimPrefix(path+"."+key, "."), x[key], y[key])...)
		}
		return paths
	}
	if reflect.DeepEqual(a, b) || empty(a) && empty(b) {
		return nil
	}
	x = byName(a)
	y = byName(b)
	if x != nil && y != nil {
		for _, name := range keysOf(x, y) {
			if item := path + "[" + name + "]"; x[name] == nil || y[name] == nil {
				paths = append(paths, item)
			} else {
				paths = append(paths, differences(item, x[name], y[name])...)
			}
		}
	}
	if len(paths) == 0 { // at least the order differs
		return []string{path}
	}
	return paths
}

func keysOf(a, b map[string]any) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// byName returns nil unless node is a list whose items have distinct names.
func byName(node any) map[string]any {
	list, ok := node.([]any)
	if !ok {
		return nil
	}
	items := map[string]any{}
	for _, item := range list {
		table, _ := item.(map[string]any)
		name, _ := table["name"].(string)
		if name == "" || items[name] != nil {
			return nil
		}
		items[name] = item
	}
	return items
}

// VersionLabel reports whether a path is that of an object's own label or annotation that names a chart or a version.
func VersionLabel(path string) bool {
	key, found := strings.CutPrefix(path, "metadata.labels.")
	if !found {
		key, found = strings.CutPrefix(path, "metadata.annotations.")
	}
	name := strings.ToLower(key[strings.LastIndex(key, "/")+1:])
	return found && slices.Contains([]string{"chart", "version", "app-version", "appversion", "chart-version", "bundle-version"}, name)
}

// sequences are the lists that merge by name, and whose order has a meaning.
var sequences = []string{"env", "initContainers", "containers"}

// InOrder reports whether got has want's containers and env entries in want's
// order. Server-side apply on Kubernetes 1.22 keeps the live order, and appends.
func InOrder(want, got map[string]any) bool {
	for key := range want {
		if !InOrder(model.Table(want, key), model.Table(got, key)) {
			return false
		}
		if slices.Contains(sequences, key) && !itemsInOrder(model.Maps(want, key), model.Maps(got, key)) {
			return false
		}
	}
	return true
}

func itemsInOrder(want, got []map[string]any) bool {
	rest := got
	for _, item := range want {
		sameName := func(other map[string]any) bool { return model.Text(other, "name") == model.Text(item, "name") }
		if !slices.ContainsFunc(got, sameName) {
			continue // admission took it out
		}
		i := slices.IndexFunc(rest, sameName)
		if i < 0 || !InOrder(item, rest[i]) {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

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
