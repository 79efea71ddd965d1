// Package hidden lets a repository be rendered without its Secrets' values. A pull request can make a
// template do anything with a value, such as print it backwards, and no redaction would find that. So
// templates get a placeholder, and what depends on one is taken to stay as it is.
package hidden

import (
	"encoding/base64"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Value is the placeholder. It is valid as a name, as a label and as base64.
const Value = "hiddenbyrefitxyz"

var placeholder = regexp.MustCompile("(?i)" + Value)

// Text words the placeholders of a text for a report.
func Text(text string) string { return placeholder.ReplaceAllString(text, redact.Hidden) }

// In reports whether a placeholder is anywhere in node, also as base64.
func In(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		for key, value := range node {
			if In(key) || In(value) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(node, In)
	case string:
		return len(node) >= len(Value) && (spelt(node) || encoded(node))
	}
	return false
}

func spelt(text string) bool { return strings.Contains(strings.ToLower(text), Value) }

func encoded(text string) bool {
	data, err := base64.StdEncoding.DecodeString(text)
	return err == nil && spelt(string(data))
}

// Shape returns a Secret's values with their keys, their types and their switches, and nothing else.
func Shape(node any) any {
	return leaves(node, func(leaf any) any {
		switch leaf {
		case nil, true, false, "":
			return leaf
		}
		if _, isText := leaf.(string); isText {
			return Value
		}
		return float64(1)
	})
}

// Texts returns the strings among some values.
func Texts(node any) (texts []string) {
	leaves(node, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			texts = append(texts, text)
		}
		return nil
	})
	return texts
}

// Encrypted starts a value that SOPS has encrypted.
const Encrypted = "ENC[AES256_GCM,"

// Decrypted returns a document of SOPS with a placeholder for each encrypted value.
func Decrypted(document map[string]any) map[string]any {
	document = maps.Clone(document)
	delete(document, "sops")
	return leaves(document, func(leaf any) any {
		if text, _ := leaf.(string); strings.HasPrefix(text, Encrypted) {
			return Value
		}
		return leaf
	}).(map[string]any)
}

// Unresolved returns helmfile's values with a placeholder for each reference to a store of secrets.
func Unresolved(values map[string]any) map[string]any {
	return leaves(values, func(leaf any) any {
		if text, _ := leaf.(string); reference.MatchString(text) {
			return Value
		}
		return leaf
	}).(map[string]any)
}

var reference = regexp.MustCompile(`ref\+\w+://`)

// Shown returns a copy of an object that is fit for a diff.
func Shown(obj map[string]any) map[string]any {
	return leaves(obj, func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return Text(text)
		}
		return leaf
	}).(map[string]any)
}

func leaves(node any, change func(any) any) any {
	switch node := node.(type) {
	case map[string]any:
		out := make(map[string]any, len(node))
		for key, value := range node {
			out[key] = leaves(value, change)
		}
		return out
	case []any:
		return model.Map(node, func(item any) any { return leaves(item, change) })
	}
	return change(node)
}

// Matches reports whether text is what pattern is for some hidden values.
func Matches(pattern, text string) bool {
	parts := model.Map(placeholder.Split(pattern, -1), regexp.QuoteMeta)
	matched, _ := regexp.MatchString(`(?s)\A`+strings.Join(parts, ".*")+`\z`, text) // its parts are quoted
	return matched
}

// Fill returns want with what present has in place of each placeholder that can stand for that.
func Fill(want, present any) any {
	if present == nil || !In(want) {
		return want
	}
	switch want := want.(type) {
	case map[string]any:
		table, _ := present.(map[string]any)
		out := map[string]any{}
		for key, value := range want {
			key = fillKey(key, table)
			out[key] = Fill(value, table[key])
		}
		return out
	case []any:
		list, _ := present.([]any)
		out := make([]any, len(want))
		for i, item := range want {
			out[i] = Fill(item, counterpart(want, i, list))
		}
		return out
	case string:
		if text, isText := present.(string); want == Value || isText && (encoded(want) || Matches(want, text)) {
			return present
		}
	}
	return want
}

func fillKey(key string, present map[string]any) string {
	if !spelt(key) {
		return key
	}
	for _, other := range slices.Sorted(maps.Keys(present)) {
		if Matches(key, other) {
			return other
		}
	}
	return key
}

// counterpart returns the item of another list that has the same name or, for one without, the same place.
func counterpart(list []any, i int, other []any) any {
	name := nameOf(list[i])
	if name != "" && !spelt(name) {
		i = slices.IndexFunc(other, func(item any) bool { return nameOf(item) == name })
	}
	if i < 0 || i >= len(other) {
		return nil
	}
	return other[i]
}

func nameOf(item any) string {
	table, _ := item.(map[string]any)
	return model.Text(table, "name")
}

// Rebase changes present as before has changed into after. Those two were rendered
// with the same values hidden, so what they agree on is no part of the change.
func Rebase(before, after, present any) any {
	if reflect.DeepEqual(before, after) {
		return present
	}
	switch after := after.(type) {
	case map[string]any:
		was, _ := before.(map[string]any)
		is, _ := present.(map[string]any)
		out := map[string]any{}
		for _, key := range slices.Concat(slices.Collect(maps.Keys(is)), slices.Collect(maps.Keys(after))) {
			if value := Rebase(was[key], after[key], is[key]); value != nil {
				out[key] = value
			}
		}
		return out
	case []any:
		was, _ := before.([]any)
		is, _ := present.([]any)
		return rebaseList(was, after, is)
	}
	return after
}

func rebaseList(before, after, present []any) []any {
	unnamed := func(item any) bool { return nameOf(item) == "" }
	if slices.ContainsFunc(slices.Concat(before, after, present), unnamed) && (len(before) != len(after) || len(before) != len(present)) {
		return after
	}
	out := []any{}
	for i, item := range after {
		if item := Rebase(counterpart(after, i, before), item, counterpart(after, i, present)); item != nil {
			out = append(out, item)
		}
	}
	for i, item := range present {
		if counterpart(present, i, before) == nil && counterpart(present, i, after) == nil {
			out = append(out, item) // a hidden value has brought it
		}
	}
	return out
}
