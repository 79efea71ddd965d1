package fields

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Overlay returns the live object as it is after the takeover and the apply,
// but for the server's defaults. A dry run cannot show that, since it cannot
// follow another. The result shares structure with the step's objects.
func (t Takeover) Overlay(step model.Write) *unstructured.Unstructured {
	var previous map[string]any
	if step.Previous != nil {
		previous = step.Previous.Object
	}
	out := &unstructured.Unstructured{Object: overlayMap(step.Live.Object, step.Object.Object, previous, t.mine, t.others)}
	if len(step.Live.GetManagedFields()) == 0 && step.Previous != nil && model.PodSpec(out) != nil {
		return withAddedEnv(out, step)
	}
	return out
}

// withAddedEnv keeps others' env entries where only the previous manifest tells which those
// are. Older servers stop tracking an object's field managers once a list has repeated a name.
func withAddedEnv(out *unstructured.Unstructured, step model.Write) *unstructured.Unstructured {
	out = out.DeepCopy()
	for _, list := range []string{"initContainers", "containers"} {
		for _, container := range model.Maps(model.PodSpec(out), list) {
			live := namesake(model.Maps(model.PodSpec(step.Live), list), container)
			before := model.Maps(namesake(model.Maps(model.PodSpec(step.Previous), list), container), "env")
			mine := fieldpath.NewSet()
			others := fieldpath.NewSet()
			for _, entry := range model.Maps(live, "env") {
				holder := mine
				if namesake(before, entry) == nil {
					holder = others
				}
				holder.Insert(fieldpath.MakePathOrDie(fieldpath.KeyByFields("name", model.Text(entry, "name"))))
			}
			if wanted, _ := container["env"].([]any); !others.Empty() {
				container["env"] = overlayList(live["env"].([]any), wanted, mine, others)
			}
		}
	}
	return out
}

func namesake(items []map[string]any, of map[string]any) map[string]any {
	if i := slices.IndexFunc(items, func(item map[string]any) bool { return model.Text(item, "name") == model.Text(of, "name") }); i >= 0 {
		return items[i]
	}
	return nil
}

func overlayMap(live, want, previous map[string]any, mine, others *fieldpath.Set) map[string]any {
	out := make(map[string]any, len(live))
	for name, node := range live {
		step := field(name)
		before, applied := previous[name]
		wanted := want[name]
		switch {
		case wanted != nil && atomic(step, mine, others):
			out[name] = wanted
		case wanted != nil:
			out[name] = overlay(node, wanted, before, mine.WithPrefix(step), others.WithPrefix(step))
		case !holds(mine, step) && !applied, others.Members.Has(step) && atomic(step, mine, others):
			out[name] = node
		case holds(others, step), name == "metadata":
			out[name] = overlay(node, nil, before, mine.WithPrefix(step), others.WithPrefix(step))
		}
	}
	for name, wanted := range want {
		if _, found := live[name]; !found && wanted != nil {
			out[name] = wanted
		}
	}
	return out
}

// atomic reports whether a field is owned as a whole, as a selector is.
func atomic(step fieldpath.PathElement, mine, others *fieldpath.Set) bool {
	return (mine.Members.Has(step) || others.Members.Has(step)) &&
		mine.WithPrefix(step).Empty() && others.WithPrefix(step).Empty()
}

func overlay(live, want, previous any, mine, others *fieldpath.Set) any {
	switch live := live.(type) {
	case map[string]any:
		if table, ok := want.(map[string]any); ok || want == nil {
			before, _ := previous.(map[string]any)
			return overlayMap(live, table, before, mine, others)
		}
	case []any:
		if list, ok := want.([]any); ok || want == nil {
			return overlayList(live, list, mine, others)
		}
	}
	if want == nil {
		return live
	}
	return want
}

// overlayList merges by the keys that the managers' sets reveal. Where they
// reveal none, the source's list stands alone. The source's items come in its
// order, and the others keep their places among them.
func overlayList(live, want []any, mine, others *fieldpath.Set) []any {
	merged := slices.Clone(want)
	known := append(steps(mine), steps(others)...)
	out := []any{}
	next := 0
	theirs := map[int][]any{} // by the position in merged at which they go
	for _, item := range live {
		k := slices.IndexFunc(known, func(step fieldpath.PathElement) bool { return selects(step, item) })
		if k < 0 {
			continue
		}
		step := known[k]
		switch i := slices.IndexFunc(want, func(w any) bool { return selects(step, w) }); {
		case i >= 0:
			next = max(next, i+1)
			if !atomic(step, mine, others) {
				merged[i] = overlay(item, want[i], nil, mine.WithPrefix(step), others.WithPrefix(step))
			}
		case others.Members.Has(step) || !holds(mine, step):
			theirs[next] = append(theirs[next], item)
		case want == nil && holds(others, step):
			theirs[next] = append(theirs[next], overlay(item, nil, nil, mine.WithPrefix(step), others.WithPrefix(step)))
		}
	}
	for i, item := range merged {
		out = append(append(out, theirs[i]...), item)
	}
	return append(out, theirs[len(merged)]...)
}
