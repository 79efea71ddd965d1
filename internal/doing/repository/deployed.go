package repository

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Deployed is a published chart that Flux or Argo CD deploys.
type Deployed struct {
	artifact.Published
	Tool string
	// StorageNamespace has the records of one that Flux deploys.
	StorageNamespace string
	// The rest is for Argo CD, which leaves no record. The Values are those in the Application itself, and ValueFiles says that it has others.
	Name, Version string
	Values        map[string]any
	ValueFiles    bool
}

// DeployedCharts returns those of a cluster's HelmReleases and Applications.
func DeployedCharts(cluster facts.Cluster) (map[model.ReleaseID]Deployed, error) {
	kinds := []schema.GroupKind{deployer.HelmRelease, deployer.Application}
	for _, kind := range []string{helmRepository, ociRepository, helmChart} {
		kinds = append(kinds, schema.GroupKind{Group: sourceGroup, Kind: kind})
	}
	all, err := cluster.Ask.List(slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return len(cluster.Catalog.Kinds[kind].Versions) == 0 })...)
	byID := map[model.ObjectID]*unstructured.Unstructured{}
	for _, obj := range all {
		byID[model.IDOf(obj)] = obj
	}
	charts := map[model.ReleaseID]Deployed{}
	for id, obj := range byID {
		switch id.GroupKind() {
		case deployer.HelmRelease:
			hr, failure := deployer.Decode[helmv2.HelmRelease](obj)
			if chart, found := publishedFor(obj, byID); found && failure == nil && hr.Spec.KubeConfig == nil {
				charts[deployer.ReleaseOf(hr)] = Deployed{Published: chart, Tool: "Flux", StorageNamespace: hr.GetStorageNamespace()}
			}
		case deployer.Application:
			err = errors.Join(err, addApplication(charts, obj))
		}
	}
	return charts, err
}

func publishedFor(release *unstructured.Unstructured, objects map[model.ObjectID]*unstructured.Unstructured) (artifact.Published, bool) {
	name := model.Text(release.Object, "spec", "chart", "spec", "chart")
	from := objects[sourceOf(release, "chart", "spec", "sourceRef")]
	if name == "" {
		from = objects[sourceOf(release, "chartRef")]
	}
	if from != nil && from.GetKind() == helmChart {
		name = model.Text(from.Object, "spec", "chart")
		from = objects[sourceOf(from, "sourceRef")]
	}
	if from == nil {
		return artifact.Published{}, false
	}
	chart := artifact.Published{Chart: model.Text(from.Object, "spec", "url")}
	if name != "" {
		chart = artifact.At(chart.Chart, name)
	}
	chart.PlainHTTP = model.Value(from.Object, "spec", "insecure") == true
	return chart, true
}

// addApplication takes the charts that go to Argo CD's own cluster.
func addApplication(charts map[model.ReleaseID]Deployed, obj *unstructured.Unstructured) error {
	app, err := deployer.Decode[deployer.App](obj)
	if to := app.Spec.Destination; err != nil || !isHub(cmp.Or(to.Server, to.Name)) {
		return err
	}
	for i, s := range app.AllSources() {
		chart := artifact.At(s.RepoURL, s.Chart)
		if s.Chart == "" {
			if !strings.HasPrefix(s.RepoURL, "oci://") || s.Helm == nil && s.Path != "." {
				continue
			}
			chart = artifact.Published{Chart: s.RepoURL}
		}
		helm := cmp.Or(s.Helm, &deployer.AppHelm{})
		d := Deployed{
			Published: chart, Tool: "Argo CD", Name: path.Base(chart.Chart), Version: syncedVersion(obj, i, s.TargetRevision),
			Values: helm.ValuesObject, ValueFiles: len(helm.ValueFiles)+len(helm.FileParameters) > 0,
		}
		if d.Values == nil {
			d.Values = map[string]any{}
			err = errors.Join(err, source.ReadValues(d.Values, model.IDOf(obj).String(), []byte(helm.Values)))
		}
		for _, p := range helm.Parameters {
			err = errors.Join(err, setParameter(d.Values, p))
		}
		charts[model.ReleaseID{Namespace: app.Spec.Destination.Namespace, Name: cmp.Or(helm.ReleaseName, app.Name)}] = d
	}
	return err
}

// syncedVersion returns the version of an Application's source. For a range that is the one in its status, or else the range.
func syncedVersion(app *unstructured.Unstructured, source int, target string) string {
	synced := model.Text(app.Object, "status", "sync", "revision")
	if all, _, _ := unstructured.NestedStringSlice(app.Object, "status", "sync", "revisions"); source < len(all) {
		synced = all[source]
	}
	for _, version := range []string{target, synced} {
		if artifact.OfVersion(version).Range == "" {
			return version
		}
	}
	return cmp.Or(target, "*")
}
