package source

import (
	"fmt"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// staleDependencies is for a chart that has not been rendered.
func staleDependencies(ch *chart.Chart) (findings []model.Finding) {
	for _, wanted := range ch.Metadata.Dependencies {
		var versions []string
		for _, sub := range ch.Dependencies() {
			if sub.Name() == wanted.Name {
				versions = append(versions, sub.Metadata.Version)
			}
		}
		fits := func(version string) bool { return chartutil.IsCompatibleRange(wanted.Version, version) }
		// A sub-chart with no repository is kept in charts/, and so cannot be out of date.
		if wanted.Version != "" && wanted.Repository != "" && len(versions) > 0 && !slices.ContainsFunc(versions, fits) {
			findings = append(findings, check.StaleDependency.Warn(model.ObjectID{},
				fmt.Sprintf("Chart.yaml asks for %s %s, and charts/ has %s, which is what gets deployed.", wanted.Name, wanted.Version, model.Few(versions)), "run `refit dependency update`."))
		}
	}
	return findings
}

// switchedOn finds the sub-charts of a render with reused defaults that neither the previous revision has, nor a render with the chart's own.
func switchedOn(reused *model.Rendered, previous *model.Record) (findings []model.Finding) {
	own, err := reload(reused.Chart)
	if err != nil || prepare(own, reused.Values, nil) != nil {
		return nil // it has just been rendered
	}
	for _, sub := range reused.Chart.Metadata.Dependencies {
		same := func(other *chart.Dependency) bool { return other.Name == sub.Name }
		if !slices.ContainsFunc(own.Metadata.Dependencies, same) && !slices.ContainsFunc(previous.Chart.Metadata.Dependencies, same) {
			findings = append(findings, check.SubchartOn.For(sub.Name).Block(model.ObjectID{}, "--reuse-values switches on the sub-chart "+sub.Name+", which is off by default.",
				"{option} in its place, or {option}.", check.Option("reset-then-reuse-values", ""), check.SubchartOn.Allow()))
		}
	}
	return findings
}
