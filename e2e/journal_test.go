package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// journal holds every state that some objects passed through. All kinds share
// one etcd, so resource versions put the states into their true order.
type journal struct {
	mu      sync.Mutex
	entries []entry
	// settled waits until the watches have delivered what the server has now.
	settled []func() bool
}

type entry struct {
	event watch.EventType // empty for what was there at the start
	obj   *unstructured.Unstructured
}

var journalled = map[string]string{
	"pods": "v1", "services": "v1", "configmaps": "v1", "secrets": "v1", "serviceaccounts": "v1", "jobs": "batch/v1", "deployments": "apps/v1",
	"clusterrolebindings": "rbac.authorization.k8s.io/v1", "validatingwebhookconfigurations": "admissionregistration.k8s.io/v1",
	"customresourcedefinitions": "apiextensions.k8s.io/v1",
}

// journal RESOURCE... starts a new journal of what has $NS in its name or namespace.
func startJournal(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	j := &journal{}
	w.journal = j
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	note := func(event watch.EventType, obj *unstructured.Unstructured) {
		j.mu.Lock()
		defer j.mu.Unlock()
		if strings.Contains(obj.GetNamespace()+"/"+obj.GetName(), w.ns) {
			j.entries = append(j.entries, entry{event, obj})
		}
	}
	for _, resource := range args {
		gv, err := schema.ParseGroupVersion(journalled[resource])
		ts.Check(err)
		api := dynamic.NewForConfigOrDie(w.cluster.Config).Resource(gv.WithResource(resource))
		list, err := api.List(ctx, metav1.ListOptions{})
		ts.Check(err)
		for _, obj := range list.Items {
			note("", &obj)
		}
		watcher, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
		ts.Check(err)
		go func() {
			for event := range watcher.ResultChan() {
				if obj, ok := event.Object.(*unstructured.Unstructured); ok {
					note(event.Type, obj)
				}
			}
		}()
		j.settled = append(j.settled, func() bool {
			now, err := api.List(ctx, metav1.ListOptions{})
			ts.Check(err)
			return j.reflects(now, w.ns)
		})
	}
}

// reflects reports whether the journal's last states of a kind are those of list.
func (j *journal) reflects(list *unstructured.UnstructuredList, ns string) bool {
	want, got := map[model.ObjectID]string{}, map[model.ObjectID]string{}
	for _, obj := range list.Items {
		if strings.Contains(obj.GetNamespace()+"/"+obj.GetName(), ns) {
			want[model.IDOf(&obj)] = obj.GetResourceVersion()
		}
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.entries {
		if e.obj.GetKind()+"List" == list.GetKind() {
			if got[model.IDOf(e.obj)] = e.obj.GetResourceVersion(); e.event == watch.Deleted {
				delete(got, model.IDOf(e.obj))
			}
		}
	}
	return maps.Equal(want, got)
}

// replay shows visit the objects after each change, in order.
func replay(ts *testscript.TestScript, visit func(last entry, state []*unstructured.Unstructured)) {
	j := worldOf(ts).journal
	for _, settled := range j.settled {
		for deadline := time.Now().Add(time.Minute); !settled(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				ts.Fatalf("the journal has lost its watch")
			}
		}
	}
	j.mu.Lock()
	entries := slices.Clone(j.entries)
	j.mu.Unlock()
	revision := func(e entry) int {
		n, _ := strconv.Atoi(e.obj.GetResourceVersion())
		return map[bool]int{true: n}[e.event != ""]
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(revision(a), revision(b)) })
	state := map[model.ObjectID]*unstructured.Unstructured{}
	changes := 0
	for _, e := range entries {
		if state[model.IDOf(e.obj)] = e.obj; e.event == watch.Deleted {
			delete(state, model.IDOf(e.obj))
		}
		if e.event != "" {
			changes++
			visit(e, slices.Collect(maps.Values(state)))
		}
	}
	if changes == 0 {
		ts.Fatalf("the journal holds no change")
	}
}

func podReady(obj *unstructured.Unstructured) bool {
	return obj.GetKind() == "Pod" && obj.GetDeletionTimestamp() == nil &&
		slices.ContainsFunc(model.Maps(obj.Object, "status", "conditions"), func(c map[string]any) bool { return c["type"] == "Ready" && c["status"] == "True" })
}

// always-served SERVICE [LEAST] wants the Service to have selected a Ready pod, or more, at every moment.
func alwaysServed(ts *testscript.TestScript, neg bool, args []string) {
	least, fewest := number(ts, append(args, "1")[1]), math.MaxInt
	replay(ts, func(_ entry, state []*unstructured.Unstructured) {
		selector := labels.Nothing()
		for _, obj := range state {
			if obj.GetKind() == "Service" && obj.GetName() == args[0] {
				selector = labels.SelectorFromSet(model.ServiceSelector(obj))
			}
		}
		fewest = min(fewest, len(slices.DeleteFunc(state, func(obj *unstructured.Unstructured) bool {
			return !podReady(obj) || !selector.Matches(labels.Set(obj.GetLabels()))
		})))
	})
	if (fewest >= least) == neg {
		ts.Fatalf("at its worst the Service selected %d Ready pods", fewest)
	}
}

// one-generation wants pods of two images never to have existed at once.
func oneGeneration(ts *testscript.TestScript, _ bool, _ []string) {
	replay(ts, func(last entry, state []*unstructured.Unstructured) {
		images := map[any]bool{}
		for _, obj := range state {
			if obj.GetKind() == "Pod" {
				images[model.Maps(obj.Object, "spec", "containers")[0]["image"]] = true
			}
		}
		if len(images) > 1 {
			ts.Fatalf("after %s of %s there were %v", last.event, last.obj.GetName(), images)
		}
	})
}

// events [hooks] prints the journal, a change a line with what tests look for.
// With hooks it prints only when hooks were created and deleted.
func printEvents(ts *testscript.TestScript, _ bool, args []string) {
	replay(ts, func(e entry, _ []*unstructured.Unstructured) {
		if len(args) > 0 && (e.obj.GetAnnotations()["helm.sh/hook"] == "" || e.event == watch.Modified) {
			return
		}
		var details []string
		for _, subject := range model.Maps(e.obj.Object, "subjects") {
			details = append(details, model.Text(subject, "namespace"))
		}
		for _, hook := range model.Maps(e.obj.Object, "webhooks") {
			details = append(details, model.Text(hook, "clientConfig", "service", "namespace"))
		}
		details = append(details, model.Text(e.obj.Object, "spec", "conversion", "webhook", "clientConfig", "service", "namespace"))
		if ready, _, _ := unstructured.NestedInt64(e.obj.Object, "status", "readyReplicas"); ready > 0 {
			details = append(details, fmt.Sprint("ready=", ready))
		}
		fmt.Fprintln(ts.Stdout(), strings.Join(strings.Fields(fmt.Sprint(e.event, " ", model.IDOf(e.obj), " ", strings.Join(details, " "))), " "))
	})
}
