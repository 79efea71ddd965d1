package fields

import (
	"maps"
	"reflect"
	"slices"
	"strings"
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
