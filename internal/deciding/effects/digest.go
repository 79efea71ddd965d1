package effects

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/diff"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Digest stands for what a change writes, or is empty if it applies no object.
// No guess at a Secret's value can be tried against it.
func Digest(c plan.Change, secrets *redact.Secrets) string {
	if c.Wanted == nil {
		return ""
	}
	text, _ := json.Marshal(digestible(c, secrets)) // it came from YAML
	return fmt.Sprintf("sha256:%x", sha256.Sum256(append(text, secrets.Text(specOf(c))...)))
}

func digestible(c plan.Change, secrets *redact.Secrets) map[string]any {
	_, shown := secrets.Change(nil, diff.Content(c.Wanted))
	hideChecksums(shown, false)
	return shown
}

// specOf returns a CRD's spec, which diff.Content leaves out, and nothing for any other object.
func specOf(c plan.Change) string {
	if !model.Is(c.Object, model.CRD) {
		return ""
	}
	spec, _ := json.Marshal(c.Wanted.Object["spec"]) // it came from YAML
	return string(spec)
}

var (
	checksumKey = regexp.MustCompile(`(?i)checksum|hash|sha(1|256|512)|md5`)
	// longChecksum is one under any name, and anyChecksum one that may be cut short, in base64 or part of a text.
	longChecksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)
	anyChecksum  = regexp.MustCompile(`^[0-9a-fA-F]+$|[0-9a-fA-F]{8}|[A-Za-z0-9+/]{20}`)
)

// isChecksum goes by the value too, since upstream-hash-by: $host is a setting that a review must cover.
func isChecksum(name, value string) bool {
	return longChecksum.MatchString(value) || checksumKey.MatchString(name) && anyChecksum.MatchString(value)
}

// hideChecksums hides the labels, annotations and variables with which charts restart pods for a new
// Secret. A hash of a password would let guesses be tried. A Git commit looks the same, so Hidden returns them all.
func hideChecksums(node any, marks bool) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			hideChecksums(item, false)
		}
	case map[string]any:
		if isChecksum(model.Text(node, "name"), model.Text(node, "value")) {
			node["value"] = redact.Hidden
		}
		for key, value := range node {
			if text, ok := value.(string); ok && marks && isChecksum(key, text) {
				node[key] = redact.Hidden
			}
			hideChecksums(value, key == "annotations" || key == "labels")
		}
	}
}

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
	fields := differing(nil, digestible(c, secrets), diff.Content(c.Wanted))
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
