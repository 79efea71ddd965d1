package model

import (
	"errors"
	"io"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestIDOf(t *testing.T) {
	for text, want := range map[string]ObjectID{
		"{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: a}}": {"apps", "Deployment", "shop", "a"},
		"{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: a}}":          {"networking.k8s.io", "Ingress", "", "a"},
		"{apiVersion: example.com/v1, kind: Ingress, metadata: {name: a}}":              {"example.com", "Ingress", "", "a"},
	} {
		equal(t, text, IDOf(body(t, text)), want)
	}
}

func TestIDsAreSortedAndNamed(t *testing.T) {
	ids := []ObjectID{NewID(Secret, "b", "a"), NewID(Secret, "a", "c"), NewID(Secret, "a", "b"), NewID(Namespace, "", "z")}
	slices.SortFunc(ids, CompareIDs)
	equal(t, "with kinds", FewIDs(ids), "Namespace z, Secret a/b, Secret a/c, Secret b/a")
	equal(t, "without", FewPaths(ids), "z, a/b, a/c, b/a")
	equal(t, "a release", ReleaseID{Namespace: "shop", Name: "web"}.String(), "shop/web")
}

func TestAboutNamesAnObjectOnce(t *testing.T) {
	id := NewID(Pod, "shop", "a")
	err := About(id, About(id, io.EOF))
	equal(t, "text", err.Error(), "Pod shop/a: EOF")
	equal(t, "wraps", errors.Is(err, io.EOF), true)
	equal(t, "no error", About(id, nil), nil)
}

func TestTraitsOfKinds(t *testing.T) {
	type traits struct{ holdsData, rollsPods, intercepts, custom, needsBackup bool }
	for kind, want := range map[schema.GroupKind]traits{
		CRD: {holdsData: true}, Namespace: {holdsData: true}, PersistentVolume: {holdsData: true}, PVC: {holdsData: true},
		Deployment: {rollsPods: true}, DaemonSet: {rollsPods: true}, StatefulSet: {rollsPods: true},
		MutatingWebhooks: {intercepts: true}, ValidatingWebhooks: {intercepts: true}, APIService: {intercepts: true},
		Job: {}, ConfigMap: {}, Secret: {needsBackup: true},
		{Group: "example.com", Kind: "Namespace"}:             {custom: true, needsBackup: true},
		{Group: "gateway.networking.k8s.io", Kind: "Gateway"}: {custom: true, needsBackup: true},
	} {
		id := NewID(kind, "", "a")
		equal(t, kind.String(), traits{HoldsData(id), RollsPods(id), Intercepts(id), Custom(id), NeedsBackup(id)}, want)
	}
}
