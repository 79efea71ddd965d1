// Package values compares a release's values with earlier ones and with a
// chart's defaults. It returns keys, never values, and does no I/O.
package values

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// defaults are the tables that give one key its default, the strongest first: a parent chart's, then a sub-chart's.
type defaults struct {
	tables []map[string]any
	chart  *chart.Chart // whose top level this is, or nil
}

func defaultsOf(ch *chart.Chart) defaults { return defaults{[]map[string]any{ch.Values}, ch} }

func (d defaults) below(key string) (next defaults) {
	for _, table := range d.tables {
		if inner, ok := table[key].(map[string]any); ok {
			next.tables = append(next.tables, inner)
		}
	}
	if d.chart != nil {
		if i := slices.IndexFunc(d.chart.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == key }); i >= 0 {
			next.chart = d.chart.Dependencies()[i]
			next.tables = append(next.tables, next.chart.Values)
		}
	}
	return next
}

func (d defaults) get(key string) (any, bool) {
	for _, table := range d.tables {
		if value, found := table[key]; found {
			return value, true
		}
	}
	return nil, false
}

// join spells a path as --set does.
func join(path, key string) string {
	return strings.TrimPrefix(path+"."+strings.ReplaceAll(key, ".", `\.`), ".")
}

// Same compares values as storage does, where 1 and 1.0 are alike.
func Same(a, b any) bool {
	x, _ := json.Marshal(a) // values that do not encode fail when they are stored
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// Equal is Same for two tables, of which an empty one may be nil.
func Equal(a, b map[string]any) bool { return len(a)+len(b) == 0 || Same(a, b) }

// Dropped returns the keys that old sets and next does not, but for those whose default in ch is the same.
func Dropped(old, next map[string]any, ch *chart.Chart) []string {
	return dropped("", old, next, defaultsOf(ch))
}

func dropped(path string, old, next map[string]any, d defaults) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(old)) {
		now, set := next[key]
		inner, stillTable := now.(map[string]any)
		if table, ok := old[key].(map[string]any); ok && (!set || stillTable) {
			keys = append(keys, dropped(join(path, key), table, inner, d.below(key))...)
		} else if fallback, _ := d.get(key); !set && !Same(old[key], fallback) {
			keys = append(keys, join(path, key))
		}
	}
	return keys
}

// SameChart reports whether a stored chart is ch, as far as a record tells. A
// record has no sub-charts, and one that was too large has no files.
func SameChart(stored, ch *chart.Chart) bool {
	return stored.Name() == ch.Name() && stored.Metadata.Version == ch.Metadata.Version && stored.Metadata.AppVersion == ch.Metadata.AppVersion &&
		(len(stored.Templates) == 0 || maps.Equal(files(stored), files(ch))) && Same(ownDefaults(stored), ownDefaults(ch))
}

func files(ch *chart.Chart) map[string]string {
	all := map[string]string{}
	for _, file := range slices.Concat(ch.Templates, ch.Files) {
		all[file.Name] = string(file.Data)
	}
	return all
}

// ownDefaults leaves out what Helm's versions store differently: nulls, and what sub-charts contribute.
func ownDefaults(ch *chart.Chart) map[string]any {
	own := withoutNulls(ch.Values)
	for _, sub := range ch.Metadata.Dependencies {
		delete(own, sub.Name)
		delete(own, sub.Alias)
	}
	return own
}

func withoutNulls(table map[string]any) map[string]any {
	out := map[string]any{}
	for key, value := range table {
		if inner, ok := value.(map[string]any); !ok && value != nil {
			out[key] = value
		} else if inner := withoutNulls(inner); len(inner) > 0 {
			out[key] = inner
		}
	}
	return out
}

// Keys returns those of all the values that are no tables, or are empty ones.
func Keys(table map[string]any) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		inner, _ := table[key].(map[string]any)
		if len(inner) == 0 {
			keys = append(keys, join("", key))
		}
		for _, below := range Keys(inner) {
			keys = append(keys, join("", key)+"."+below)
		}
	}
	return keys
}

// Only returns the part of a table that some of its Keys name.
func Only(table map[string]any, keys []string) map[string]any { return only("", table, keys) }

func only(path string, table map[string]any, keys []string) map[string]any {
	out := map[string]any{}
	for key, value := range table {
		inner, _ := value.(map[string]any)
		if below := only(join(path, key), inner, keys); len(below) > 0 {
			out[key] = below
		} else if slices.Contains(keys, join(path, key)) {
			out[key] = value
		}
	}
	return out
}
