package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// TestPurgeThenRestore purges a random family of objects, and wants a restore to give it back, but for UIDs.
func TestPurgeThenRestore(t *testing.T) {
	const scenario = `edit crd.yaml widgets-crd.yaml '          properties:\n' '          x-kubernetes-preserve-unknown-fields: true\n          properties:\n'
edit widgets-crd.yaml gadgets-crd.yaml widgets gadgets Widget Gadget Namespaced Cluster 'storage: true\n' 'storage: true\n      subresources: {status: {}}\n'
chart op crds/widgets-crd.yaml gadgets-crd.yaml
refit apply op ./op
family %d
refit uninstall op --purge --yes --backup saved.tar.gz
family collected
refit restore saved.tar.gz
family is-back
unchanged restore saved.tar.gz
`
	seeds := 2
	if os.Getenv("REFIT_FAULTS") == "all" {
		seeds = 20
	}
	all := map[string]string{}
	for seed := range seeds {
		all[fmt.Sprint("family-", seed)] = fmt.Sprintf(scenario, seed)
	}
	runScripts(t, scripts(t, all), startCluster(t))
}

// family is some custom resources and what they own.
type family struct {
	ts      *testscript.TestScript
	random  *rand.Rand
	members []*unstructured.Unstructured
	before  string
}

// family SEED makes one. Then "collected" does the garbage collector's work, which
// may take it half a minute for a new kind, and "is-back" compares it with what it was.
func familyCommand(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	switch args[0] {
	case "collected":
		w.family.collect()
	case "is-back":
		if now := w.family.describe(); now != w.family.before {
			ts.Fatalf("%s", udiff.Unified("before", "now", w.family.before, now))
		}
	default:
		w.family = &family{ts: ts, random: rand.New(rand.NewPCG(uint64(number(ts, args[0])), 2))}
		w.family.grow()
		w.family.before = w.family.describe()
	}
}

func (f *family) api(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	return dynamic.NewForConfigOrDie(worldOf(f.ts).cluster.Config).Resource(resource).Namespace(obj.GetNamespace())
}

func (f *family) text() string {
	texts := []string{"", "plain", "yes", "0123", "a\u0085b\u007f", "two\nlines\n", " <&> ", "null", "é😀"}
	return texts[f.random.IntN(len(texts))]
}

// newObject returns one of a kind, with random contents.
func (f *family) newObject(kind string) *unstructured.Unstructured {
	ns := worldOf(f.ts).ns
	body := map[string]string{
		"Widget":                `{apiVersion: NS.test/v1, metadata: {namespace: NS}, spec: {size: 3, colour: TEXT}, status: {phase: TEXT}}`,
		"Gadget":                `{apiVersion: NS.test/v1, spec: {colour: TEXT}, status: {phase: TEXT}}`,
		"Secret":                `{apiVersion: v1, metadata: {namespace: NS}, stringData: {key: TEXT}}`,
		"ConfigMap":             `{apiVersion: v1, metadata: {namespace: NS}, data: {key: TEXT}}`,
		"PersistentVolumeClaim": `{apiVersion: v1, metadata: {namespace: NS}, spec: {accessModes: [ReadWriteOnce], volumeName: none, resources: {requests: {storage: 1Gi}}}}`,
		"PersistentVolume":      `{apiVersion: v1, spec: {accessModes: [ReadWriteOnce], storageClassName: none, capacity: {storage: 1Gi}, hostPath: {path: /none}}}`,
	}[kind]
	obj := &unstructured.Unstructured{}
	f.ts.Check(yaml.Unmarshal([]byte(strings.NewReplacer("NS", ns, "TEXT", fmt.Sprintf("%+q", f.text())).Replace(body)), &obj.Object))
	obj.SetKind(kind)
	obj.SetName(fmt.Sprint(ns, "-", len(f.members)))
	if f.random.IntN(2) == 0 {
		obj.SetLabels(map[string]string{"tier": "db"})
		obj.SetAnnotations(map[string]string{"example.com/external-name": f.text()})
	}
	return obj
}

func (f *family) grow() {
	ctx := context.Background()
	kinds := []string{"Gadget", "Widget", "Secret", "PersistentVolumeClaim", "ConfigMap", "PersistentVolume"}
	for i := range 16 {
		obj := f.newObject(kinds[i%len(kinds)])
		if i >= len(kinds) {
			obj = f.newObject(kinds[f.random.IntN(len(kinds))])
		}
		if !model.Custom(model.IDOf(obj)) || f.random.IntN(2) == 0 {
			f.giveOwners(obj)
		}
		made, err := f.api(obj).Create(ctx, obj, metav1.CreateOptions{})
		f.ts.Check(err)
		if obj.GetKind() == "Gadget" {
			made.Object["status"] = obj.Object["status"]
			made, err = f.api(obj).UpdateStatus(ctx, made, metav1.UpdateOptions{})
			f.ts.Check(err)
		}
		f.members = append(f.members, made)
	}
	// The first Widget is owned by later objects, which may close a cycle.
	first := f.members[1]
	first.SetOwnerReferences(nil)
	f.giveOwners(first)
	_, err := f.api(first).Update(ctx, first, metav1.UpdateOptions{})
	f.ts.Check(err)
}

// giveOwners picks one or two among the members that can own an object, if there are any.
func (f *family) giveOwners(obj *unstructured.Unstructured) {
	var refs []metav1.OwnerReference
	count := 1 + f.random.IntN(2)
	for _, i := range f.random.Perm(len(f.members)) {
		owner := f.members[i]
		if len(refs) == count || owner == obj || model.HoldsData(model.IDOf(owner)) || obj.GetNamespace() == "" && owner.GetNamespace() != "" {
			continue
		}
		ref := metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}
		if len(refs) == 0 && f.random.IntN(2) == 0 {
			ref = *metav1.NewControllerRef(owner, owner.GroupVersionKind())
		}
		refs = append(refs, ref)
	}
	obj.SetOwnerReferences(refs)
}

func (f *family) collect() {
	for _, obj := range f.members {
		if model.Is(model.IDOf(obj), model.Secret, model.ConfigMap) {
			_ = f.api(obj).Delete(context.Background(), obj.GetName(), metav1.DeleteOptions{}) // the collector may have been first
		}
	}
}

// describe has the members' names in place of their UIDs, but for what holds data, which must be the same object.
func (f *family) describe() string {
	var docs []string
	var names []string
	for _, member := range f.members {
		obj, err := f.api(member).Get(context.Background(), member.GetName(), metav1.GetOptions{})
		f.ts.Check(err)
		if model.HoldsData(model.IDOf(obj)) {
			delete(obj.Object, "status") // its controller's
		} else {
			names = append(names, string(obj.GetUID()), "UID of "+obj.GetName())
		}
		for _, field := range []string{"resourceVersion", "creationTimestamp", "generation", "managedFields"} {
			unstructured.RemoveNestedField(obj.Object, "metadata", field)
		}
		obj.SetOwnerReferences(slices.SortedFunc(slices.Values(obj.GetOwnerReferences()), func(a, b metav1.OwnerReference) int { return strings.Compare(a.Name, b.Name) }))
		doc, _ := json.MarshalIndent(obj.Object, "", "  ") // it came from JSON
		docs = append(docs, string(doc))
	}
	return strings.NewReplacer(names...).Replace(strings.Join(docs, "\n---\n"))
}
