package export

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// CRDs returns a source's CRDs as a file each, with a kustomization.
func CRDs(ctx context.Context, req Request) (*Result, error) {
	in, crds, err := onlyCRDs(ctx, req)
	if err != nil {
		return nil, err
	}
	guardFromFlux(crds)
	in.noteOversized(crds)
	return &Result{Title: "crds", Files: filesOf(crds).kustomized(), Remarks: in.Remarks}, nil
}

// Stream joins the result of CRDs or Guard into one YAML stream.
func (r *Result) Stream() (out []byte) {
	for _, name := range r.Files.names() {
		if name != kustomizationFile {
			out = append(append(out, "---\n"...), bytes.TrimPrefix(r.Files[name], []byte("---\n"))...)
		}
	}
	return out
}

// onlyCRDs serves the exports that take nothing else from a source.
func onlyCRDs(ctx context.Context, req Request) (*input, []*unstructured.Unstructured, error) {
	in, err := open(ctx, req)
	if err == nil {
		err = in.waiveKubeVersion()
	}
	if err != nil {
		return nil, nil, err
	}
	r, err := in.renderWithCRDs(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(crdsOf(r.Rendered)) == 0 {
		return nil, nil, errNoCRDs
	}
	crds, err := in.exportable(r)
	if err == nil && in.source.IsChart() {
		in.noteWebhooks(crds)
	}
	return in, crds, err
}

// waiveKubeVersion keeps a chart's demand for a newer Kubernetes from stopping an export that leaves the workloads behind.
func (in *input) waiveKubeVersion() (err error) {
	if want := in.source.Metadata().KubeVersion; in.minor != 0 && want != "" && !chartutil.IsCompatibleRange(want, in.target.Catalog.Server.GitVersion) {
		in.warn("The chart requires Kubernetes %s. Its CRDs are fitted to 1.%d, but the operator may not run there.", want, in.minor)
		in.target.Catalog, err = source.OfflineCatalog("")
	}
	return err
}

// exportable returns copies of the CRDs, cleaned, fitted and sorted by name.
func (in *input) exportable(r rendering) ([]*unstructured.Unstructured, error) {
	again := map[model.ObjectID]*unstructured.Unstructured{}
	for _, o := range slices.Concat(crdsOf(r.Rendered), crdsOf(r.again)) {
		again[o.ID] = o.Body
	}
	var crds []*unstructured.Unstructured
	for _, o := range crdsOf(r.Rendered) {
		body, err := in.clean(o.Body, again[o.ID])
		if err == nil {
			body, err = in.fit(body)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.Path, err)
		}
		// Helm reads this on the live CRD, so a release that stops rendering it leaves it.
		manifest.Annotate(body, manifest.Policy, "keep")
		crds = append(crds, body)
	}
	return crds, nil
}

func (in *input) fit(body *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	fitted, lost, notes, err := crd.Backport(body, in.minor)
	if err != nil {
		return nil, err
	}
	name := body.GetName()
	to := fitted.GroupVersionKind().Version
	if from := body.GroupVersionKind().Version; from != to {
		in.note("%s: %s.", name, strings.Join(append([]string{"converted from " + from + " to " + to}, notes...), "; "))
	}
	for _, loss := range lost {
		where := ""
		if len(loss.Paths) > 0 {
			where = " at " + model.Few(loss.Paths)
		}
		in.warn("%s: left out %s%s, which works from Kubernetes %s: %s.", name, loss.Field, where, loss.Since, loss.Effect)
	}
	// The server omits this default, and Argo CD takes that for a difference.
	if spec, _ := fitted.Object["spec"].(map[string]any); to == "v1" && spec["preserveUnknownFields"] == false {
		delete(spec, "preserveUnknownFields")
	}
	return fitted, nil
}

func (in *input) noteWebhooks(crds []*unstructured.Unstructured) {
	var services []string
	for _, body := range crds {
		if config := clientConfig(body); config["service"] != nil {
			services = append(services, model.Text(config, "service", "namespace")+"/"+model.Text(config, "service", "name"))
		}
	}
	slices.Sort(services)
	if len(services) > 0 {
		in.note("Conversion calls the Service %s. If the operator runs elsewhere, pass its --release and --namespace.",
			model.Few(slices.Compact(services)))
	}
}

// noteOversized finds the CRDs whose copy does not fit into kubectl's last-applied annotation.
func (in *input) noteOversized(crds []*unstructured.Unstructured) {
	var names []string
	for _, body := range crds {
		data, err := body.MarshalJSON()
		must(err)
		annotations := body.GetAnnotations()
		annotations[manifest.LastApplied] = string(data)
		if apivalidation.ValidateAnnotationsSize(annotations) != nil {
			names = append(names, body.GetName())
		}
	}
	way := "`kubectl apply --server-side`"
	if in.minor != 0 && in.minor < serverSideSince {
		way = "`kubectl create` and `kubectl replace`"
	}
	if len(names) > 0 {
		in.note("Use %s: a plain `kubectl apply` cannot hold %s in its annotation.", way, model.Few(names))
	}
}

const serverSideSince = 16

func filesOf(crds []*unstructured.Unstructured) Files {
	files := Files{}
	for _, body := range crds {
		files[fileName(body.GetName())] = encode(body.Object)
	}
	return files
}

// fileName shortens a name that a file system could not hold with its ending.
func fileName(name string) string {
	const longest = 200
	if len(name) > longest {
		name = fmt.Sprintf("%s-%.4x", name[:longest], sha256.Sum256([]byte(name)))
	}
	return name + ".yaml"
}

// Guard returns the policy and the binding of each API group's guard in a file, with a kustomization.
func Guard(names []string) (*Result, error) {
	groups, err := model.Groups(names)
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, group := range groups {
		for _, obj := range guard.Objects(group) {
			files[fileName(group)] = append(files[fileName(group)], documents(obj.Object)...)
		}
	}
	return &Result{Title: "guard", Files: files.kustomized()}, nil
}
