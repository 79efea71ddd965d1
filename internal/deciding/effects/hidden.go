package effects

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Field is a part of an object, with a value that must not be shown.
type Field struct {
	// Steps lead to it, by keys and indexes.
	Steps []any
	Value any
}

// Hidden returns the fields of what a change writes that its Digest leaves out.
func Hidden(c plan.Change, secrets *redact.Secrets) []Field {
	if c.Wanted == nil {
		return nil
	}
	fields := differing(nil, digestible(c, secrets), content(c.Object, c.Wanted))
	if spec := specOf(c); secrets.Text(spec) != spec {
		fields = append(fields, Field{[]any{"spec"}, spec})
	}
	return fields
}

// differing takes a map as a whole if one of its keys is hidden.
func differing(steps []any, shown, raw any) (fields []Field) {
	if reflect.DeepEqual(shown, raw) {
		return nil
	}
	switch raw := raw.(type) {
	case map[string]any:
		table, _ := shown.(map[string]any)
		if keys := slices.Sorted(maps.Keys(raw)); slices.Equal(keys, slices.Sorted(maps.Keys(table))) {
			for _, key := range keys {
				fields = append(fields, differing(append(slices.Clip(steps), key), table[key], raw[key])...)
			}
			return fields
		}
	case []any:
		if list, _ := shown.([]any); len(list) == len(raw) {
			for i := range raw {
				fields = append(fields, differing(append(slices.Clip(steps), i), list[i], raw[i])...)
			}
			return fields
		}
	}
	return []Field{{steps, raw}}
}

// Path reads "spec.containers[0].args[1]".
func (f Field) Path() string {
	var path strings.Builder
	for _, step := range f.Steps {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprintf(&path, ".%s", step)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// Random reports whether two renders of a source disagree on the field of an object.
func (f Field) Random(id model.ObjectID, first, second *model.Rendered) bool {
	return !reflect.DeepEqual(f.in(first, id), f.in(second, id))
}

// in returns the field of each object and hook of that identity.
func (f Field) in(r *model.Rendered, id model.ObjectID) (values []any) {
	objects := slices.Clip(r.Objects)
	for _, h := range r.Hooks {
		objects = append(objects, h.Object)
	}
	for _, o := range objects {
		if o.ID != id {
			continue
		}
		values = append(values, follow(o.Body.Object, f.Steps))
		if model.Is(id, model.Secret) && len(f.Steps) > 0 && f.Steps[0] == "data" { // a plan has moved stringData there
			values = append(values, follow(o.Body.Object["stringData"], f.Steps[1:]))
		}
	}
	return values
}

func follow(node any, steps []any) any {
	for _, step := range steps {
		table, _ := node.(map[string]any)
		list, _ := node.([]any)
		node = nil
		if key, ok := step.(string); ok {
			node = table[key]
		} else if index := step.(int); index < len(list) {
			node = list[index]
		}
	}
	return node
}

// KeyedDigest stands for some values. Only who has the key can try a guess against it.
func KeyedDigest(key string, values ...any) string {
	mac := hmac.New(sha256.New, []byte(key))
	_ = json.NewEncoder(mac).Encode(values) // values that do not encode fail when they are stored
	return fmt.Sprintf("hmac-sha256:%x", mac.Sum(nil))
}
