package export

import (
	"context"
	"path"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/manifest"
	"github.com/refit-k8s/refit/internal/model"
)

const (
	fluxInterval   = "10m"
	fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
	fluxPrune      = "kustomize.toolkit.fluxcd.io/prune"
)

// FluxOptions say how Flux finds an export.
type FluxOptions struct {
	Place
	// GitSource names the GitRepository, in Place.Namespace, that holds the export.
	GitSource string
}

// Flux returns a folder that has Flux apply a source's CRDs, then its release,
// and then the user's custom resources.
func Flux(ctx context.Context, req Request, opts FluxOptions) (*Result, error) {
	if err := checkLabel("--git-source", opts.GitSource); err != nil {
		return nil, err
	}
	d, err := deliver(ctx, req, opts.Place)
	if err != nil {
		return nil, err
	}
	f := flux{d, reference{Kind: "GitRepository", Name: opts.GitSource}}
	guardFromFlux(d.crds)
	files := d.files()
	if d.hasRelease() {
		files.put(releaseDir, f.release().kustomized())
	}
	files.put(".", Files{"kustomizations.yaml": documents(f.stages()...)}.kustomized())
	return &Result{Title: "flux " + d.Name, Files: files, Remarks: d.Remarks}, nil
}

// guardFromFlux keeps Flux from deleting the CRDs, and from reading ${...} in their descriptions.
func guardFromFlux(crds []*unstructured.Unstructured) {
	for _, body := range crds {
		manifest.Annotate(body, fluxSubstitute, "disabled")
		manifest.Annotate(body, fluxPrune, "disabled")
	}
}

type flux struct {
	*delivery
	git reference
}

// stages returns Kustomizations of which each waits for the one before.
func (f flux) stages() []object[kustomizationSpec] {
	crds := f.stage("-crds", crdsDir)
	// With wait, Flux would ignore the health checks.
	crds.Spec.Prune, crds.Spec.Wait = false, false
	for _, body := range f.crds {
		crds.Spec.HealthChecks = append(crds.Spec.HealthChecks, reference{body.GetAPIVersion(), body.GetKind(), body.GetName()})
	}
	stages := []object[kustomizationSpec]{crds}
	if f.hasRelease() {
		stages = append(stages, f.stage("", releaseDir))
	}
	stages = append(stages, f.stage("-resources", resourcesDir))
	for i, before := range stages[:len(stages)-1] {
		stages[i+1].Spec.DependsOn = []reference{{Name: before.Metadata.Name}}
	}
	return stages
}

func (f flux) stage(suffix, dir string) object[kustomizationSpec] {
	return object[kustomizationSpec]{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", f.metadata(suffix), kustomizationSpec{
		Interval: fluxInterval, RetryInterval: "1m", Timeout: "5m", SourceRef: f.git, Path: "./" + f.dir(dir), Prune: true, Wait: true,
	}}
}

func (f flux) release() Files {
	id := f.target.Release
	release := object[helmReleaseSpec]{"helm.toolkit.fluxcd.io/v2", "HelmRelease", f.metadata(""), helmReleaseSpec{
		Interval: fluxInterval, ReleaseName: id.Name, TargetNamespace: id.Namespace, StorageNamespace: id.Namespace,
		Install: helmStep{CRDs: "Skip", CreateNamespace: true}, Upgrade: helmStep{CRDs: "Skip"},
		Values: f.values, PostRenderers: f.crdRemover(),
	}}
	release.Metadata.Annotations = map[string]string{fluxSubstitute: "disabled"}
	files := Files{}
	switch r := f.remote; {
	case r == nil:
		// By default Flux would overlook a changed chart whose version is the same.
		release.Spec.Chart = &chartTemplate{chartSpec{Chart: "./" + f.dir(chartDir), SourceRef: f.git, ReconcileStrategy: "Revision"}}
	case r.isOCI():
		source := f.chartSource("OCIRepository")
		source.Spec.URL, source.Spec.Insecure = r.url+"/"+path.Base(r.name), r.plainHTTP
		source.Spec.Ref = &ociReference{Tag: strings.ReplaceAll(r.version, "+", "_")}
		source.Spec.LayerSelector = &layerSelector{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "copy"}
		files["source.yaml"], release.Spec.ChartRef = encode(source), &reference{Kind: source.Kind, Name: f.Name}
	default:
		source := f.chartSource("HelmRepository")
		source.Spec.URL, source.Spec.PassCredentials = r.url, r.passCredentials
		files["source.yaml"] = encode(source)
		release.Spec.Chart = &chartTemplate{chartSpec{Chart: r.name, Version: r.version, SourceRef: reference{Kind: source.Kind, Name: f.Name}}}
	}
	files["helmrelease.yaml"] = encode(release)
	return files
}

func (f flux) chartSource(kind string) object[sourceSpec] {
	source := object[sourceSpec]{"source.toolkit.fluxcd.io/v1", kind, f.metadata(""), sourceSpec{Interval: "1h"}}
	if f.remote.login {
		source.Spec.SecretRef = &reference{Name: f.Name + "-auth"}
		f.note("Credentials are not exported. Create the Secret %s/%s-auth for the %s.", f.Namespace, f.Name, kind)
	}
	if f.remote.tls {
		source.Spec.CertSecretRef = &reference{Name: f.Name + "-tls"}
		f.note("Certificates are not exported. Create the Secret %s/%s-tls for the %s.", f.Namespace, f.Name, kind)
	}
	return source
}

// crdRemover takes out of the release the CRDs that no value turns off.
func (f flux) crdRemover() []postRenderer {
	if len(f.stuck) == 0 {
		return nil
	}
	f.note("No value turns off just the chart's CRDs, so the HelmRelease removes them with a post-renderer.")
	var renderer postRenderer
	for _, o := range f.stuck {
		if _, isHook := o.Body.GetAnnotations()[helm.HookAnnotation]; isHook {
			f.warn("%s is a Helm hook, which a post-renderer may not see. If the hook runs, it can delete the CRD and all its objects.", o.ID.Name)
		}
		renderer.Kustomize.Patches = append(renderer.Kustomize.Patches, patch{
			Target: reference{Kind: model.CRD.Kind, Name: o.ID.Name},
			Patch: string(encode(map[string]any{
				"$patch": "delete", "apiVersion": o.Body.GetAPIVersion(), "kind": model.CRD.Kind, "metadata": reference{Name: o.ID.Name},
			})),
		})
	}
	return []postRenderer{renderer}
}
