package e2e_test

import (
	"context"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// A failure after the commit point is not undone, so the release has neither program's state.
func TestRevertAfterAFailedUpdate(t *testing.T) {
	s := installed(t, "partial")
	s.write("refuse.yaml", s.expand(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}]
  validations: [{expression: "!has(object.metadata.labels) || object.metadata.labels.?status.orValue('') != 'deployed'", message: not today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}
`))
	s.write("probe.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: probe, labels: {status: deployed}}}")
	refused := func() bool { return s.command("kubectl create -n NAME --dry-run=server -f probe.yaml").Run() != nil }
	s.run("kubectl create -f refuse.yaml")
	s.until(refused)

	s.change("values: {}", "values: {greeting: next}")
	s.fails("pulumi up --yes --skip-preview", "not today")
	s.greets("next")
	if status := s.release().Status; status != "pending-upgrade" {
		t.Errorf("the stack has the status %q", status)
	}
	s.run("kubectl delete -f refuse.yaml")
	s.until(func() bool { return !refused() })

	s.change("values: {greeting: next}", "values: {}")
	s.fails("pulumi preview --expect-no-changes")
	s.up()
	s.greets("hello")
	s.settled()
	s.kept()
}

func TestEarlierResourceWidensACRD(t *testing.T) {
	t.Parallel()
	s := newStack(t, "widens")
	s.write("widget.yaml", s.expand(widget))
	s.program(widgets + `
  objects:
    type: refit:index:Release
    properties: {source: ./widget.yaml, namespace: NAME}
    options:
      dependsOn:
        - ${operator}
`)
	s.run("pulumi up --yes --skip-preview")

	s.change("values: {}", "values: {shapes: [round]}")
	s.edit("widget.yaml", "size: 3", "size: 3, shape: round")
	s.up()
	s.prints("kubectl get -f widget.yaml -o jsonpath={.spec.shape}", "round")

	// Where the operator changes and its CRD does not, the refusal stands.
	s.change("[round]", "[round], greeting: again")
	s.edit("widget.yaml", "round", "square")
	s.fails("pulumi preview", "Unsupported value")
	s.change("[round]", "[round, square]")
	s.up("unless an earlier resource")
	s.prints("kubectl get -f widget.yaml -o jsonpath={.spec.shape}", "square")
}

// until waits for what the API server does in its own time.
func (s *stack) until(done func() bool) {
	s.t.Helper()
	s.must(wait.PollUntilContextTimeout(s.t.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) { return done(), nil }))
}
