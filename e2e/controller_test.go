package e2e

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// controller DEPLOYMENT stands for an operator. For as long as that Deployment
// exists it finishes deleted Widgets: it notes each in the ConfigMap "finished",
// and removes its finalizer.
func startController(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	widgets := w.widgets("v1")
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			list, err := widgets.List(ctx, metav1.ListOptions{})
			if _, absent := w.client.AppsV1().Deployments(w.ns).Get(ctx, args[0], metav1.GetOptions{}); err != nil || absent != nil {
				continue
			}
			for _, widget := range list.Items {
				if widget.GetDeletionTimestamp() == nil {
					continue
				}
				note := []byte(`{"data":{"` + widget.GetName() + `":"done"}}`)
				if _, err := w.client.CoreV1().ConfigMaps(w.ns).Patch(ctx, "finished", types.MergePatchType, note, metav1.PatchOptions{}); err == nil {
					_, _ = widgets.Patch(ctx, widget.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
				}
			}
		}
	}()
}

// new-cluster points the rest of the scenario at another, empty cluster.
func newCluster(ts *testscript.TestScript, _ bool, _ []string) {
	fresh, err := sandbox.Start(context.Background(), sandbox.Options{})
	ts.Check(err)
	ts.Defer(func() { _ = fresh.Stop() })
	w := worldOf(ts)
	w.cluster, w.client = fresh, kubernetes.NewForConfigOrDie(fresh.Config)
	w.proxy, err = newProxy(fresh.Config)
	ts.Check(err)
	ts.Defer(w.proxy.Close)
	ts.Check(w.writeKubeconfigs(ts.Getenv("KUBECONFIG"), ts.Getenv("PROXIED")))
}

// run-fix PATTERN [OLD NEW]... runs the command that the last output gives in the first fix
// after a match: from the word refit or kubectl to the end of the line.
func runFix(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(`(?s)` + args[0] + `.*?Fix: [^\n]*?((?:refit|kubectl) [^\n]*)`).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("there is no such fix")
	}
	command := strings.NewReplacer(args[1:]...).Replace(match[1])
	if err := ts.Exec("sh", "-c", command); err != nil {
		ts.Fatalf("%s: %v", command, err)
	}
}
