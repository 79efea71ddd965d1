package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ChartOptions describe a chart that holds only CRDs.
type ChartOptions struct {
	// Name and Version default to ones derived from the source's.
	Name, Version string
	// Static puts the CRDs into crds/, which Helm installs and never upgrades.
	Static bool
}

// firstVersion is that of a chart made from manifests, which have none.
const firstVersion = "0.1.0"

// Chart returns a Helm chart with a source's CRDs.
func Chart(ctx context.Context, req Request, opts ChartOptions) (*Result, error) {
	in, crds, err := onlyCRDs(ctx, req)
	if err != nil {
		return nil, err
	}
	metadata, err := in.chartMetadata(crds, opts)
	if err != nil {
		return nil, err
	}
	plain := filesOf(crds)
	files := Files{"Chart.yaml": encode(metadata), ".helmignore": []byte(inventoryFile + "\n")}
	if opts.Static {
		files.put("crds", plain)
		files["templates/NOTES.txt"] = []byte("Helm creates this chart's CRDs if they are missing. It never upgrades or deletes them.\n")
	} else {
		files.put("templates", asTemplates(plain))
	}
	if recordSize(plain, !opts.Static) > corev1.MaxSecretSize {
		in.warn("This chart is too large for a Helm release record, so `helm install` will refuse it. " +
			"Install it with `refit apply`, or use `refit export crds`.")
	}
	return &Result{Title: "chart", Files: files, Remarks: in.Remarks}, nil
}

func (in *input) chartMetadata(crds []*unstructured.Unstructured, opts ChartOptions) (*chart.Metadata, error) {
	from := chart.Metadata{Name: shortestGroup(crds), Version: firstVersion}
	if in.source.IsChart() {
		from = *in.source.Metadata()
	}
	name := cmp.Or(opts.Name, strings.ToLower(strings.NewReplacer(".", "-", "_", "-").Replace(from.Name))+"-crds")
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("%q is not a chart name: pass --name with lower-case letters, digits and dashes", name)
	}
	parsed, err := semver.NewVersion(cmp.Or(opts.Version, from.Version))
	if err != nil {
		return nil, fmt.Errorf("--chart-version %q is not a version such as 1.2.3", opts.Version)
	}
	return &chart.Metadata{
		APIVersion: chart.APIVersionV2, Name: name, Version: parsed.String(), AppVersion: from.AppVersion,
		Description: "The CustomResourceDefinitions of " + from.Name,
	}, nil
}

func shortestGroup(crds []*unstructured.Unstructured) string {
	group := func(crd *unstructured.Unstructured) string { return model.GroupOf(crd.GetName()) }
	return group(slices.MinFunc(crds, func(a, b *unstructured.Unstructured) int { return len(group(a)) - len(group(b)) }))
}

// asTemplates returns templates that print the files as they are.
func asTemplates(files Files) Files {
	templates := Files{}
	for name, data := range files {
		templates[name] = bytes.ReplaceAll(data, []byte("{{"), []byte(`{{ "{{" }}`))
	}
	return templates
}

// recordSize estimates the Secret in which Helm stores a release of the files:
// gzipped JSON in base64, with the chart and, for templates, their output too.
func recordSize(files Files, rendered bool) int {
	record := struct {
		Files    Files
		Manifest []string
	}{Files: files}
	if rendered {
		for _, name := range files.names() {
			record.Manifest = append(record.Manifest, string(files[name]))
		}
	}
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	must(err)
	must(json.NewEncoder(zipper).Encode(record))
	must(zipper.Close())
	return base64.StdEncoding.EncodedLen(packed.Len())
}
