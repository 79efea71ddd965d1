package crd

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Default is a field's default that is new or has changed.
type Default struct {
	// Old and New are JSON. Old is empty if there was none.
	Old, New string
	// Existed says that objects could have the field before.
	Existed bool
	steps   []string
}

const anyItem = "[*]"

// Path reads "spec.pools[*].image".
func (d Default) Path() string {
	return strings.ReplaceAll(strings.Join(d.steps, "."), "."+anyItem, anyItem)
}

// NewDefaults compares one version's schemas. It leaves out the status, and new defaults that mean what no value does.
func NewDefaults(live, next *Definition, version string) []Default {
	was := findVersion(live, version)
	is := findVersion(next, version)
	if was == nil || is == nil {
		return nil
	}
	return slices.DeleteFunc(newDefaults(nil, schemaOf(was), schemaOf(is)), func(d Default) bool {
		return UnderStatus(d.Path()) || d.Old == "" && slices.Contains([]string{"false", "0", `""`, "{}", "[]"}, d.New)
	})
}

func newDefaults(steps []string, old, next *props) (all []Default) {
	if old == nil || next == nil {
		return nil
	}
	below := func(step string) []string { return append(slices.Clone(steps), step) }
	for _, name := range slices.Sorted(maps.Keys(next.Properties)) {
		was, existed := old.Properties[name]
		is := next.Properties[name]
		if is.Default != nil && !reflect.DeepEqual(was.Default, is.Default) {
			all = append(all, Default{Old: textOf(was.Default), New: textOf(is.Default), Existed: existed, steps: below(name)})
		}
		if existed {
			all = append(all, newDefaults(below(name), &was, &is)...)
		}
	}
	if old.Items != nil && next.Items != nil {
		all = append(all, newDefaults(below(anyItem), old.Items.Schema, next.Items.Schema)...)
	}
	if old.AdditionalProperties != nil && next.AdditionalProperties != nil {
		all = append(all, newDefaults(below(anyItem), old.AdditionalProperties.Schema, next.AdditionalProperties.Schema)...)
	}
	return all
}

func textOf(value *apiextensionsv1.JSON) string {
	if value == nil {
		return ""
	}
	return string(value.Raw)
}

// Reaches reports whether an object has a place for the field and lacks it, or has the old default there.
func (d Default) Reaches(obj map[string]any) bool { return d.reaches(obj, d.steps) }

func (d Default) reaches(node any, steps []string) bool {
	table, isTable := node.(map[string]any)
	items, _ := node.([]any)
	switch {
	case steps[0] == anyItem:
		return slices.ContainsFunc(slices.AppendSeq(slices.Clip(items), maps.Values(table)), func(item any) bool { return d.reaches(item, steps[1:]) })
	case len(steps) > 1:
		return d.reaches(table[steps[0]], steps[1:])
	}
	value, found := table[steps[0]]
	text, _ := json.Marshal(value) // it was decoded from JSON
	return isTable && (!found || string(text) == d.Old)
}
