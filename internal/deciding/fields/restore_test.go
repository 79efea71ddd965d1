package fields

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// state is a Deployment with the fields of two managers.
func state(t *testing.T, spec, helms, others string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	err := yaml.Unmarshal([]byte(`{apiVersion: apps/v1, kind: Deployment, spec: {`+spec+`}, metadata: {name: a, managedFields: [
		{manager: helm, operation: Apply, fieldsV1: {"f:spec": {`+helms+`}}}, {manager: other, operation: Update, fieldsV1: {"f:spec": {`+others+`}}}]}}`), obj)
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestRestoring(t *testing.T) {
	const a, b, first, second = `"f:a": {}`, `"f:b": {}`, `'k:{"name":"x"}': {".": {}, "f:name": {}}`, `'k:{"name":"y"}': {".": {}, "f:name": {}}`
	for name, c := range map[string]struct {
		before, now *unstructured.Unstructured
		want        string
		rewritten   bool
	}{
		"the run changed one and added one": {state(t, "a: 1", a, ""), state(t, "a: 2, b: 2", a+","+b, ""), `{"a":1}`, true},
		"the run took another's":            {state(t, "a: 1", "", a), state(t, "a: 2", a, ""), `{"a":1}`, true},
		"another has set one since":         {state(t, "a: 1, b: 1", a+","+b, ""), state(t, "a: 2, b: 3", a, b), `{"a":1,"b":3}`, true},
		"only another wrote":                {state(t, "a: 1", a, ""), state(t, "a: 3", "", a), `{"a":3}`, false},
		"another added an item": {
			state(t, "l: [{name: x}]", `"f:l": {`+first+`}`, ""), state(t, `l: [{name: x}, {name: "y"}]`, `"f:l": {`+first+`}`, `"f:l": {`+second+`}`),
			`{"l":[{"name":"x"},{"name":"y"}]}`, false,
		},
	} {
		if got, _ := json.Marshal(Restoring(c.before, c.now).Object["spec"]); string(got) != c.want || Rewritten(c.before, c.now) != c.rewritten {
			t.Errorf("%s: got %s, rewritten %v", name, got, Rewritten(c.before, c.now))
		}
	}
}

func TestReturnedFieldsOutlastTheNextApply(t *testing.T) {
	before, restored := state(t, "a: 1, b: 1, c: 1", `"f:a": {}`, `"f:b": {}`), state(t, "a: 1, b: 1, c: 1", `"f:a": {}, "f:b": {}, "f:c": {}`, "")
	restored.SetManagedFields(Returned(before, restored))
	write := model.Write{ID: model.IDOf(restored), Live: restored, Object: state(t, "", "", "")}
	if got, _ := json.Marshal(TakeOver(write).Overlay(write).Object["spec"]); string(got) != `{"b":1,"c":1}` {
		t.Errorf("an apply that names no field leaves %s", got)
	}
}

func TestRivals(t *testing.T) {
	pods := func(container, volume string) *unstructured.Unstructured {
		return state(t, `template: {spec: {containers: [{name: c, `+container+`}], volumes: [{name: v, `+volume+`}]}}`, "", "")
	}
	live := pods(`livenessProbe: {tcpSocket: {port: 1}, periodSeconds: 5}, env: [{name: E, value: a}]`, "emptyDir: {}")
	for want, source := range map[int]*unstructured.Unstructured{
		3: pods(`livenessProbe: {httpGet: {port: 1}}, env: [{name: E, valueFrom: {fieldRef: {}}}]`, "secret: {}"),
		0: pods(`livenessProbe: {timeoutSeconds: 1}, env: [{name: E, value: b}]`, "emptyDir: {}"),
	} {
		if got := rivals(model.Write{ID: model.IDOf(live), Live: live, Object: source}); got.Size() != want {
			t.Errorf("want %d rivals, got %s", want, got)
		}
	}
}

func TestRebase(t *testing.T) {
	for name, c := range map[string]struct{ before, after, now, want string }{
		"nothing since":                {"a: 1", "a: 2", "a: 2", `{"a":1}`},
		"changed, added and removed":   {"a: 1, b: 1, c: 1", "a: 2, b: 1, c: 1", "a: 2, b: 3, d: 4", `{"a":1,"b":3,"d":4}`},
		"a map emptied":                {"m: {a: 1, b: 1}", "m: {b: 1}", "", `{"m":{"a":1}}`},
		"an item's field":              {"l: [{name: x, a: 1, b: 1}]", "l: [{name: x, a: 2, b: 1}]", "l: [{name: x, a: 2, b: 3}]", `{"l":[{"a":1,"b":3,"name":"x"}]}`},
		"an item added, one removed":   {"l: [{name: x}, {name: w}]", "l: [{name: x}]", "l: [{name: z}]", `{"l":[{"name":"w"},{"name":"z"}]}`},
		"an item that the run added":   {"l: [{name: x}]", "l: [{name: x}, {name: z}]", "l: [{name: x}, {name: z, a: 1}]", `{"l":[{"name":"x"}]}`},
		"a list without names waits":   {"l: [1]", "l: [2]", "l: [3]", `{"l":[1]}`},
		"unless it is new, or is gone": {"k: [1]", "k: [1]", "l: [3]", `{"l":[3]}`},
	} {
		got, _ := json.Marshal(Rebase(state(t, c.before, "", ""), state(t, c.after, "", ""), state(t, c.now, "", "")).Object["spec"])
		if string(got) != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
