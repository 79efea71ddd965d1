package values

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// Slip is a key that was set, and the one that was likely meant.
type Slip struct{ Key, Meant string }

// Misspelt returns the keys that the chart never mentions, and that are nearly those of its defaults.
func Misspelt(set map[string]any, ch *chart.Chart) []Slip {
	return misspelt("", set, defaultsOf(ch), ch)
}

func misspelt(path string, set map[string]any, d defaults, root *chart.Chart) (slips []Slip) {
	if len(d.tables) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		below := d.below(key)
		if _, known := d.get(key); known || below.chart != nil {
			inner, _ := set[key].(map[string]any)
			slips = append(slips, misspelt(join(path, key), inner, below, root)...)
		} else if meant := d.nearest(key); meant != "" && !mentions(root, key) {
			slips = append(slips, Slip{join(path, key), join(path, meant)})
		}
	}
	return slips
}

func (d defaults) nearest(key string) string {
	var near []string
	for _, table := range d.tables {
		for known := range table {
			if strings.EqualFold(known, key) || oneApart([]rune(known), []rune(key)) {
				near = append(near, known)
			}
		}
	}
	if len(near) == 0 {
		return ""
	}
	return slices.Min(near)
}

// oneApart reports whether one character is added, lost or replaced. Short keys
// and numbered ones are that close on purpose.
func oneApart(a, b []rune) bool {
	if max(len(a), len(b)) < 4 {
		return false
	}
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 && !slices.ContainsFunc(slices.Concat(a, b), unicode.IsDigit)
}

// mentions looks for a key as a key. The same word in a comment's prose, or in the YAML that a template prints, does not count.
func mentions(ch *chart.Chart, key string) bool {
	word := regexp.QuoteMeta(strings.ToValidUTF8(key, "?"))
	used := regexp.MustCompile(`\.` + word + `\b|"` + word + `"`)
	listed := regexp.MustCompile(`(?m)^[\s#]*["']?` + word + `["']?:|\w\.` + word + `\b`)
	for _, file := range ch.Templates {
		if used.Match(file.Data) {
			return true
		}
	}
	for _, file := range ch.Raw {
		if (file.Name == "values.yaml" || file.Name == "Chart.yaml") && listed.Match(file.Data) {
			return true
		}
	}
	return used.Match(ch.Schema) || slices.ContainsFunc(ch.Dependencies(), func(sub *chart.Chart) bool { return mentions(sub, key) })
}
