package crd

import (
	"reflect"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
)

// lostValues lists what before has and its pruned copy lacks. The old schema,
// which may be nil, supplies the defaults that do not count.
func lostValues(before, after map[string]any, old *schema.Structural) []string {
	var w lossWalk
	w.visit(before, after, old)
	return sortedSet(w.lost)
}

// lossWalk keeps its path in pieces, since most objects lose nothing.
type lossWalk struct {
	steps []string
	lost  []string
}

const indexStep = "[*]"

func (w *lossWalk) visit(before, after any, old *schema.Structural) {
	switch before := before.(type) {
	case map[string]any:
		kept, _ := after.(map[string]any)
		for name, value := range before {
			w.steps = append(w.steps, name)
			w.visitField(value, kept, old)
			w.steps = w.steps[:len(w.steps)-1]
		}
	case []any:
		kept, _ := after.([]any)
		if old != nil {
			old = old.Items
		}
		w.steps = append(w.steps, indexStep)
		for i := range min(len(before), len(kept)) {
			w.visit(before[i], kept[i], old)
		}
		w.steps = w.steps[:len(w.steps)-1]
	}
}

func (w *lossWalk) visitField(value any, kept map[string]any, parent *schema.Structural) {
	name := w.steps[len(w.steps)-1]
	after, ok := kept[name]
	switch {
	case ok && isContainer(value):
		w.visit(value, after, fieldSchema(parent, name))
	case ok, value == nil, isDefault(value, parent, name):
	case isEmpty(value) && w.inObjectMeta():
		// Metadata passes through a Go type, which omits what is empty.
	default:
		w.lost = append(w.lost, joinSteps(w.steps))
	}
}

func (w *lossWalk) inObjectMeta() bool {
	n := len(w.steps)
	return n >= 2 && w.steps[n-2] == "metadata" && fieldsOf(objectMetaType)[w.steps[n-1]] != nil
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func fieldSchema(parent *schema.Structural, name string) *schema.Structural {
	if parent == nil {
		return nil
	}
	if s, ok := parent.Properties[name]; ok {
		return &s
	}
	if parent.AdditionalProperties != nil {
		return parent.AdditionalProperties.Structural
	}
	return nil
}

// isDefault reports whether defaulting alone could have put the value there.
func isDefault(value any, parent *schema.Structural, name string) bool {
	if parent == nil {
		return false
	}
	s := parent.Properties[name]
	supplied := copyValue(s.Default.Object)
	defaulting.Default(supplied, &s)
	return reflect.DeepEqual(value, supplied)
}

// joinSteps makes a path of field names and bracketed indexes.
func joinSteps(steps []string) string {
	var path strings.Builder
	for i, step := range steps {
		if i > 0 && !strings.HasPrefix(step, "[") {
			path.WriteByte('.')
		}
		path.WriteString(step)
	}
	return path.String()
}
