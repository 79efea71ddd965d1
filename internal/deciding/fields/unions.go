package fields

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var handlers = []string{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}

// unions has the fields of a pod spec of which only one may be set, by the name
// of the field or list that holds them. An empty list stands for all but the name.
var unions = map[string][]string{
	"livenessProbe": handlers, "readinessProbe": handlers, "startupProbe": handlers, "postStart": handlers, "preStop": handlers,
	"env": {"value", "valueFrom"}, "valueFrom": {}, "volumes": {},
}

// rivals returns the live fields that cannot stand beside the source's choice among a union's.
func rivals(step model.Write) *fieldpath.Set {
	found := fieldpath.NewSet()
	if !model.Custom(step.ID) && model.PodSpec(step.Object) != nil {
		findRivals(found, fieldpath.Path{field("spec")}, "spec", step.Object.Object["spec"], step.Live.Object["spec"])
	}
	return found
}

func findRivals(found *fieldpath.Set, path fieldpath.Path, holder string, want, live any) {
	switch want := want.(type) {
	case []any:
		for _, item := range want {
			table, _ := item.(map[string]any)
			step := fieldpath.PathElement{Key: fieldpath.KeyByFields("name", model.Text(table, "name"))}
			if namesake, ok := child(live, step); ok {
				findRivals(found, append(path.Copy(), step), holder, item, namesake)
			}
		}
	case map[string]any:
		table, _ := live.(map[string]any)
		members, union := unions[holder]
		member := func(name string) bool {
			return union && name != "name" && (len(members) == 0 || slices.Contains(members, name))
		}
		chosen := false
		for name, node := range want {
			chosen = chosen || member(name) && node != nil
		}
		for name, node := range table {
			if want[name] != nil {
				findRivals(found, append(path.Copy(), field(name)), name, want[name], node)
			} else if chosen && member(name) {
				found.Insert(append(path.Copy(), field(name)))
			}
		}
	}
}
