package e2e_test

import "testing"

func TestBlockedPreview(t *testing.T) {
	s := installed(t, "blocked")
	s.change("values: {}", "values: {colour: false}")
	s.fails("pulumi preview", "blocked: nothing was changed", "field-in-use", "spec.colour", "default/banner", `allow: ["field-in-use`)
	s.fails("pulumi up --yes --skip-preview", "field-in-use")
	s.prints("kubectl get -f kept.yaml -o jsonpath={.spec.colour}", "red")
	s.prints("kubectl get secrets -n NAME -l owner=helm -o jsonpath={.items[*].metadata.labels.version}", "1")

	s.change("createNamespace: true", "allow: [field-in-use]")
	s.run("pulumi preview", "warning: field-in-use")
	s.up("Backup: ")
	s.kept()
}

func TestBadInputs(t *testing.T) {
	t.Parallel()
	s := newStack(t, "bad")
	s.program(widgets)
	s.change("values: {}", "name: Not_A_Name\n      timeout: soon")
	s.fails("pulumi preview", "lower-case letters", "positive duration")

	s.program(widgets)
	s.change("./widgets", "./absent")
	s.fails("pulumi preview", "source ./absent not found")

	s.program(widgets + "  twin:\n    type: refit:index:Release\n    properties: {source: ./widgets, name: operator, namespace: NAME}\n")
	s.fails("pulumi preview", "names the same release")
}

func TestUnknownInputsSkipTheChecks(t *testing.T) {
	t.Parallel()
	s := newStack(t, "unknown")
	// Neither of the last two could be planned: there is no such source or context.
	s.program(widgets + `
  later:
    type: refit:index:Release
    properties:
      source: ./absent
      values: {status: "${operator.status}"}
  cluster:
    type: pulumi:providers:refit
    properties:
      context: ${operator.status}
  elsewhere:
    type: refit:index:Release
    properties: {source: ./absent}
    options:
      provider: ${cluster}
`)
	s.run("pulumi preview", "not known yet", "elsewhere create")
}

func TestEarlierResourcesProvideNamespaceAndCRDs(t *testing.T) {
	t.Parallel()
	s := newStack(t, "earlier")
	s.write("widget.yaml", s.expand(widget))
	const objects = `
  objects:
    type: refit:index:Release
    properties: {source: ./widget.yaml, namespace: NAME}
`
	s.program("resources:" + objects)
	s.fails("pulumi preview", "api-version", "warning: namespace-missing")

	s.program(widgets + objects + "    options:\n      dependsOn:\n        - ${operator}\n")
	s.up("warning: api-version", "warning: namespace-missing")
	s.prints("kubectl get -f widget.yaml -o jsonpath={.spec.colour}", "red")
}

func TestMissingNamespaceBlocksTheUpdate(t *testing.T) {
	t.Parallel()
	s := newStack(t, "nowhere")
	s.program(widgets)
	s.change("createNamespace: true", "")
	s.fails("pulumi up --yes", "blocked: nothing was changed", "set createNamespace: true")
	s.fails("kubectl get crd widgets.NAME.example.com", "NotFound")
}
