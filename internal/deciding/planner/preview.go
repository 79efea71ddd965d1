package planner

import (
	"cmp"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// RenderOnly plans an install for Helm's --dry-run=client, which asks no cluster.
func RenderOnly(in pass.Input) *plan.Plan {
	e := pass.Begin(in)
	e.Skip("A client's dry run checks nothing against the cluster; --dry-run=server does")
	p := pass.Describe(e, "install", &plan.Plan{Result: model.Result{Status: model.Planned}})
	p.Revision = in.Next
	return e.Forecast(p, in.Cluster)
}

// Preview returns the release that Helm's dry run shows.
func Preview(in pass.Input) *helm.Release {
	r := &helm.Release{
		Name: in.Release.Name, Namespace: in.Release.Namespace, Version: 1, Chart: in.Source.Chart, Config: in.Source.Values,
		Manifest:    manifest.Join(slices.DeleteFunc(slices.Clone(in.Source.Objects), func(o model.Object) bool { return o.OutsideManifest })),
		Hooks:       model.Map(in.Source.Hooks, func(h model.Hook) *helm.Hook { return h.Spec }),
		ApplyMethod: string(helm.ApplyMethodServerSideApply),
		Info: &helm.Info{
			FirstDeployed: in.Now, LastDeployed: in.Now, Notes: in.Source.Notes, Status: deployLabels(in).status, Description: model.DryRunComplete,
		},
	}
	if !in.Install {
		r.Version = in.Next
		r.Info.FirstDeployed = cmp.Or(in.Previous, in.Latest).Info.FirstDeployed
		r.Info.Description = cmp.Or(in.Description, r.Info.Description)
	}
	return r
}
