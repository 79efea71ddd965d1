package manifest

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

var samples = []string{
	plain + "---\n# a comment\n---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: b\n  labels: &l {a: b}\n  annotations: {<<: *l, c: d}\n...\n",
	"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  metadata: {name: s, uid: x}\n  data: {k: YQ==}\n  status: {}\n",
	`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}, "x": [1.5, null, "\ud83d\ude00"]}` + "\n{}",
	"%YAML 1.1\n---\napiVersion: v1\nkind: PersistentVolume\nmetadata:\n  name: a\n  annotations:\n    x: >+\n      text\n\nspec: |\n  last  \n",
}

// Whatever is accepted comes back the same from a release record, and whatever
// is refused is refused with its file.
func FuzzManifests(f *testing.F) {
	seeded.Fuzz(f, samples...)
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := read(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.yaml") {
				t.Fatalf("no file in %q", err)
			}
			return
		}
		for i := range objects {
			objects[i] = Protect(objects[i])
		}
		stored, err := Parser{}.Stored(Join(objects))
		if err != nil || !slices.EqualFunc(stored, objects, func(a, b model.Object) bool { return sameJSON(t, a.Body.Object, b.Body.Object) }) {
			t.Fatalf("%v is stored as %q and read as %v (%v)", objects, Join(objects), stored, err)
		}
	})
}

func sameJSON(t *testing.T, a, b any) bool {
	x, errA := json.Marshal(a)
	y, errB := json.Marshal(b)
	if errA != nil || errB != nil {
		t.Fatal(errA, errB)
	}
	return reflect.DeepEqual(x, y)
}

// Values reach an export through Marshal.
func FuzzValues(f *testing.F) {
	seeded.Fuzz(f, samples...)
	f.Fuzz(func(t *testing.T, text string) {
		values, again := map[string]any{}, map[string]any{}
		if _, err := Values(values, "f.yaml", text); err != nil && !strings.HasPrefix(err.Error(), "f.yaml") {
			t.Fatalf("no file in %q", err)
		}
		if repeats, err := Values(again, "again", Marshal(values)); err != nil || repeats != nil || !sameJSON(t, again, values) {
			t.Fatalf("%v is written as %q and read as %v (%v)", values, Marshal(values), again, err)
		}
	})
}
