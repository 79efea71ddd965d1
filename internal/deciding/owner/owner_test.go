package owner

import (
	"errors"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	ofWeb         = "annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}"
	ofOther       = "annotations: {meta.helm.sh/release-name: other, meta.helm.sh/release-namespace: shop}"
	kustomization = "labels: {kustomize.toolkit.fluxcd.io/name: k, kustomize.toolkit.fluxcd.io/namespace: flux}"
	helmRelease   = "labels: {helm.toolkit.fluxcd.io/name: h}"
	tracked       = "annotations: {argocd.argoproj.io/tracking-id: 'app:/Secret:shop/s'}"
	byArgo        = "managedFields: [{manager: helm}, {manager: argocd-controller}]"
	controlled    = "ownerReferences: [{kind: Widget, name: w, controller: true}]"
)

var other = model.ReleaseID{Namespace: "shop", Name: "other"}

func secret(t *testing.T, metadata string) *unstructured.Unstructured {
	t.Helper()
	obj := withMetadata(t, metadata)
	obj.SetGroupVersionKind(model.Secret.WithVersion("v1"))
	obj.SetName("s")
	return obj
}

// historyOf returns a release of one revision, whose manifest has the objects.
func historyOf(id model.ReleaseID, status common.Status, objects ...*unstructured.Unstructured) *model.History {
	record := &model.Record{Release: &helm.Release{Info: &helm.Info{Status: status}}}
	var listed []model.Object
	for _, obj := range objects {
		listed = append(listed, model.Object{ID: model.IDOf(obj), Body: obj})
	}
	record.SetObjects(listed)
	return &model.History{Release: id, Current: []*model.Record{record}}
}

func TestManagers(t *testing.T) {
	for metadata, want := range map[string]struct {
		manager    string
		letsDelete bool
	}{
		"":            {"", true},
		kustomization: {"Flux Kustomization flux/k", false},
		tracked:       {"Argo CD Application app", false},
		byArgo:        {"Argo CD", false},
		helmRelease:   {"Flux HelmRelease h", true},
		controlled:    {"its controller, Widget w", true},

		controlled + ", " + helmRelease:                        {"its controller, Widget w", true},
		"labels: {app.kubernetes.io/instance: app}, " + byArgo: {"Argo CD Application app", false},
		"labels: {app.kubernetes.io/instance: app}":            {"", true},
		"labels: {argocd.argoproj.io/instance: app}":           {"Argo CD Application app", false},
		"labels: {addonmanager.kubernetes.io/mode: Reconcile}": {"the cluster's add-on manager", true},
		"managedFields: [{manager: eks}]":                      {"the cluster's add-on manager", true},
		"labels: {operators.coreos.com/op.shop: ''}":           {"OLM", true},
		"labels: {olm.managed: 'true'}":                        {"OLM", true},
		"ownerReferences: [{kind: Widget, name: w}]":           {"", true},
	} {
		who := Of(Mark(secret(t, metadata), web), nil)
		if who.Manager.String() != want.manager || who.LetsDelete(web, Manager{}) != want.letsDelete {
			t.Errorf("%s: got %+v, want %+v", metadata, who, want)
		}
		if !who.LetsDelete(web, who.Manager) || who.LetsDelete(other, who.Manager) {
			t.Errorf("%s: with its manager stopped, it must be its release's alone to delete", metadata)
		}
	}
}

func TestReleases(t *testing.T) {
	plain := secret(t, "")
	kept := secret(t, "annotations: {helm.sh/resource-policy: keep}")
	deployed := historyOf(web, common.StatusDeployed, plain)
	type want struct {
		release                 model.ReleaseID
		alive, deletes, unknown bool
	}
	for name, c := range map[string]struct {
		live       string
		own, other *model.History
		err        error
		want       want
	}{
		"marked for the release":              {live: ofWeb, own: historyOf(web, common.StatusDeployed), want: want{release: web}},
		"unmarked, and deployed":              {own: deployed, want: want{release: web}},
		"unmarked, in an uninstall":           {own: historyOf(web, common.StatusUninstalling, plain), want: want{release: web}},
		"unmarked, in a revision that failed": {own: historyOf(web, common.StatusFailed, plain)},
		"unmarked, and not listed":            {own: historyOf(web, common.StatusDeployed)},
		"unmarked, and taken by Flux":         {live: kustomization, own: deployed, want: want{alive: true, deletes: true}},
		"unmarked, and applied by Argo CD":    {live: byArgo, own: deployed, want: want{alive: true}},
		"of the release's HelmRelease":        {live: helmRelease, own: historyOf(web, common.StatusDeployed, secret(t, helmRelease)), want: want{web, true, true, false}},
		"of another HelmRelease":              {live: helmRelease, own: deployed, want: want{alive: true, deletes: true}},
		"listed by another":                   {live: ofOther, own: deployed, other: historyOf(other, common.StatusDeployed, plain), want: want{other, true, true, false}},
		"kept by another":                     {live: ofOther, other: historyOf(other, common.StatusDeployed, kept), want: want{other, true, false, false}},
		"dropped by another":                  {live: ofOther, other: historyOf(other, common.StatusDeployed), want: want{release: other}},
		"of one that is uninstalled":          {live: ofOther, other: historyOf(other, common.StatusUninstalled, plain), want: want{release: other}},
		"of one that is unreadable":           {live: ofOther, err: errors.New("forbidden"), want: want{release: other, unknown: true}},
	} {
		live := secret(t, c.live)
		ask := func(questions ...facts.Question) {
			for _, q := range questions {
				q.(*facts.Release).Answer(c.other, c.err)
			}
		}
		who := Of(live, Ask(ask, []*unstructured.Unstructured{live}, c.own))
		if got := (want{who.Release, who.Alive(), who.Deletes, who.Err != nil}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestChangingHands(t *testing.T) {
	for _, c := range []struct {
		seen, now string
		crd       bool
		want      string
	}{
		{seen: ofWeb, now: ofWeb},
		{seen: ofWeb, now: ""},
		{seen: "", now: ofWeb},
		{seen: ofOther, now: ofOther},
		{seen: ofWeb, now: ofWeb + ", " + controlled},
		{seen: ofWeb, now: ofWeb + ", " + controlled, crd: true},
		{seen: tracked, now: byArgo},
		{seen: controlled, now: "", crd: true},
		{seen: ofWeb, now: ofOther, want: "release shop/other"},
		{seen: "", now: ofOther, want: "release shop/other"},
		{seen: ofWeb, now: ofWeb + ", " + kustomization, want: "Flux Kustomization flux/k"},
		{seen: "", now: controlled, crd: true, want: "its controller, Widget w"},
	} {
		id := model.NewID(model.Secret, "", "s")
		if c.crd {
			id = model.NewID(model.CRD, "", "s")
		}
		expected := Expected{id: {Of(secret(t, c.seen), nil), {Release: web}}}
		err := expected.Check(id, secret(t, c.now))
		if (err == nil) != (c.want == "") || err != nil && err.Error() != c.want+" took it after the plan was made" {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestPruning(t *testing.T) {
	const flux, argo = "labels: {kustomize.toolkit.fluxcd.io/name: k", "annotations: {argocd.argoproj.io/tracking-id: 'app:x'"
	for metadata, prunes := range map[string]bool{
		flux + "}": true,
		flux + ", kustomize.toolkit.fluxcd.io/prune: disabled}":                false,
		flux + "}, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}": false,
		argo + "}": true,
		argo + ", argocd.argoproj.io/sync-options: Delete=false}":               true,
		argo + ", argocd.argoproj.io/sync-options: 'Replace=true,Prune=false'}": false,
		byArgo:      false,
		helmRelease: false,
	} {
		obj := secret(t, metadata)
		if got := Of(obj, nil).Manager.StopPruning(obj); (got != "") != prunes {
			t.Errorf("%s: got %q", metadata, got)
		}
	}
}
