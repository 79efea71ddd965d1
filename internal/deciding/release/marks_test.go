package release

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var web = model.ReleaseID{Namespace: "shop", Name: "web"}

func withMetadata(t *testing.T, metadata string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("metadata: {"+metadata+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestMarks(t *testing.T) {
	const own, marks = "labels: {a: b}, annotations: {c: d}", "meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop"
	plain := withMetadata(t, own)
	marked := Mark(plain, web)
	for name, c := range map[string]struct {
		got      *unstructured.Unstructured
		metadata string
		release  model.ReleaseID
	}{
		"the argument": {plain, own, model.ReleaseID{}},
		"marked":       {marked, "labels: {a: b, app.kubernetes.io/managed-by: Helm}, annotations: {c: d, " + marks + "}", web},
		"unmarked":     {Unmark(marked), "labels: {a: b, app.kubernetes.io/managed-by: Helm}, annotations: {c: d}", model.ReleaseID{}},
		"the patch":    {&unstructured.Unstructured{Object: MarkPatch(web)}, "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {" + marks + "}", web},
	} {
		if !reflect.DeepEqual(c.got, withMetadata(t, c.metadata)) || Marked(c.got) != c.release {
			t.Errorf("%s: got %v, marked for %v", name, c.got, Marked(c.got))
		}
	}
	if got := Marked(withMetadata(t, "annotations: {meta.helm.sh/release-name: web}")); got != (model.ReleaseID{}) {
		t.Errorf("without a namespace: got %v", got)
	}
}

func TestOtherOwners(t *testing.T) {
	for metadata, want := range map[string]struct {
		owner string
		holds bool // the release may still delete it
	}{
		"": {"", true},
		"labels: {kustomize.toolkit.fluxcd.io/name: k, kustomize.toolkit.fluxcd.io/namespace: flux}": {"Flux Kustomization flux/k", false},
		"annotations: {argocd.argoproj.io/tracking-id: 'app:/Secret:shop/s'}":                        {"Argo CD Application app", false},
		"labels: {helm.toolkit.fluxcd.io/name: h}":                                                   {"Flux HelmRelease h", true},
		"labels: {argocd.argoproj.io/instance: app}":                                                 {"Argo CD Application app", true},
		"labels: {addonmanager.kubernetes.io/mode: Reconcile}":                                       {"the cluster's add-on manager", true},
		"labels: {operators.coreos.com/op.shop: ''}":                                                 {"OLM", true},
		"labels: {olm.managed: 'true'}":                                                              {"OLM", true},
		"ownerReferences: [{kind: Widget, name: w, controller: true}]":                               {"its controller, Widget w", true},
		"ownerReferences: [{kind: Widget, name: w}]":                                                 {"", true},
		"managedFields: [{manager: helm}, {manager: argocd-controller}]":                             {"Argo CD", true},
		"managedFields: [{manager: eks}]":                                                            {"the cluster's add-on manager", true},
		"labels: {app.kubernetes.io/instance: app}, managedFields: [{manager: argocd-controller}]":   {"Argo CD Application app", true},
	} {
		obj := Mark(withMetadata(t, metadata), web)
		if owner, holds := OtherOwner(obj), Holds(web, obj); owner != want.owner || holds != want.holds {
			t.Errorf("%s: got %q and %v, want %+v", metadata, owner, holds, want)
		}
		if Holds(model.ReleaseID{Namespace: "other", Name: "web"}, obj) {
			t.Errorf("%s: another release holds it", metadata)
		}
	}
}
