package source

import (
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// ValuePath leads to a chart value. A key may itself hold dots.
type ValuePath []string

func (p ValuePath) String() string { return strings.Join(p, ".") }

// Set returns values with the one at p replaced.
func (p ValuePath) Set(values map[string]any, value any) map[string]any {
	for _, key := range slices.Backward(p) {
		value = map[string]any{key: value}
	}
	return loader.MergeMaps(values, value.(map[string]any))
}

// Remove returns values without the one at p, and without the maps that this leaves empty.
func (p ValuePath) Remove(values map[string]any) map[string]any {
	values = maps.Clone(values)
	inner, _ := values[p[0]].(map[string]any)
	delete(values, p[0])
	if len(p) > 1 {
		if rest := p[1:].Remove(inner); len(rest) > 0 {
			values[p[0]] = rest
		}
	}
	return values
}

// Leaves calls visit for each value that is not a map, in sorted order.
func Leaves(values map[string]any, parent ValuePath, visit func(ValuePath, any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clone(parent), key)
		if table, ok := values[key].(map[string]any); ok {
			Leaves(table, path, visit)
		} else {
			visit(path, values[key])
		}
	}
}
