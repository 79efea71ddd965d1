package fields

import (
	"reflect"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

type entries = []metav1.ManagedFieldsEntry

func managed(manager, subresource, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: manager, Subresource: subresource, Operation: metav1.ManagedFieldsOperationUpdate,
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fields),
	}
}

func object(t *testing.T, text string, managers ...metav1.ManagedFieldsEntry) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	obj.SetManagedFields(managers)
	return obj
}

// owned returns the fields that a takeover gives to refit.
func owned(t Takeover) string { return setOf(t.Entries[len(t.Entries)-1]).String() }

func TestDefaultsThatTheSourceMakesInvalidAreTaken(t *testing.T) {
	const webhook = "{conversion: {strategy: Webhook, webhook: {}}}"
	for _, c := range []struct {
		kind               schema.GroupKind
		live, source, want string
	}{
		{model.Deployment, "{strategy: {rollingUpdate: {maxSurge: 1}}}", "{strategy: {type: Recreate}}", ".spec.strategy.rollingUpdate\n.spec.strategy.rollingUpdate.maxSurge"},
		{model.Deployment, "{strategy: {rollingUpdate: {maxSurge: 1}}}", "{strategy: {type: RollingUpdate}}", ""},
		{model.Deployment, "{strategy: {type: Recreate}}", "{strategy: {type: Recreate}}", ""},
		{model.StatefulSet, "{updateStrategy: {rollingUpdate: {}}}", "{updateStrategy: {type: OnDelete}}", ".spec.updateStrategy.rollingUpdate"},
		{model.CRD, webhook, "{}", ".spec.conversion.strategy\n.spec.conversion.webhook"},
		{model.CRD, webhook, "{conversion: {strategy: Webhook}}", ""},
		{model.CRD, "{preserveUnknownFields: true}", "{}", ".spec.preserveUnknownFields"},
	} {
		got := TakeOver(model.Write{ID: model.NewID(c.kind, "", "a"), Live: object(t, "spec: "+c.live), Object: object(t, "spec: "+c.source)})
		if taken := c.want != ""; owned(got) != c.want || got.Claims != taken || got.Needed != taken {
			t.Errorf("%+v: got %q in %+v", c, owned(got), got)
		}
	}
}

func TestWhatIsTakenFromAManager(t *testing.T) {
	const both = `{"f:spec":{"f:paused":{},"f:replicas":{}}}`
	for name, c := range map[string]struct {
		entry                  metav1.ManagedFieldsEntry
		source, previous, want string
	}{
		"the replacer keeps the replicas":    {managed(Replacer, "", both), "{}", "{}", ".spec.paused"},
		"unless the source sets them":        {managed(Replacer, "", both), "{replicas: 1}", "{}", ".spec.paused\n.spec.replicas"},
		"an installer's, once the release's": {managed("kubectl", "", both), "{}", "{paused: true}", ".spec.paused"},
		"nothing of the scale subresource":   {managed("kubectl", "scale", both), "{replicas: 1}", "{}", ""},
		"nothing of the status":              {managed(Manager, "status", both), "{replicas: 1}", "{}", ""},
	} {
		step := model.Write{Live: object(t, "spec: {paused: true, replicas: 3}", c.entry), Object: object(t, "spec: "+c.source), Previous: object(t, "spec: "+c.previous)}
		if got := owned(TakeOver(step)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAppliedLeavesOutWhatOthersSet(t *testing.T) {
	live := object(t, "spec: {installed: a, tended: b, defaulted: c, list: [mine, theirs]}",
		managed("kubectl-create", "", `{"f:spec":{"f:installed":{},"f:list":{"v:\"mine\"":{}}}}`),
		managed("controller", "", `{"f:spec":{"f:tended":{},"f:list":{"v:\"theirs\"":{}}}}`))
	if got := Applied(live); !Same(got, object(t, "spec: {installed: a, defaulted: c, list: [mine]}")) {
		t.Errorf("got %v", Content(got))
	}
}

func TestManagerAlone(t *testing.T) {
	helm := managed(Manager, "", "{}")
	for name, c := range map[string]struct {
		managers entries
		want     bool
	}{
		"no managers":            {nil, false},
		"Helm and a status":      {entries{helm, managed("controller", "status", "{}")}, true},
		"Helm and an autoscaler": {entries{helm, managed("controller", "scale", "{}")}, false},
	} {
		if got := Alone(object(t, "kind: A", c.managers...)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestReturnVersions(t *testing.T) {
	migrator, injector := managed(Migrator, "", `{"f:spec":{"f:versions":{}}}`), managed("injector", "", `{"f:spec":{"f:conversion":{}}}`)
	whole := managed(Manager, "", `{"f:spec":{"f:group":{},"f:versions":{}}}`)
	for name, c := range map[string]struct {
		before, want entries
		changed      bool
	}{
		"back to the installer": {entries{managed(Manager, "", `{"f:spec":{"f:group":{}}}`), injector, migrator}, entries{whole, injector}, true},
		"no migration":          {entries{whole}, entries{whole}, false},
		"nobody is left":        {entries{migrator}, entries{{}}, true},
	} {
		if got, changed := ReturnVersions(c.before); changed != c.changed || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, %v", name, got, changed)
		}
	}
}

func TestWithinAndSame(t *testing.T) {
	for _, c := range []struct {
		want, live   string
		within, same bool
	}{
		{"a: [{b: 1}]", "a: [{b: 1}]", true, true},
		{"a: 1", "{a: 1, status: {b: 2}, metadata: {uid: u, generation: 2}}", true, true},
		{"a: [{b: 1}]", "a: [{b: 1, c: 2}]", true, false},
		{"{a: null, b: {}, c: []}", "a: 1", true, false},
		{"a: [{b: 1}]", "a: [{b: 2}]", false, false},
		{"a: [1]", "a: [1, 2]", false, false},
		{"a: {}", "a: text", false, false},
	} {
		want, live := object(t, c.want), object(t, c.live)
		if within, same := Within(want.Object, live.Object), Same(want, live); within != c.within || same != c.same {
			t.Errorf("%+v: got %v and %v", c, within, same)
		}
	}
}
