package fields

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Held is one value of a live object that somebody other than Helm, refit and Kubernetes' own controllers has written.
type Held struct {
	Manager string
	path    fieldpath.Path
}

// String reads "spec.containers[main].image".
func (h Held) String() string { return spell(h.path) }

// In returns what an object, which may be nil, has in that place.
func (h Held) In(obj *unstructured.Unstructured) any {
	if obj == nil {
		return nil
	}
	value, _ := get(obj.Object, h.path)
	return value
}

// ByInstaller reports whether its manager puts whole objects in place, and so has them from somewhere.
func (h Held) ByInstaller() bool { return isInstaller(h.Manager) }

// HeldByOthers returns such values, but for those that are empty, and a status or a scale.
func HeldByOthers(live *unstructured.Unstructured) (held []Held) {
	entries := live.GetManagedFields()
	other := func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "" && !Routine(entry.Manager) }
	if !slices.ContainsFunc(entries, other) {
		return nil
	}
	theirs, rest := parted(entries, other)
	leaves := theirs.Union(rest).Leaves() // a map that one manager made and another filled is no value of the first
	for _, entry := range entries {
		if !other(entry) {
			continue
		}
		setOf(entry).Intersection(leaves).Iterate(func(path fieldpath.Path) {
			if value, _ := get(live.Object, path); !empty(value) {
				held = append(held, Held{entry.Manager, path.Copy()})
			}
		})
	}
	return held
}

// Routine reports whether a manager's writes are part of a release's life.
func Routine(manager string) bool { return slices.Contains(routine, manager) }

// Holders returns the managers of one field.
func Holders(live *unstructured.Unstructured, names ...string) (managers []string) {
	var path fieldpath.Path
	for _, name := range names {
		path = append(path, field(name))
	}
	for _, entry := range live.GetManagedFields() {
		if setOf(entry).Has(path) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

// Edit is what one field manager has done to a release's object.
type Edit struct {
	Manager string
	// ByHand says that the manager is a tool that people drive.
	ByHand bool
	Time   time.Time // of its last write; zero if that is unknown
	// Added are the paths that the release does not set, and Changed those that it sets otherwise.
	Added, Changed []string
}

// handTools are the prefixes of kubectl's managers and of those of the common dashboards. Browsers are Mozilla, and Lens is node-fetch.
var handTools = []string{"kubectl", "k9s", "dashboard", "headlamp", "mozilla", "node-fetch", "lens", "rancher", "curl"}

// routine are the managers whose writes are part of a release's life.
var routine = []string{Manager, Replacer, Migrator, "before-first-apply", "kube-controller-manager", "kube-apiserver", "kube-scheduler", "clusterrole-aggregation-controller"}

// Edits compares a live object with what the release wants, and with what applying that would leave.
func Edits(live, want, outcome *unstructured.Unstructured) (edits []Edit) {
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource == "status" || Routine(entry.Manager) {
			continue
		}
		manager := strings.ToLower(entry.Manager)
		edit := Edit{Manager: entry.Manager, ByHand: manager == "oc" || slices.ContainsFunc(handTools, func(tool string) bool { return strings.HasPrefix(manager, tool) })}
		if entry.Time != nil {
			edit.Time = entry.Time.UTC()
		}
		setOf(entry).Leaves().Iterate(func(path fieldpath.Path) {
			now, _ := get(live.Object, path)
			after, _ := get(outcome.Object, path)
			switch _, wanted := get(want.Object, path); {
			case strings.HasSuffix(path.String(), "/last-applied-configuration"), empty(now):
			case after != nil && !reflect.DeepEqual(now, after):
				edit.Changed = append(edit.Changed, spell(path))
			case !wanted && !inStringData(want, path):
				edit.Added = append(edit.Added, spell(addedItem(want.Object, path)))
			}
		})
		edit.Added = slices.Compact(edit.Added)
		if len(edit.Added)+len(edit.Changed) > 0 {
			edits = append(edits, edit)
		}
	}
	return edits
}

// inStringData reports whether a Secret sets a key of its data that way.
func inStringData(want *unstructured.Unstructured, path fieldpath.Path) bool {
	_, found := get(want.Object["stringData"], path[1:])
	return found && len(path) == 2 && path[0].Equals(field("data"))
}

// addedItem cuts a path after the first item of a list that want lacks: a sidecar is one addition, not twenty.
func addedItem(want map[string]any, path fieldpath.Path) fieldpath.Path {
	for i, step := range path {
		if _, found := get(want, path[:i+1]); !found && step.FieldName == nil {
			return path[:i+1]
		}
	}
	return path
}

// spell reads "spec.containers[main].image", as Differences does.
func spell(path fieldpath.Path) string {
	var b strings.Builder
	for _, step := range path {
		if step.Key != nil && len(*step.Key) == 1 {
			fmt.Fprintf(&b, "[%v]", (*step.Key)[0].Value.Unstructured())
		} else {
			b.WriteString(step.String())
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}
