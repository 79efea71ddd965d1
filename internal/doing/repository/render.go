package repository

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// rendering is what a chart is rendered for.
type rendering struct {
	source.Deployment
	release model.ReleaseID
	// installed is the number of the release's newest revision, or 0.
	installed int
	catalog   *model.Catalog
	// lookup says that the deployer lets templates read the cluster.
	lookup bool
}

// render also reports whether a template looked at a Secret.
func (t *tree) render(chart *source.Source, r rendering) (_ *model.Rendered, sawSecret bool, _ error) {
	target := source.Target{Release: r.release, Revision: r.installed + 1, Install: r.installed == 0, Catalog: r.catalog}
	blind := t.cluster == nil
	looked := false
	target.Sought = func(string, string, string) { looked = true }
	if r.lookup && !blind {
		target.Lookup = func(catalog *model.Catalog, kind schema.GroupVersionKind, namespace, name string) (*unstructured.UnstructuredList, error) {
			list, err := t.Lookup(catalog, kind, namespace, name)
			sawSecret = sawSecret || kind.GroupKind() == model.Secret
			if apierr.Denied(err) {
				blind = true
				looked = true
				return &unstructured.UnstructuredList{Object: map[string]any{}}, nil
			}
			for i := 0; err == nil && i < len(list.Items); i++ {
				t.Secrets.Learn(&list.Items[i])
				list.Items[i].Object = forTemplates(&list.Items[i])
			}
			return list, err
		}
	}
	r.SkipSchema = r.SkipSchema || hidden.In(r.Values)
	rendered, err := chart.RenderFor(t.ctx, target, r.Deployment)
	if err == nil && (looked && r.lookup || hidden.In(r.Values)) {
		rendered.Random = nil // what cannot be seen may keep the values
	}
	if err == nil || !blind {
		return rendered, sawSecret, err
	}
	// A chart may insist on an API or on its last password, and only the cluster could say that those are there.
	target.Install = true
	target.Catalog = withAPIs(r.catalog, chart.AskedAPIs())
	if again, failure := chart.RenderFor(t.ctx, target, r.Deployment); failure == nil {
		again.Random = nil
		return again, sawSecret, nil
	}
	return nil, sawSecret, err
}

func withAPIs(catalog *model.Catalog, versions []string) *model.Catalog {
	more := *catalog
	more.APIVersions = slices.Concat(catalog.APIVersions, versions)
	return &more
}

// forTemplates returns what lookup may see of an object. Any that a deployer
// has written may hold a Secret's value, but for the kinds that have no place for one.
func forTemplates(live *unstructured.Unstructured) map[string]any {
	obj := manifest.CopyMetadata(live)
	id := model.IDOf(obj)
	unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", manifest.LastApplied)
	switch {
	case model.Is(id, model.Secret):
		data := map[string]any{}
		for key := range model.Table(obj.Object, "data") {
			data[key] = base64.StdEncoding.EncodeToString([]byte(hidden.Value))
		}
		obj.Object["data"] = data
		maps.DeleteFunc(model.Table(obj.Object, "metadata", "annotations"), func(key string, _ any) bool { return !strings.Contains(key, "helm.sh/") })
	case id.Namespace == "" && !model.Custom(id), model.Is(id, model.Service, model.PVC):
	default:
		for key, value := range obj.Object {
			if key != "apiVersion" && key != "kind" && key != "metadata" {
				obj.Object[key] = hidden.Shape(value)
			}
		}
	}
	return obj.Object
}

// onto returns what a change makes of a release, given two renders that lack the same hidden values: one with
// the present settings, and one with the proposed. What they agree on stays as the release has it.
func onto(present *deployer.Content, before, after *model.Rendered) []model.Object {
	was := map[model.ObjectID]model.Object{}
	is := map[model.ObjectID]model.Object{}
	for _, o := range before.Objects {
		was[o.ID] = o
	}
	for _, o := range present.Objects {
		is[o.ID] = o
	}
	var objects []model.Object
	for _, o := range after.Objects {
		old, rendered := was[o.ID]
		live, exists := is[o.ID]
		delete(is, o.ID)
		switch {
		case !rendered || o.OutsideManifest || live.OutsideManifest:
		case !exists && !model.Is(o.ID, model.Secret):
			continue // a hidden value switches it off
		case exists:
			normal := func(o model.Object) any {
				body, _ := manifest.Normalise(o.ID, o.Body)
				return body.Object
			}
			o.Body = &unstructured.Unstructured{Object: hidden.Rebase(normal(old), normal(o), normal(live)).(map[string]any)}
		}
		objects = append(objects, o)
	}
	for _, id := range sortedIDs(is) {
		if _, rendered := was[id]; !rendered && !is[id].OutsideManifest {
			objects = append(objects, is[id]) // a hidden value switches it on
		}
	}
	return objects
}
