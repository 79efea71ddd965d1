package e2e_test

import (
	"reflect"
	"testing"
)

func TestUpDestroyUp(t *testing.T) {
	t.Parallel()
	s := newStack(t, "cycle")
	s.program(widgets + "outputs:\n  status: ${operator.status}\n")
	s.run("pulumi preview", "Plan to install NAME/operator")
	s.fails("kubectl get namespace NAME", "NotFound")

	s.up()
	want := outputs{
		Name: "operator", Namespace: "cycle", Revision: 1, Status: "deployed", ChartVersion: "1.0.0", AppVersion: "2.0",
		CRDs: []string{"widgets.cycle.example.com"}, Drift: []string{},
	}
	if got := s.release(); !reflect.DeepEqual(got, want) {
		t.Fatalf("the outputs are %+v, want %+v", got, want)
	}
	s.prints("pulumi stack output status", "deployed")
	s.addWidget()
	s.settled()

	s.run("pulumi destroy --yes")
	s.holds("NAME", "")
	s.kept()

	s.up()
	s.holds("NAME", "operator")
	s.kept()
	s.settled()
}

func TestNamespaceChange(t *testing.T) {
	s := installed(t, "move")
	s.change("namespace: NAME", "namespace: NAME-new")
	s.lacks(s.up("Plan to move NAME-new/operator", "1 updated"), "replace")
	s.holds("NAME", "")
	s.holds("NAME-new", "operator")
	s.kept()
	s.settled()

	// The resource's ID still names the old namespace.
	s.run("pulumi refresh --yes --expect-no-changes")
	s.run("pulumi destroy --yes")
	s.holds("NAME-new", "")
	s.kept()
}

func TestRenameRelease(t *testing.T) {
	s := installed(t, "rename")
	s.change("values: {}", "name: renamed")
	s.lacks(s.up("1 updated"), "replace")
	s.holds("NAME", "renamed")
	s.kept()
	s.settled()
}

func TestRenameResource(t *testing.T) {
	s := installed(t, "urn")
	const deployment = "kubectl get deployment operator -n NAME -o jsonpath={.metadata.uid}"
	uid := s.run(deployment)

	// The release's name would follow the resource's, and two would hold one CRD.
	s.change("  operator:", "  second:")
	s.fails("pulumi preview", "crd-shared", "release NAME/operator", "set `from`")

	s.change("values: {}", "name: operator")
	s.up("1 created", "1 deleted", "stays installed")
	s.prints(deployment, uid)
	s.settled()

	s.run("pulumi up --yes --replace urn:pulumi:test::NAME::refit:index:Release::second", "1 replaced")
	s.prints(deployment, uid)

	s.change("  second:", "  third:")
	s.change("name: operator", "from: operator")
	s.up("1 created", "1 deleted")
	s.holds("NAME", "third")
	s.kept()
	s.settled()
}

func TestRenameResourceWithAlias(t *testing.T) {
	s := installed(t, "alias")
	s.program(widgets + "    options:\n      aliases: [\"urn:pulumi:test::NAME::refit:index:Release::operator\"]\n")
	s.change("  operator:", "  second:")
	s.up("Plan to move NAME/second", "1 updated")
	s.holds("NAME", "second")
	s.kept()
	s.settled()
}

func TestUpgradeWithChangedSelector(t *testing.T) {
	s := installed(t, "selector")
	s.change("values: {}", "values: {selector: second}")
	s.up("immutable-field", "replace Deployment NAME/operator", "1 updated")
	s.prints("kubectl get deployment operator -n NAME -o jsonpath={.spec.selector.matchLabels.generation},{.status.readyReplicas}", "second,1")
	s.kept()
	s.settled()
}

func TestValuesAndLocalSourceAreFollowed(t *testing.T) {
	s := installed(t, "follow")
	s.change("values: {}", "values: {greeting: howdy}")
	s.up()
	s.greets("howdy")

	s.change("values: {greeting: howdy}", "")
	s.up()
	s.greets("hello")

	s.edit("widgets/values.yaml", "greeting: hello", "greeting: edited")
	s.up("1 updated")
	s.greets("edited")
	s.settled()
}
