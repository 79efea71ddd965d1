package repository

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/applicationset"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Deployed is a published chart that Flux or Argo CD deploys.
type Deployed struct {
	artifact.Published
	// Name, Version and Values are set for Argo CD, which leaves no record. The Values are those in the Application itself.
	Name, Version string
	Values        map[string]any
}

// DeployedCharts returns those of a cluster's HelmReleases, by the place of their records, and of its Applications.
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
			if chart, found := publishedFor(obj, byID); found && failure == nil {
				charts[model.ReleaseID{Namespace: hr.GetStorageNamespace(), Name: deployer.ReleaseOf(hr).Name}] = Deployed{Published: chart}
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

// addApplication takes the charts that are pinned to one version, and go to Argo CD's own cluster.
func addApplication(charts map[model.ReleaseID]Deployed, obj *unstructured.Unstructured) error {
	app, err := deployer.Decode[deployer.App](obj)
	if to := app.Spec.Destination; err != nil || to.Server != applicationset.InClusterServer && to.Name != applicationset.InCluster {
		return err
	}
	for _, s := range app.AllSources() {
		if _, invalid := semver.NewVersion(s.TargetRevision); s.Chart == "" || invalid != nil {
			continue
		}
		helm := cmp.Or(s.Helm, &deployer.AppHelm{})
		d := Deployed{Published: artifact.At(s.RepoURL, s.Chart), Name: path.Base(s.Chart), Version: s.TargetRevision, Values: helm.ValuesObject}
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
