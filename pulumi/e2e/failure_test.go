package e2e_test

import (
	"os"
	"strings"
	"testing"
)

const stuck = "values: {image: example.com/never-starts}"

func TestCancelUndoesTheRun(t *testing.T) {
	s := installed(t, "cancel")
	const image = "{.spec.template.spec.containers[0].image}"
	s.change("values: {}", stuck)
	up := s.command("pulumi up --yes --skip-preview")
	var out strings.Builder
	up.Stdout, up.Stderr = &out, &out
	s.must(up.Start())
	s.run("kubectl wait deployment/operator -n NAME --timeout=4m --for=jsonpath=" + image + "=example.com/never-starts")
	s.must(up.Process.Signal(os.Interrupt))
	if up.Wait() == nil {
		t.Fatalf("the update succeeded:\n%s", &out)
	}
	s.has(out.String(), "was undone", "cancelled by Pulumi")
	s.prints("kubectl get deployment operator -n NAME -o jsonpath="+image, "example.com/widgets")
	s.run("helm status operator -n NAME", "STATUS: deployed")
	s.lacks(s.run("pulumi stack export"), "pending_operations")

	s.change(stuck, "values: {greeting: again}")
	s.up()
	s.greets("again")
	s.kept()
}

func TestFailedInstallAndMoveCanBeRetried(t *testing.T) {
	t.Parallel()
	s := newStack(t, "retry")
	s.program(widgets)
	s.change("values: {}", stuck+"\n      timeout: 5s")
	s.fails("pulumi up --yes --skip-preview", "the install failed and was undone")
	s.program(widgets)
	s.up()
	s.holds("NAME", "operator")
	s.addWidget()

	s.change("values: {}", "name: moved\n      "+stuck+"\n      timeout: 5s")
	s.fails("pulumi up --yes --skip-preview", "the move failed and was undone")
	s.prints("kubectl get deployments -n NAME -o jsonpath={.items[*].metadata.name}", "operator")
	s.change(stuck+"\n      timeout: 5s", "")
	s.up()
	s.holds("NAME", "moved")
	s.kept()
	s.settled()
}

func TestResourcesAreReportedOrAwaited(t *testing.T) {
	t.Parallel()
	s := newStack(t, "resources")
	s.write("public.yaml", "{apiVersion: v1, kind: Service, metadata: {name: public}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
	s.program(widgets)
	s.change("./widgets", "./public.yaml")
	s.change("values: {}", "waitForResources: true\n      timeout: 3s")
	s.fails("pulumi up --yes --skip-preview", "the install failed and was undone", "its load balancer has no address yet")
	s.change("waitForResources: true", "waitForResources: false")
	s.run("pulumi up --yes --skip-preview", "not-ready Service", "set waitForResources: true")
}
