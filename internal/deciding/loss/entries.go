package loss

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Entry is one key of a Secret or ConfigMap, under data or binaryData.
type Entry struct{ Field, Key string }

// Entries are the values of those keys that have one.
type Entries map[Entry]string

// EntriesOf returns those of a Secret or ConfigMap as the server stores them. It has none for nil, or for another kind.
func EntriesOf(obj *unstructured.Unstructured) Entries {
	all := Entries{}
	if obj == nil || !model.Is(model.IDOf(obj), model.Secret, model.ConfigMap) {
		return all
	}
	for _, field := range []string{"data", "binaryData"} {
		table := model.Table(obj.Object, field)
		for key := range table {
			value := model.Text(table, key)
			if field == "binaryData" || obj.GetKind() == model.Secret.Kind {
				value = strings.NewReplacer("\n", "", "\r", "").Replace(value) // base64 may be wrapped
			}
			all[Entry{field, key}] = value
		}
	}
	plain := model.Table(obj.Object, "stringData")
	for key := range plain {
		all[Entry{"data", key}] = base64.StdEncoding.EncodeToString([]byte(model.Text(plain, key)))
	}
	maps.DeleteFunc(all, func(_ Entry, value string) bool { return value == "" })
	return all
}

// Take removes some entries, and returns their keys.
func (e Entries) Take(matches func(Entry, string) bool) (keys []string) {
	for at, value := range e {
		if matches(at, value) {
			keys = append(keys, at.Key)
			delete(e, at)
		}
	}
	slices.Sort(keys)
	return keys
}

// AddTo sets the entries in an object, or in a merge patch.
func (e Entries) AddTo(obj map[string]any) {
	for at, value := range e {
		if obj[at.Field] == nil {
			obj[at.Field] = map[string]any{}
		}
		_ = unstructured.SetNestedField(obj, value, at.Field, at.Key) // the server has accepted both objects
	}
}

// Unrecorded returns the entries of a live object that no copy of it has.
func (k Known) Unrecorded(live *unstructured.Unstructured) Entries {
	return unrecorded(live, nil, k[model.IDOf(live)])
}

func unrecorded(live, next *unstructured.Unstructured, copies []Copy) Entries {
	left := EntriesOf(live)
	for _, c := range append([]Copy{{Body: next}}, copies...) {
		held := EntriesOf(c.Body)
		left.Take(func(at Entry, value string) bool { return held[at] == value })
	}
	return left
}

// writers returns the field managers of an entry.
func writers(live *unstructured.Unstructured, at Entry) []string {
	if managers := fields.Holders(live, at.Field, at.Key); len(managers) > 0 {
		return managers
	}
	return fields.Holders(live, "stringData", at.Key)
}

// Conflict is the values of a Secret that somebody else wrote, and that a write would destroy.
type Conflict struct{ Keys, Managers []string }

func (c Conflict) String() string {
	return fmt.Sprintf("%s wrote the value of %s, which no record has", cmp.Or(model.Few(c.Managers), "an unknown field manager"), model.Few(c.Keys))
}

// Conflict returns that of making an object next, or nil.
func (k Known) Conflict(live, next *unstructured.Unstructured) *Conflict {
	id := model.IDOf(live)
	if !model.Is(id, model.Secret) {
		return nil
	}
	managers := sets.New[string]()
	keys := unrecorded(live, next, k[id]).Take(func(at Entry, _ string) bool {
		theirs := writers(live, at)
		if slices.Contains(theirs, fields.Manager) {
			return false
		}
		managers.Insert(theirs...)
		return true
	})
	if len(keys) == 0 {
		return nil
	}
	return &Conflict{keys, sets.List(managers)}
}

// Successor returns what is created in the place of old, which may be nil. That is want, with
// the entries that others wrote into old where want has none, as an update would have left them.
func (k Known) Successor(old, want *unstructured.Unstructured) *unstructured.Unstructured {
	if old == nil {
		return want
	}
	theirs := k.Unrecorded(old)
	wanted := EntriesOf(want)
	theirs.Take(func(at Entry, _ string) bool {
		return wanted[at] != "" || slices.ContainsFunc(writers(old, at), fields.Routine)
	})
	if len(theirs) == 0 {
		return want
	}
	out := want.DeepCopy()
	theirs.AddTo(out.Object)
	return out
}
