package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	chartvalues "github.com/refit-k8s/refit/internal/deciding/values"
)

// probe learns what a chart does by rendering it again with one thing changed.
type probe struct {
	ctx              context.Context
	chart            *chart.Chart
	target           Target
	values, defaults map[string]any
	catalog          *model.Catalog
	installed        []model.Object
}

// files returns the templates' output, or nil if they fail. A stored chart has been prepared already.
func (p probe) files(ch *chart.Chart, values map[string]any, seed byte) map[string]string {
	if len(ch.Raw) > 0 {
		ch = copyOf(ch)
		if prepare(ch, values, p.defaults) != nil {
			return nil
		}
	}
	t := p.target
	t.rendering.seed = seed
	t.rendering.skipSchema = true
	files, err := renderTemplates(p.ctx, ch, values, t, p.catalog, p.installed)
	if err != nil {
		return nil
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	return files
}

func (p probe) secrets(values map[string]any, seed byte) map[model.ObjectID]loss.Entries {
	all := map[model.ObjectID]loss.Entries{}
	for name, text := range p.files(p.chart, values, seed) {
		docs := slices.DeleteFunc(manifest.Split(name, text), func(doc manifest.Doc) bool { return !secretKind.MatchString(doc.Text) })
		parsed, _ := manifest.Parser{}.Parse(docs) // the real render has reported what does not parse
		for _, o := range slices.Concat(parsed...) {
			all[p.catalog.Place(o.ID, p.target.Release.Namespace)] = loss.EntriesOf(o.Body)
		}
	}
	return all
}

var (
	secretKind = regexp.MustCompile(`kind"?: *["']?Secret\b`)
	// A value for a password is named so, and not as a reference to one is.
	aboutPasswords = regexp.MustCompile(`(?i)pass|secret|key|token|salt|cookie|seed`)
	aboutNames     = regexp.MustCompile(`(?i)existing|^global\.|(name|ref|file|path)$`)
)

func (p probe) random() map[model.ObjectID]map[string]string {
	random := map[model.ObjectID]map[string]string{}
	other := p.secrets(p.values, 'b')
	for id, entries := range p.secrets(p.values, 'a') {
		for _, key := range entries.Take(func(at loss.Entry, value string) bool { return other[id][at] != "" && other[id][at] != value }) {
			if random[id] == nil {
				random[id] = map[string]string{}
			}
			random[id][key] = ""
		}
	}
	if len(random) > 0 {
		p.nameValues(random)
	}
	return random
}

// nameValues gives each empty value that may be a password a mark of its own, and sees where the marks turn up.
func (p probe) nameValues(random map[model.ObjectID]map[string]string) {
	all, _ := util.CoalesceValues(p.chart, p.values) // the render has just coalesced the same values
	marks := map[string]string{}
	values := p.values
	Leaves(all, nil, func(path ValuePath, value any) {
		if (value == nil || value == "") && aboutPasswords.MatchString(path[len(path)-1]) && !aboutNames.MatchString(path.String()) {
			mark := fmt.Sprintf("refitmark%07d", len(marks))
			marks[mark] = path.String()
			values = path.Set(values, mark)
		}
	})
	rendered := p.secrets(values, 'a')
	for id, keys := range random {
		for key := range keys {
			text, _ := base64.StdEncoding.DecodeString(rendered[id][loss.Entry{Field: "data", Key: key}]) // what does not decode has no mark
			keys[key] = marks[string(text)]
		}
	}
}

// mostProbes bounds the renders for a release that sets very many unknown values.
const mostProbes = 20

func (p probe) ignored(old *chart.Chart, stored string) (keys []string) {
	own := copyOf(p.chart)
	if prepare(own, p.values, p.defaults) != nil {
		return nil
	}
	doubtful := chartvalues.Doubtful(p.values, own)
	if len(doubtful) == 0 {
		return nil
	}
	if loaded, err := reload(old); err == nil { // a stored chart has no files to be loaded from
		old = loaded
	}
	older := p
	older.defaults = nil
	now := p.files(p.chart, p.values, 'a')
	before := sync.OnceValue(func() map[string]string { return older.files(old, p.values, 'a') })
	for _, path := range doubtful[:min(len(doubtful), mostProbes)] {
		value := model.Value(p.values, path...)
		without := ValuePath(path).Remove(p.values)
		if now == nil || !maps.Equal(now, p.files(p.chart, without, 'a')) || !maps.Equal(now, p.files(p.chart, ValuePath(path).Set(p.values, altered(value)), 'a')) {
			continue
		}
		if before() != nil && !maps.Equal(before(), older.files(old, without, 'a')) || len(old.Metadata.Dependencies) > len(old.Dependencies()) && vanishes(value, stored, now) {
			keys = append(keys, ValuePath(path).String())
		}
	}
	return keys
}

// altered returns another value of the same type.
func altered(value any) any {
	switch value := value.(type) {
	case map[string]any:
		out := map[string]any{}
		for key, inner := range value {
			out[key] = altered(inner)
		}
		return out
	case []any:
		return slices.Concat(value, value)
	case bool:
		return !value
	case string:
		return value + "1"
	case float64:
		return value + 1
	case int64:
		return value + 1
	}
	return value
}

// vanishes reports whether a text among some values is in a stored manifest, and in none of a render's files.
func vanishes(value any, stored string, files map[string]string) (found bool) {
	Leaves(map[string]any{"": value}, nil, func(_ ValuePath, leaf any) {
		text, _ := leaf.(string)
		has := func(manifest string) bool { return strings.Contains(manifest, text) }
		found = found || len(text) >= 3 && has(stored) && !slices.ContainsFunc(slices.Collect(maps.Values(files)), has)
	})
	return found
}
