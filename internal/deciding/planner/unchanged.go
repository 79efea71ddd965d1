package planner

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/values"
)

// changes reports whether the run writes a revision.
func changes(e pass.Env, o outline.Outline, next *model.Record) bool {
	deployed := e.Deployed
	if deployed != nil && deployed.Extra.Oversized {
		next = slim(next)
	}
	return e.AsHelm || deployed == nil || e.Stopped() || len(o.Pruning.Deletions)+len(o.Copies)+len(o.Repoints) > 0 ||
		slices.ContainsFunc(o.Objects.Manifest(), func(o outline.Object) bool { return o.Writes() && !expired(deployed, o) || o.Is(outline.Blocked) }) ||
		!sameRecord(deployed, next)
}

// expired reports whether an object is a Job of the deployed revision that its TTL has removed.
func expired(deployed *model.Record, o outline.Object) bool {
	stored, _ := deployed.Find(o.ID)
	return o.Is(outline.Create) && o.Expires() && reflect.DeepEqual(stored.Body, o.Body)
}

// sameRecord compares by meaning, since Helm's versions lay text out differently. Where a chart renders
// otherwise at the same version and values, only what Helm reads from a manifest without the cluster counts.
func sameRecord(stored, next *model.Record) bool {
	a := stored.Chart.Metadata
	b := next.Chart.Metadata
	alike := sameHandling
	if b.Version == model.NoVersion {
		alike = sameContent
	}
	return a.Name == b.Name && a.Version == b.Version && a.AppVersion == b.AppVersion &&
		values.Equal(stored.Config, next.Config) && stored.Extra.OnlyCRDs == next.Extra.OnlyCRDs &&
		slices.Equal(stored.Extra.OutsideManifest, next.Extra.OutsideManifest) && maps.Equal(stored.Labels, next.Labels) &&
		sameObjects(stored.Objects, next.Objects, alike) && slices.EqualFunc(stored.Hooks, next.Hooks, sameHook)
}

func sameContent(a, b model.Object) bool {
	return a.Text == b.Text || reflect.DeepEqual(a.Body.Object, b.Body.Object)
}

func sameHandling(a, b model.Object) bool {
	return a.Body.GetAPIVersion() == b.Body.GetAPIVersion() && manifest.Keeps(a.Body) == manifest.Keeps(b.Body)
}

func sameObjects(a, b []model.Object, alike func(a, b model.Object) bool) bool {
	index := func(objects []model.Object) map[model.ObjectID]model.Object {
		byID := map[model.ObjectID]model.Object{}
		for _, o := range objects {
			byID[o.ID] = o
		}
		return byID
	}
	return maps.EqualFunc(index(a), index(b), alike)
}

func sameHook(a, b *helm.Hook) bool {
	if strings.TrimSpace(a.Manifest) == strings.TrimSpace(b.Manifest) {
		return true
	}
	old, oldErr := manifest.Parser{}.Stored(a.Manifest)
	next, nextErr := manifest.Parser{}.Stored(b.Manifest)
	return oldErr == nil && nextErr == nil && sameObjects(old, next, sameContent)
}
