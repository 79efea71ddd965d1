package lifecycle

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestServing(t *testing.T) {
	cronJob := schema.GroupKind{Group: "batch", Kind: "CronJob"}
	for server, want := range map[string]string{"v1.20.0": "v1beta1", "v1.21.0": "v1 v1beta1", "v1.24.9": "v1 v1beta1", "v1.25.0": "v1"} {
		all := &model.Catalog{Kinds: map[schema.GroupKind]model.Kind{cronJob: {GroupKind: cronJob, Versions: []string{"v1beta1", "v1"}}}}
		all.Server.GitVersion = server
		catalog := Serving(all)
		if got := strings.Join(catalog.Kinds[cronJob].Versions, " "); got != want {
			t.Errorf("%s serves %s, want %s", server, got, want)
		}
		if slices.Contains(catalog.APIVersions, "batch/v1beta1/CronJob") != strings.Contains(want, "v1beta1") {
			t.Errorf("%s tells charts of %v", server, catalog.APIVersions)
		}
	}
}

func TestRemovalsAndSuccessors(t *testing.T) {
	for _, c := range []struct {
		apiVersion, kind string
		removed          int
		successor        string
	}{
		{"extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"},
		{"autoscaling/v2beta2", "HorizontalPodAutoscaler", 26, "autoscaling/v2"},
		{"policy/v1beta1", "PodSecurityPolicy", 25, ""},
		{"apps/v1", "Deployment", 0, "apps/v1"},
		{"example.io/v1", "Widget", 0, ""},
	} {
		gvk := schema.FromAPIVersionAndKind(c.apiVersion, c.kind)
		if removed, next := RemovedIn(gvk), Successor(gvk, 30).GroupVersion().String(); removed != c.removed || next != c.successor {
			t.Errorf("%s: removed in %d, for %q", gvk, removed, next)
		}
	}
}
