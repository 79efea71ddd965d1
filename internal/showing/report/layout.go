package report

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// unlimited is a width or a count that nothing reaches.
const unlimited = math.MaxInt32

// cells measures alike in every locale.
var cells = &runewidth.Condition{}

// cut shortens a line to a width.
func cut(s string, width int) string { return cells.Truncate(s, max(width, 20), "…") }

// wordOrCount matches "word", "3 Services", and the nothing between two spaces.
var wordOrCount = regexp.MustCompile(`(\d+ [A-Z])?[^ ]*`)

// wrap breaks a line at spaces, but not within a count. A word that is longer than the width stays whole.
func wrap(s string, width int) (rows []string) {
	row := ""
	used := 0
	for _, word := range wordOrCount.FindAllString(s, -1) {
		n := cells.StringWidth(word)
		if used > 0 && used+1+n > width {
			rows = append(rows, strings.TrimSuffix(row, " "))
			row = ""
			used = 0
		}
		row += word + " "
		if used > 0 {
			used++
		}
		used += n
	}
	return append(rows, strings.TrimSuffix(row, " "))
}

// list reads "a, b and 4 more", with as many words as fit and at least one.
func list(words []string, width int) string {
	if all := strings.Join(words, ", "); len(words) < 2 || width > unlimited/2 || cells.StringWidth(all) <= width {
		return all
	}
	rest := func(n int) string { return " and " + model.Number(len(words)-n) + " more" }
	n := 1
	text := words[0]
	for ; n < len(words)-1 && cells.StringWidth(text+", "+words[n]+rest(n+1)) <= width; n++ {
		text += ", " + words[n]
	}
	return text + rest(n)
}

// names reads "Deployment shop/web", "Services shop/a, shop/b" or "Service shop/a, Job shop/b".
func names(ids []model.ObjectID, width int) string {
	if len(ids) < 2 || slices.ContainsFunc(ids, func(id model.ObjectID) bool { return id.Kind != ids[0].Kind }) {
		return list(model.Map(model.Map(ids, model.ObjectID.String), oneLine), width)
	}
	words := model.Map(model.Map(ids, model.Path), oneLine)
	words[0] = oneLine(model.Plural(shortKind(ids[0]))) + " " + words[0]
	return list(words, width)
}

func shortKind(id model.ObjectID) string { return strings.Replace(id.Kind, model.CRD.Kind, "CRD", 1) }

// groupBy splits items by a key, in the order in which the keys first come.
func groupBy[S ~[]T, T any, K comparable](items S, key func(T) K) (groups []S) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, known := index[k]; !known {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// distinct maps items, and leaves out repeats and zero values.
func distinct[T any, K comparable](items []T, key func(T) K) (keys []K) {
	var zero K
	seen := map[K]bool{zero: true}
	for _, item := range items {
		if k := key(item); !seen[k] {
			seen[k] = true
			keys = append(keys, k)
		}
	}
	return keys
}

// partition sets apart the items that match. If none does it copies nothing, since a restore has very many changes.
func partition[T any](items []T, matches func(T) bool) (some, rest []T) {
	if !slices.ContainsFunc(items, matches) {
		return nil, items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matches(item) }), slices.DeleteFunc(slices.Clone(items), matches)
}
