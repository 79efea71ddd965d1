package repository

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// helmRelease returns what a live HelmRelease has installed, going by its status.
func (c *cluster) helmRelease(obj *unstructured.Unstructured) *deployer.Content {
	history := model.Maps(obj.Object, "status", "history")
	storage := model.Text(obj.Object, "status", "storageNamespace")
	if len(history) == 0 || storage == "" {
		return &deployer.Content{}
	}
	latest := slices.MaxFunc(history, func(a, b map[string]any) int { return cmp.Compare(model.Int(a, "version"), model.Int(b, "version")) })
	id := model.ReleaseID{Namespace: model.Text(latest, "namespace"), Name: model.Text(latest, "name")}
	content := c.release(model.ReleaseID{Namespace: storage, Name: id.Name}, id)
	if content.FromLive {
		content.Release = id
		content.Revision = int(model.Int(latest, "version"))
		content.ChartName = model.Text(latest, "chartName")
		content.ChartVersion = model.Text(latest, "chartVersion")
	}
	return content
}

// release returns what one has installed, or nothing. stored has the namespace of its records.
func (c *cluster) release(stored, id model.ReleaseID) *deployer.Content {
	history := c.Ask.Releases(stored)[stored]
	switch {
	case apierr.Denied(history.Err()):
		return c.fromLive(stored, id)
	case history.Err() != nil:
		return &deployer.Content{Err: history.Err()}
	case !history.Value.Living() || history.Value.Release != id:
		return &deployer.Content{}
	}
	record := cmp.Or(history.Value.Deployed(), history.Value.Latest())
	content := &deployer.Content{Installation: deployer.Installation{
		Release: id, StorageNamespace: stored.Namespace, Revision: history.Value.Latest().Version, ChartName: record.Chart.Name(),
		ChartVersion: record.Chart.Metadata.Version, ServerSide: history.Value.Latest().ApplyMethod == string(helm.ApplyMethodServerSideApply),
	}}
	content.Chart = record.Chart
	content.Objects = slices.Clone(record.Objects)
	for _, o := range release.ShippedCRDs(record) {
		if _, templated := record.Find(o.ID); !templated {
			o.OutsideManifest = true
			content.Objects = append(content.Objects, o)
		}
	}
	return content
}

// fromLive stands in for records that may not be read: a release has the objects that are marked for it.
func (c *cluster) fromLive(stored, id model.ReleaseID) *deployer.Content {
	marked, err := c.marked()
	content := &deployer.Content{Err: apierr.Unless(err, apierr.Denied, apierr.Unlistable), Installation: deployer.Installation{StorageNamespace: stored.Namespace, FromLive: true}}
	content.Unchecked = []string{"You may not read Helm's records, so releases are taken to have the live objects that are marked for them. " +
		"That leaves out their Secrets, the kinds that you may not list, and any API version in a stored manifest"}
	live := c.Ask.Get(marked[id]...)
	for _, own := range marked[id] {
		obj := live[own].Value
		if obj == nil {
			content.Err = cmp.Or(content.Err, model.About(own, live[own].Err()))
			continue
		}
		content.Release = id
		content.Revision = 1
		content.ServerSide = content.ServerSide || slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Operation == metav1.ManagedFieldsOperationApply && (entry.Manager == fields.Manager || entry.Manager == "helm-controller")
		})
		body := fields.Applied(obj)
		manifest.StripServerFields(body)
		content.Objects = append(content.Objects, model.Object{ID: own, Body: body})
	}
	return content
}

// findMarked lists, once for all releases, what Helm has marked and no controller has made.
func (c *cluster) findMarked() (map[model.ReleaseID][]model.ObjectID, error) {
	var mu sync.Mutex
	all := map[model.ReleaseID][]model.ObjectID{}
	var questions []facts.Question
	for _, kind := range c.catalog.StoredKinds() {
		if id := model.NewID(kind, "", ""); model.Is(id, model.Secret) || model.Remade(id) && !model.Is(id, model.Job) {
			continue
		}
		questions = append(questions, &facts.Heads{Query: facts.Query{Kind: kind, Labels: "app.kubernetes.io/managed-by=Helm"}, Stored: true, Visit: func(head *metav1.PartialObjectMetadata) {
			mu.Lock()
			defer mu.Unlock()
			if id := owner.Of(head, nil).Release; id.Name != "" && metav1.GetControllerOf(head) == nil && !manifest.IsHook(head) {
				all[id] = append(all[id], model.NewID(kind, head.Namespace, head.Name))
			}
		}})
	}
	c.Ask(questions...)
	for _, ids := range all {
		slices.SortFunc(ids, model.CompareIDs)
	}
	return all, errors.Join(model.Map(questions, facts.Question.Err)...)
}
