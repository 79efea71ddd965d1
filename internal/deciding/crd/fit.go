package crd

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Loss is a real CRD field that a server cannot hold.
type Loss struct {
	Field  string
	Paths  []string // where it was used, like "v1 spec.size"; a bare version is the object's root
	Since  string   // the release from which it works, like "1.31"
	Effect string
}

// Fit returns a v1 CRD without the fields that Kubernetes 1.minor lacks or
// drops by default, or obj itself if it has none. An empty or false field is
// removed, since server-side apply refuses it all the same, but is no loss.
// A minor of 0 means the newest.
func Fit(obj *unstructured.Unstructured, minor int) (fitted *unstructured.Unstructured, lost []Loss) {
	server := release(minor)
	if !server.has(observedGenerationSince) {
		obj = withoutObservedGeneration(obj)
	}
	if !slices.ContainsFunc(usesOf(obj), func(u use) bool { return server.lacks(u.field) }) {
		return obj, nil
	}
	fitted = obj.DeepCopy()
	var removed []use
	for _, u := range usesOf(fitted) {
		if server.lacks(u.field) {
			removed = append(removed, u)
		}
	}
	for _, s := range sitesOf(fitted) {
		s.setRules(slices.DeleteFunc(s.rules(), func(r any) bool {
			fields, _ := r.(map[string]any)
			return server.lacks(optionalKey) && fields[optionalKey] == true
		}))
	}
	for _, u := range removed {
		delete(u.holder, u.field)
	}
	return fitted, losses(removed)
}

// Dropped lists the fields of sent that the server's reply lacks. A server
// drops a field without a word when its feature gate is off.
func Dropped(sent, got *unstructured.Unstructured) []Loss {
	kept := map[[2]string]bool{}
	for _, u := range usesOf(got) {
		if !u.empty {
			kept[[2]string{u.field, u.label}] = true
		}
	}
	return losses(slices.DeleteFunc(usesOf(sent), func(u use) bool { return kept[[2]string{u.field, u.label}] }))
}

// use is one appearance of a feature.
type use struct {
	field, label string
	holder       map[string]any
	empty        bool
}

func usesOf(obj *unstructured.Unstructured) (uses []use) {
	for _, v := range versionsOf(obj) {
		uses = append(uses, selectableUses(v)...)
	}
	for _, s := range sitesOf(obj) {
		uses = append(uses, use{rulesKey, s.label(), s.schema, isEmpty(s.schema[rulesKey])})
		for _, r := range s.rules() {
			fields, _ := r.(map[string]any)
			for name, value := range fields {
				if _, ok := features[name]; ok {
					uses = append(uses, use{name, s.label(), fields, isEmpty(value)})
				}
			}
		}
	}
	return uses
}

func selectableUses(version map[string]any) (uses []use) {
	value, ok := version[selectableKey]
	list, _ := value.([]any)
	if ok && len(list) == 0 {
		return []use{{field: selectableKey, holder: version, empty: true}}
	}
	for _, entry := range list {
		fields, _ := entry.(map[string]any)
		label := textAt(version, "name") + " " + strings.TrimPrefix(textAt(fields, "jsonPath"), ".")
		uses = append(uses, use{field: selectableKey, label: label, holder: version})
	}
	return uses
}

// losses groups by field. Where the rules themselves go, their parts go unsaid.
func losses(uses []use) (lost []Loss) {
	paths := map[string][]string{}
	ruleless := map[string]bool{}
	for _, u := range uses {
		ruleless[u.label] = ruleless[u.label] || u.field == rulesKey
	}
	for _, u := range uses {
		if partOfRule := u.field != rulesKey && u.field != selectableKey; !u.empty && (!partOfRule || !ruleless[u.label]) {
			paths[u.field] = append(paths[u.field], u.label)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(paths)) {
		lost = append(lost, features[field].loss(field, paths[field]))
	}
	return lost
}

// withoutObservedGeneration serves a CRD that was exported from a newer
// cluster. Nothing is lost, since a server ignores the status it is sent.
func withoutObservedGeneration(obj *unstructured.Unstructured) *unstructured.Unstructured {
	const key = "observedGeneration"
	holders := func(obj *unstructured.Unstructured) (found []map[string]any) {
		status := mapAt(obj.Object, "status")
		conditions, _ := status["conditions"].([]any)
		for _, part := range append([]any{status}, conditions...) {
			if fields, _ := part.(map[string]any); fields[key] != nil {
				found = append(found, fields)
			}
		}
		return found
	}
	if len(holders(obj)) == 0 {
		return obj
	}
	obj = obj.DeepCopy()
	for _, fields := range holders(obj) {
		delete(fields, key)
	}
	return obj
}
