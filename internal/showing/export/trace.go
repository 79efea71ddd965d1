package export

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// scalar is a string or a number among the values.
type scalar struct {
	// path ends at the first list, since Helm replaces a list as a whole. index is its place among all the scalars.
	path  source.ValuePath
	index int
	text  string
}

// mapScalars returns a copy of values with what change makes of each scalar.
func mapScalars(values map[string]any, change func(scalar, any) any) map[string]any {
	index := 0
	var walk func(node any, path source.ValuePath, inList bool) any
	walk = func(node any, path source.ValuePath, inList bool) any {
		switch node := node.(type) {
		case map[string]any:
			out := make(map[string]any, len(node))
			for _, key := range slices.Sorted(maps.Keys(node)) {
				if inList {
					out[key] = walk(node[key], path, true)
				} else {
					out[key] = walk(node[key], append(slices.Clip(path), key), false)
				}
			}
			return out
		case []any:
			out := make([]any, len(node))
			for i, item := range node {
				out[i] = walk(item, path, true)
			}
			return out
		case string, float64, int64, int, json.Number:
			index++
			return change(scalar{path, index, redact.Scalar(node)}, node)
		}
		return node
	}
	return walk(values, nil, false).(map[string]any)
}

// tracer finds where values go, by rendering a chart with others in their place.
type tracer struct {
	in     *input
	values map[string]any
	into   func(*model.Rendered) []string
	// given is the render of the values as they are, and texts what into picks from it.
	given *model.Rendered
	texts []string
}

// trace returns those of some scalars of the values that end up in the texts which into picks from a render, sorted.
func (in *input) trace(ctx context.Context, values map[string]any, scalars []scalar, into func(*model.Rendered) []string) ([]scalar, error) {
	if len(scalars) == 0 {
		return nil, nil
	}
	given, err := in.source.Probe(ctx, in.target, values)
	if err != nil {
		return nil, fmt.Errorf("finding the values that end up in a Secret: %w", err)
	}
	found := tracer{in, values, into, given, into(given)}.reaching(ctx, scalars)
	return found, context.Cause(ctx) // a render that was cut short shows nothing
}

// reaching tries many scalars at once, since most go elsewhere.
func (t tracer) reaching(ctx context.Context, scalars []scalar) []scalar {
	first, err := t.renderShifted(ctx, scalars, 1)
	switch half := len(scalars) / 2; {
	case err == nil && slices.Equal(t.into(first), t.texts):
		return nil
	case half > 0:
		return slices.Concat(t.reaching(ctx, scalars[:half]), t.reaching(ctx, scalars[half:]))
	case err == nil && namesAnObject(scalars[0], t.given, first):
		return nil
	case overlaps(scalars[0].text, t.texts):
		return scalars
	case err != nil:
		return t.reachingWithEnd(ctx, scalars[0])
	}
	// A value that only picks a branch of a template gives the same for any two others.
	second, err := t.renderShifted(ctx, scalars, 2)
	if err == nil && slices.Equal(t.into(first), t.into(second)) {
		return nil
	}
	return scalars
}

// reachingWithEnd changes only the end of a value whose form the chart insists on. If it takes no other at all, the value is one of its own words.
func (t tracer) reachingWithEnd(ctx context.Context, s scalar) []scalar {
	end := max(0, strings.LastIndexFunc(s.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
	other, err := t.renderWith(ctx, []scalar{s}, func(any) any { return s.text[:end] + shiftText(s.text[end:], 1) })
	if err != nil || slices.Equal(t.into(other), t.texts) {
		return nil
	}
	return []scalar{s}
}

func (t tracer) renderShifted(ctx context.Context, scalars []scalar, by int) (*model.Rendered, error) {
	return t.renderWith(ctx, scalars, func(value any) any {
		switch value := value.(type) {
		case float64:
			return value + float64(by)
		case int64:
			return value + int64(by)
		case int:
			return value + by
		}
		return shiftText(redact.Scalar(value), by)
	})
}

func (t tracer) renderWith(ctx context.Context, scalars []scalar, change func(any) any) (*model.Rendered, error) {
	return t.in.source.Probe(ctx, t.in.target, mapScalars(t.values, func(s scalar, value any) any {
		if slices.ContainsFunc(scalars, func(chosen scalar) bool { return chosen.index == s.index }) {
			return change(value)
		}
		return value
	}))
}

// alphabets are such that a shifted text keeps its length and its case, and stays hex or base64.
var alphabets = []string{"0123456789", "abcdef", "ghijklmnopqrstuvwxyz", "ABCDEF", "GHIJKLMNOPQRSTUVWXYZ"}

func shiftText(text string, by int) string {
	shifted := strings.Map(func(r rune) rune {
		for _, alphabet := range alphabets {
			if i := strings.IndexRune(alphabet, r); i >= 0 {
				return rune(alphabet[(i+by)%len(alphabet)])
			}
		}
		return r
	}, text)
	if shifted == text {
		return text + strings.Repeat("x", by)
	}
	return shifted
}

// namesAnObject reports whether a value is part of an object's name, which hides nothing.
func namesAnObject(s scalar, given, shifted *model.Rendered) bool {
	before := model.IDs(contents(given))
	return slices.ContainsFunc(before, func(id model.ObjectID) bool { return strings.Contains(model.Path(id), s.text) }) &&
		slices.ContainsFunc(contents(shifted), func(o model.Object) bool {
			return !slices.Contains(before, o.ID) && strings.Contains(model.Path(o.ID), shiftText(s.text, 1))
		})
}

// overlaps reports whether a value is in one of the texts or, as a manifest or a template can, holds one.
func overlaps(value string, texts []string) bool {
	decoded, err := base64.StdEncoding.DecodeString(value)
	return slices.Contains(texts, value) || err == nil && slices.Contains(texts, string(decoded)) || holdsAny(strings.Join(texts, "\n"), value) || holdsAny(value, texts...)
}

// holdsAny searches in all the encodings that a report hides.
func holdsAny(text string, values ...string) bool {
	var secrets redact.Secrets
	secrets.Add(values...)
	return secrets.Text(text) != text
}
