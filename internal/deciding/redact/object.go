package redact

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Change returns copies of two states of an object, either of which may be nil,
// that are fit to show. Of a Secret they keep the metadata, the type and the
// keys, and say which values differ.
func (s *Secrets) Change(before, after map[string]any) (from, to map[string]any) {
	s.Learn(&unstructured.Unstructured{Object: before}, &unstructured.Unstructured{Object: after})
	from, _ = s.shown(before, nil, false).(map[string]any)
	to, _ = s.shown(after, before, false).(map[string]any)
	return from, to
}

// secret marks a secret field's content in a copy of its table.
type secret struct{ content any }

// shown works on values, before YAML's folding and quoting can disguise them.
// old is what was in the node's place before.
func (s *Secrets) shown(node, old any, hide bool) any {
	switch node := node.(type) {
	case secret:
		return s.shown(node.content, old, true)
	case []any:
		olds, _ := old.([]any)
		out := make([]any, len(node))
		for i, item := range node {
			old = nil
			if i < len(olds) {
				old = olds[i]
			}
			out[i] = s.shown(item, old, hide)
		}
		return out
	case map[string]any:
		olds, _ := old.(map[string]any)
		return s.shownMap(node, olds, hide)
	case nil:
		return nil
	}
	switch text := Scalar(node); {
	case hide && old != nil && !reflect.DeepEqual(old, node):
		return "(hidden, changed)"
	case hide:
		return Hidden
	default:
		if shown := s.Text(text); shown != text {
			return shown
		}
	}
	return node
}

func (s *Secrets) shownMap(table, old map[string]any, hide bool) map[string]any {
	if table == nil {
		return nil
	}
	if !hide {
		table = marked(table)
	}
	out := make(map[string]any, len(table))
	for _, key := range slices.Sorted(maps.Keys(table)) {
		base := s.key(key, hide)
		name := base
		for n := 2; hasKey(out, name); n++ {
			name = base + " " + strconv.Itoa(n)
		}
		out[name] = s.shown(table[key], old[key], hide)
	}
	return out
}

func hasKey(table map[string]any, key string) bool {
	_, found := table[key]
	return found
}

// key skips the names of fields: a password of "secret" must not garble secretKeyRef.
func (s *Secrets) key(key string, ofSecret bool) string {
	if name, _, joined := cutJoined(key); joined && ofSecret {
		return s.Text(name) + ":" + Hidden
	}
	shown := s.Text(key)
	if isWord := !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) }); isWord && (ofSecret || shown != Hidden) {
		return key
	}
	return shown
}

// copied matches an annotation in which a tool keeps a copy of a Secret.
var copied = regexp.MustCompile(`"(data|stringData)": ?\{`)

// marked returns an object with its own secret fields marked, and any other map as it is.
func marked(obj map[string]any) map[string]any {
	if _, isObject := obj["kind"].(string); !isObject {
		return obj
	}
	obj = maps.Clone(obj)
	mark := func(f field) { f.table[f.key] = secret{f.table[f.key]} }
	if !isSecret(obj) {
		for key := range obj {
			if isStray(obj, key) {
				mark(field{table: obj, key: key})
			}
		}
		return obj
	}
	annotations := detach(detach(obj, "metadata"), "annotations")
	metadata, _ := obj["metadata"].(map[string]any)
	detach(metadata, "labels")
	secretFields(obj, mark)
	for key, value := range annotations {
		if text, _ := value.(string); copied.MatchString(text) {
			mark(field{table: annotations, key: key})
		}
	}
	return obj
}

// detach replaces a map within table by a copy, and returns that.
func detach(table map[string]any, key string) map[string]any {
	inner, isMap := table[key].(map[string]any)
	if isMap {
		inner = maps.Clone(inner)
		table[key] = inner
	}
	return inner
}

// Scalar returns a value as text, and a number without an exponent.
func Scalar(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
