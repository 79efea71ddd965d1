// Package loss answers the one question that is asked of every write: does it
// remove a value that neither the source nor a record can give back?
package loss

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Known has the copies of each object that the source and the records hold.
type Known map[model.ObjectID][]Copy

// Copy is an object as it was rendered.
type Copy struct {
	Body *unstructured.Unstructured
	// Fleeting says that the run deletes the record that has it.
	Fleeting bool
}

// Deleting reports whether an object must be saved before it is deleted. A Secret or a custom resource always is.
func (k Known) Deleting(live *unstructured.Unstructured) bool {
	return model.NeedsBackup(model.IDOf(live)) || k.Writing(live, nil)
}

// Writing reports whether an object must be saved before it becomes next.
func (k Known) Writing(live, next *unstructured.Unstructured) bool {
	id := model.IDOf(live)
	if model.Remade(id) && !model.Is(id, model.Job) || model.Is(id, model.Lease) {
		return false
	}
	// Only a Secret's values are apt to be made at random, so that the source cannot give them back.
	copies := slices.DeleteFunc(slices.Clone(k[id]), func(c Copy) bool { return c.Fleeting && model.Is(id, model.Secret) })
	if len(unrecorded(live, next, copies)) > 0 {
		return true
	}
	return slices.ContainsFunc(fields.HeldByOthers(live), func(held fields.Held) bool {
		has := func(obj *unstructured.Unstructured) bool { return reflect.DeepEqual(held.In(obj), held.In(live)) }
		return matters(id, held) && !has(next) && !slices.ContainsFunc(copies, func(c Copy) bool { return has(c.Body) })
	})
}

// bookkeeping matches the fields that Kubernetes and deployment tools make again, or that only say whose an object is, or how many pods it has.
var bookkeeping = regexp.MustCompile(`^status\b|^spec\.replicas$|^metadata\.(ownerReferences|finalizers)|\.caBundle$|` +
	`\.annotations\.(meta\.helm\.sh/|(deployment|kubectl)\.kubernetes\.io/|deprecated\.daemonset\.|argocd\.argoproj\.io/tracking-id$)|` +
	`^metadata\.labels\.(app\.kubernetes\.io/managed-by$|argocd\.argoproj\.io/instance$|(helm|kustomize)\.toolkit\.fluxcd\.io/)`)

func matters(id model.ObjectID, held fields.Held) bool {
	path := held.String()
	switch section, _, _ := strings.Cut(path, "."); {
	case model.Is(id, model.Secret, model.ConfigMap) && section != "metadata":
		return false // their entries go by value
	case model.Is(id, model.CRD) && held.ByInstaller():
		return false // it comes from a published manifest, and what its change does to objects has checks of its own
	}
	return !bookkeeping.MatchString(path)
}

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
