package e2e_test

import (
	"strings"
	"testing"
)

// widgets is the program that most tests start from.
const widgets = `
resources:
  operator:
    type: refit:index:Release
    properties:
      source: ./widgets
      namespace: NAME
      createNamespace: true
      values: {}
`

const widget = `
apiVersion: NAME.example.com/v1
kind: Widget
metadata: {name: banner, namespace: default}
spec: {size: 3, colour: red}
`

// installed returns a stack that has run the widgets program, with a Widget that must last.
func installed(t *testing.T, name string) *stack {
	t.Helper()
	t.Parallel()
	s := newStack(t, name)
	s.program(widgets)
	s.run("pulumi up --yes --skip-preview")
	s.addWidget()
	return s
}

// addWidget makes a Widget, which the test's last step checks with kept.
func (s *stack) addWidget() {
	s.t.Helper()
	s.keep(s.expand(widget))
}

// keep creates objects and notes their UIDs.
func (s *stack) keep(manifest string) {
	s.t.Helper()
	s.write("kept.yaml", manifest)
	s.run("kubectl create --validate=false -f kept.yaml")
	s.write("kept.uids", s.uids())
}

func (s *stack) uids() string {
	s.t.Helper()
	return s.run("kubectl get -f kept.yaml --no-headers -o custom-columns=:.metadata.uid,:.metadata.deletionTimestamp")
}

// kept checks that the objects are the same ones, and not being deleted.
func (s *stack) kept() {
	s.t.Helper()
	if before, now := s.read("kept.uids"), s.uids(); now != before || strings.TrimSpace(now) == "" {
		s.t.Fatalf("the custom resources were\n%s\nand are now\n%s", before, now)
	}
}

// holds checks a namespace's Helm releases and Deployments, which the chart names alike.
func (s *stack) holds(namespace, name string) {
	s.t.Helper()
	s.prints("helm list --short -n "+namespace, name)
	s.prints("kubectl get deployments -o jsonpath={.items[*].metadata.name} -n "+namespace, name)
}

func (s *stack) greets(want string) {
	s.t.Helper()
	s.prints("kubectl get configmap operator -n NAME -o jsonpath={.data.greeting}", want)
}
