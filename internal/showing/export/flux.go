package export

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// FluxNamespace is where Flux installs itself.
const FluxNamespace = "flux-system"

const (
	fluxInterval   = "10m"
	fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"
	fluxPrune      = "kustomize.toolkit.fluxcd.io/prune"
)

// FluxOptions say how Flux finds an export.
type FluxOptions struct {
	// Place.Namespace defaults to that of the replaced HelmRelease, or to FluxNamespace.
	Place
	// GitSource is the GitRepository that holds the export, as [NAMESPACE/]NAME.
	// Its namespace defaults to Place.Namespace as given, or to FluxNamespace.
	GitSource string
	// HelmRelease names a file with the HelmRelease that the export replaces.
	// With it, the request's namespace may be empty.
	HelmRelease string
	// Dir is the folder that the export is for, which may hold an earlier one.
	Dir string
}

// Flux returns a folder that has Flux apply a source's CRDs, then its release,
// and then the user's custom resources.
func Flux(ctx context.Context, req Request, opts FluxOptions) (*Result, error) {
	f, err := newFlux(ctx, req, opts)
	if err != nil {
		return nil, err
	}
	f.precedeOwnNamespace()
	guardFromFlux(slices.Concat(f.crds, f.namespaces))
	f.chartDir = pinnedDir(f.chart)
	files := f.files()
	if f.hasRelease() {
		files.put(releaseDir, f.release().kustomized())
	}
	files.put(".", Files{"kustomizations.yaml": documents(f.stages()...)}.kustomized())
	if f.earlier != nil {
		if err := f.earlier.checkReplacement(files, opts.Dir); err != nil {
			return nil, err
		}
	}
	switch {
	case f.replaced != nil && (f.earlier == nil || !f.earlier.hasTakenOver()):
		f.warnOfOwner()
	case f.replaced == nil && f.earlier == nil && f.hasRelease():
		f.warn("If a HelmRelease already manages this release, pass it with --helmrelease FILE. " +
			"Flux uninstalls a release whose name, target namespace, storage namespace or chart name changes.")
	}
	return &Result{Title: "flux " + f.Name, Files: files, Remarks: f.Remarks}, nil
}

func newFlux(ctx context.Context, req Request, opts FluxOptions) (f flux, err error) {
	f.earlier = exportedIn(func(name string) []byte {
		data, _ := fs.ReadFile(os.DirFS(opts.Dir), name)
		return data
	})
	place := opts.Place
	place.Namespace = cmp.Or(place.Namespace, FluxNamespace)
	f.git = reference{Kind: "GitRepository", Namespace: place.Namespace, Name: opts.GitSource}
	if namespace, name, found := strings.Cut(opts.GitSource, "/"); found {
		f.git.Namespace = namespace
		f.git.Name = name
	}
	if opts.HelmRelease != "" {
		f.replaced, err = findReplaced(req, opts)
		if err == nil {
			err = f.replaced.takeOver(&req, &place)
		}
		if err != nil {
			return f, fmt.Errorf("--helmrelease %s: %w", opts.HelmRelease, err)
		}
	}
	if f.git.Namespace == place.Namespace {
		f.git.Namespace = ""
	} else if err := checkLabel("the namespace of --git-source", f.git.Namespace); err != nil {
		return f, err
	}
	if err := checkLabel("--git-source", f.git.Name); err != nil {
		return f, err
	}
	f.delivery, err = deliver(ctx, req, place, true)
	if err == nil && f.replaced != nil {
		err = f.keepChartName()
	}
	return f, err
}

// pinnedDir names the folder of a copied chart after its contents. helm-controller
// acts on a changed chart at once, whatever dependsOn says. This way it finds the
// new one only through the new HelmRelease, which is applied after the CRDs.
func pinnedDir(chart Files) string {
	return chartDir + "-" + digest(listingOf(&Result{Files: chart}))[:10]
}

// guardFromFlux keeps Flux from deleting CRDs or Namespaces, and from reading ${...} in their descriptions.
func guardFromFlux(crds []*unstructured.Unstructured) {
	for _, body := range crds {
		manifest.Annotate(body, fluxSubstitute, "disabled")
		manifest.Annotate(body, fluxPrune, "disabled")
	}
}

type flux struct {
	*delivery
	git reference
	// replaced is nil unless the export takes a HelmRelease over.
	replaced *helmRelease
	// earlier is nil unless the folder holds a HelmRelease already.
	earlier *exported
}

// stages returns Kustomizations of which each waits for the one before.
func (f flux) stages() []object[kustomizationSpec] {
	crds := f.stage("-crds", crdsDir)
	// With wait, Flux would ignore the health checks.
	crds.Spec.Prune = false
	crds.Spec.Wait = false
	for _, body := range f.crds {
		crds.Spec.HealthChecks = append(crds.Spec.HealthChecks, reference{APIVersion: body.GetAPIVersion(), Kind: body.GetKind(), Name: body.GetName()})
	}
	var stages []object[kustomizationSpec]
	if len(f.crds)+len(f.namespaces) > 0 {
		stages = append(stages, crds)
	}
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
	spec := kustomizationSpec{
		Interval: fluxInterval, RetryInterval: "1m", Timeout: "5m", SourceRef: f.git, Path: "./" + f.dir(dir), Prune: true, Wait: true,
	}
	// The HelmRelease itself stays with Flux. All else goes where its release is.
	if f.replaced != nil && dir != releaseDir {
		spec.cluster = f.replaced.Spec.cluster
	}
	return object[kustomizationSpec]{"kustomize.toolkit.fluxcd.io/v1", "Kustomization", f.metadata(suffix), spec}
}

func (f flux) release() Files {
	id := f.target.Release
	release := object[helmReleaseSpec]{helmReleaseGroup + "/v2", "HelmRelease", f.metadata(""), helmReleaseSpec{
		Interval: fluxInterval, ReleaseName: id.Name, TargetNamespace: id.Namespace, StorageNamespace: id.Namespace,
		Install: table{"crds": "Skip", "createNamespace": true}, Upgrade: table{"crds": "Skip"},
		Values: f.publicValues(), ValuesFrom: f.valuesFrom(), PostRenderers: f.crdRemover(),
	}}
	release.Metadata.Annotations = map[string]string{fluxSubstitute: "disabled"}
	files := Files{}
	switch r := f.remote; {
	case r == nil:
		// By default Flux would overlook a changed chart whose version is the same.
		release.Spec.Chart = &chartTemplate{chartSpec{Chart: "./" + f.dir(f.chartDir), SourceRef: f.git, ReconcileStrategy: "Revision"}}
	case r.isOCI():
		source := f.chartSource("OCIRepository")
		source.Spec.URL = r.url + "/" + path.Base(r.name)
		source.Spec.Insecure = r.plainHTTP
		source.Spec.Ref = table{"tag": strings.ReplaceAll(r.version, "+", "_")}
		source.Spec.LayerSelector = table{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "operation": "copy"}
		files[sourceFile] = encode(source)
		release.Spec.ChartRef = &reference{Kind: source.Kind, Name: f.Name}
	default:
		source := f.chartSource("HelmRepository")
		source.Spec.URL = r.url
		source.Spec.PassCredentials = r.passCredentials
		files[sourceFile] = encode(source)
		release.Spec.Chart = &chartTemplate{chartSpec{Chart: r.name, Version: r.version, SourceRef: reference{Kind: source.Kind, Name: f.Name}}}
	}
	files[helmReleaseFile] = encode(release)
	if f.replaced != nil {
		files[helmReleaseFile] = encode(f.inherit(release))
	}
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
func (f flux) crdRemover() []table {
	if len(f.stuck) == 0 {
		return nil
	}
	f.note("No value turns off just the chart's CRDs, so the HelmRelease removes them with a post-renderer.")
	var patches []table
	for _, o := range f.stuck {
		if _, isHook := o.Body.GetAnnotations()[helm.HookAnnotation]; isHook {
			f.warn("%s is a Helm hook, which a post-renderer may not see. If the hook runs, it can delete the CRD and all its objects.", o.ID.Name)
		}
		deletion := table{"$patch": "delete", "apiVersion": o.Body.GetAPIVersion(), "kind": model.CRD.Kind, "metadata": reference{Name: o.ID.Name}}
		patches = append(patches, table{"target": reference{Kind: model.CRD.Kind, Name: o.ID.Name}, "patch": string(encode(deletion))})
	}
	return []table{{"kustomize": table{"patches": patches}}}
}

// applyFirst puts a Namespace with the CRDs, for Flux. Helm needs the release's namespace before it applies
// anything, and fails on finding there one that it meant to create.
func (d *delivery) applyFirst(body *unstructured.Unstructured) {
	manifest.Annotate(body, manifest.Policy, "keep")
	d.namespaces = append(d.namespaces, body)
}

// precedeOwnNamespace has Flux create the release's namespace where the chart has
// a template for it too, with the marks by which Helm then adopts it.
func (f flux) precedeOwnNamespace() {
	id := model.NewID(model.Namespace, "", f.target.Release.Namespace)
	for _, o := range f.rendering.Objects {
		if o.ID == id && !o.OutsideManifest && f.source.IsChart() {
			f.applyFirst(owner.Mark(model.NewNamespace(id.Name), f.target.Release))
		}
	}
}
