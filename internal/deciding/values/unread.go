package values

import (
	"bytes"
	"maps"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// Doubtful returns the paths of the values that a chart may not read: those that its defaults lack, and those that its templates never name.
func Doubtful(set map[string]any, ch *chart.Chart) [][]string {
	return doubtful(nil, set, defaultsOf(ch), ch)
}

func doubtful(parent []string, set map[string]any, d defaults, root *chart.Chart) (paths [][]string) {
	for _, key := range slices.Sorted(maps.Keys(set)) {
		path := append(slices.Clone(parent), key)
		below := d.below(key)
		inner, isTable := set[key].(map[string]any)
		fallback, known := d.get(key)
		switch {
		case isTable && slices.ContainsFunc(below.tables, func(table map[string]any) bool { return len(table) > 0 }):
			paths = append(paths, doubtful(path, inner, below, root)...)
		case set[key] == nil || known && Same(set[key], fallback):
		case !known || !inTemplates(root, key):
			paths = append(paths, path)
		}
	}
	return paths
}

func inTemplates(ch *chart.Chart, key string) bool {
	return slices.ContainsFunc(ch.Templates, func(file *common.File) bool { return bytes.Contains(file.Data, []byte(key)) }) ||
		slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool { return inTemplates(sub, key) })
}
