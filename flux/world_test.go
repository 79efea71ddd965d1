package flux

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
)

// world is one repository with its checkout, and its share of the cluster.
type world struct {
	*repository
	t       *testing.T
	dir     string
	sources sources
	chart   artifact // the newest
}

func newWorld(t *testing.T, id string) *world {
	w := &world{repository: newRepository(id), t: t, dir: t.TempDir(), sources: sources{id: id, charts: map[string][]artifact{}}}
	w.git("init", "--quiet", "--initial-branch=main")
	w.git("remote", "add", "origin", w.url()+"/platform.git")
	return w
}

func (w *world) git(args ...string) string {
	cmd := exec.CommandContext(w.t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = w.dir, environment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (w *world) edit(edits []edit) {
	for _, e := range edits {
		e.do(w.repository)
	}
}

// change makes some edits, and releases the chart anew if they touch it.
func (w *world) change(s story) {
	before := w.texts(chartDir)
	w.edit(s.changes)
	if maps.Equal(before, w.texts(chartDir)) {
		return
	}
	w.set(chartFile, "version", "2.0.0")
	w.chart = w.sources.publishChart(w.t, w.repository)
	for _, documents := range w.files {
		for _, d := range documents {
			if chart, _, _ := unstructured.NestedFieldNoCopy(d, "spec", "chart", "spec"); chart != nil && text(chart.(document), "chart") == "widgets" {
				maps.Copy(chart.(document), document{"chart": text(w.get(chartFile), "name"), "version": map[bool]string{false: "2.0.0", true: ">=1.0.0 <3"}[s.ranged]})
			}
		}
	}
}

// commit writes the repository into the checkout.
func (w *world) commit() {
	w.git("rm", "-r", "--quiet", "--ignore-unmatch", ".")
	for name, text := range w.committed() {
		check(w.t, os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o755))
		check(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o644))
	}
	w.git("add", ".")
	w.git("commit", "--quiet", "--allow-empty", "--message=Change")
}

func (w *world) push() (revision string) {
	return w.sources.publishCommit(w.t, w.git("rev-parse", "HEAD"), w.committed())
}

func (w *world) create(resource schema.GroupVersionResource, body document) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: body}
	created, err := client.Resource(resource).Namespace(obj.GetNamespace()).Apply(w.t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "by-hand"})
	check(w.t, err)
	return created
}

// bootstrap has Flux deploy the repository.
func (w *world) bootstrap() {
	w.chart = w.sources.publishChart(w.t, w.repository)
	w.sources.inGit = w.chart
	w.commit()
	w.create(namespaces, w.parse("{apiVersion: v1, kind: Namespace, metadata: {name: ID-flux}}").(document))
	w.create(gitRepositories, w.get("GitRepository/platform"))
	w.push()
	w.create(kustomizations, w.get("Kustomization/root"))
	w.await("deploy the repository", func(all units) bool {
		return len(all) == w.count("Kustomization")+w.count("HelmRelease") && !slices.ContainsFunc(slices.Collect(maps.Values(all)), func(u unit) bool {
			return all.busy(u) || u.failing() != (u.GetName() == oldTrouble)
		})
	})
}

func (w *world) count(kind string) (n int) {
	for _, documents := range w.files {
		for _, d := range documents {
			if d["kind"] == kind {
				n++
			}
		}
	}
	return n
}

// merge publishes the last commit, and returns once another reconciliation changes nothing.
func (w *world) merge(vanishing func() bool) units {
	revision := w.push()
	const mostRounds = 12
	var last map[string]string
	asked := map[types.UID]bool{}
	for round := range mostRounds {
		all := w.await("reconcile", func(all units) bool {
			for _, u := range all {
				handled := !asked[u.GetUID()] || u.status.LastHandledReconcileAt == revision+strconv.Itoa(round)
				if round == 0 { // the new revision sets it off
					handled = u.resource == helmReleases || u.status.LastAttemptedRevision == revision || u.failing()
				}
				if all.busy(u) || !handled && !u.spec.Suspend {
					return false
				}
			}
			return !vanishing()
		})
		states := map[string]string{}
		for name, u := range all {
			states[name] = u.state()
		}
		if maps.Equal(states, last) {
			return all
		}
		last = states
		w.sources.inGit = w.chart // source-controller may also be quicker, and offer it before the HelmRelease has changed
		clear(asked)
		for _, u := range all {
			if u.resource == kustomizations && !u.failing() && u.Object["spec"].(document)["postBuild"] == nil {
				continue // only apps depends on what the others deploy
			}
			asked[u.GetUID()] = true
			patch(w.t, u.resource, u.Unstructured, document{"metadata": document{"annotations": document{"reconcile.fluxcd.io/requestedAt": revision + strconv.Itoa(round+1)}}})
		}
	}
	w.t.Fatalf("Flux does not come to rest: %s", unitsOf(w.id))
	return nil
}

// await serves charts until a condition holds. It polls only what is watched.
func (w *world) await(what string, done func(units) bool) (all units) {
	err := wait.PollUntilContextTimeout(w.t.Context(), 250*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		current := w.sources.serveCharts(w.t)
		all = unitsOf(w.id)
		return current && done(all), nil
	})
	if err != nil {
		w.t.Fatalf("Flux does not %s: %s", what, all)
	}
	return all
}

func (all units) String() (lines string) {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		ready := all[name].ready()
		lines += fmt.Sprintf("\n%s: %s %s: %.300s", name, ready.Status, ready.Reason, ready.Message)
	}
	return lines
}

// clear takes away what would slow later changes down. The namespaces stay, since deleting one costs more than it saves.
func (w *world) clear() {
	remove := func(resource schema.GroupVersionResource, namespace, name string) {
		if err := client.Resource(resource).Namespace(namespace).Delete(w.t.Context(), name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			check(w.t, err)
		}
	}
	for _, u := range unitsOf(w.id) {
		patch(w.t, u.resource, u.Unstructured, document{"spec": document{"suspend": true}}) // Flux then leaves its objects alone
		remove(u.resource, u.GetNamespace(), u.GetName())
	}
	for _, chart := range cached(helmCharts, w.id) {
		remove(helmCharts, chart.GetNamespace(), chart.GetName())
	}
	for _, plural := range []string{"widgets", "gadgets", "gizmos"} {
		remove(definitions, "", plural+"."+w.id+".example.com")
	}
	for _, namespace := range []string{"-op", "-spare"} {
		check(w.t, client.Resource(secrets).Namespace(w.id+namespace).DeleteCollection(w.t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}
