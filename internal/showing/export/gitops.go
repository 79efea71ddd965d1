package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// The folders of an export for Flux or Argo CD.
const (
	crdsDir      = "crds"
	releaseDir   = "release"
	chartDir     = "chart"
	resourcesDir = "resources"
)

const resourcesReadme = `Put your own custom resources into this folder. They are applied once the operator is ready.
` + "`refit export`" + ` leaves your files here alone.
`

// Place says where an export for Flux or Argo CD lives.
type Place struct {
	// Path leads from the Git repository's root to the export, with slashes.
	Path string
	// Name starts the names of the engine's objects. It defaults to the release's.
	Name string
	// Namespace holds the engine's objects.
	Namespace string
}

func (p Place) dir(name string) string { return path.Join(p.Path, name) }

func (p Place) metadata(suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: p.Name + suffix, Namespace: p.Namespace}
}

// object is a Flux or Argo CD object.
type object[Spec any] struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       Spec              `json:"spec"`
}

// table is a part of an object whose fields an export never reads.
type table = map[string]any

// delivery is a source cut into what an engine applies in turn.
type delivery struct {
	*input
	Place
	rendering rendering
	crds      []*unstructured.Unstructured
	// namespaces are those that are applied with the CRDs.
	namespaces []*unstructured.Unstructured

	// chart holds the files of a chart that goes into the export. If it is nil
	// and remote is too, the source has nothing but CRDs.
	chart    Files
	chartDir string
	remote   *remote
	// values turn the chart's CRDs off, all but the stuck ones.
	values map[string]any
	stuck  []model.Object
	// secret are those of the values that end up in a Secret, and that no file may hold.
	secret []source.ValuePath
}

func deliver(ctx context.Context, req Request, place Place, forFlux bool) (*delivery, error) {
	place.Name = cmp.Or(place.Name, strings.ReplaceAll(req.Release.Name, ".", "-"))
	if err := checkDelivery(req, place); err != nil {
		return nil, err
	}
	in, err := open(ctx, req)
	if err != nil {
		return nil, err
	}
	r, err := in.renderWithCRDs(ctx)
	if err != nil {
		return nil, err
	}
	d := &delivery{input: in, Place: place, rendering: r, chartDir: chartDir}
	d.crds, err = in.exportable(r)
	if err != nil {
		return nil, err
	}
	if len(d.crds) == 0 {
		d.note("The source holds no CRDs, and refit found no value that turns some on. The export has none.")
	}
	if !in.source.IsChart() {
		d.wrap(r.Rendered, forFlux)
		return d, checkManifests(r.Rendered)
	}
	d.values, d.stuck, err = in.switchOff(ctx, r)
	if err != nil {
		return nil, err
	}
	d.secret, err = d.secretValues(ctx)
	if err != nil {
		return nil, err
	}
	d.warnOfStrays(r.Rendered)
	d.remote, err = locate(req.Source, in.source.Metadata())
	if d.remote == nil {
		d.chart = copyOf(r.Chart)
	}
	return d, cmp.Or(err, d.checkCopy())
}

func checkDelivery(req Request, place Place) error {
	switch {
	case req.Release.Name == "":
		return errors.New("the release needs a name")
	case req.Source.PostRenderer != "":
		return errors.New("Flux and Argo CD cannot run a --post-renderer; export its output as manifests instead") //nolint:staticcheck // a proper noun
	}
	return cmp.Or(checkRelease(req.Release), checkName(place.Name), checkLabel("the engine's namespace", place.Namespace))
}

func checkName(name string) error {
	const longest = 63 - len("-"+resourcesDir) // the engines use their objects' names as label values
	if len(name) > longest {
		return fmt.Errorf("--name: use at most %d characters", longest)
	}
	return checkLabel("--name", name)
}

func (d *delivery) hasRelease() bool { return d.chart != nil || d.remote != nil }

// files returns what both engines' exports hold.
func (d *delivery) files() Files {
	files := Files{path.Join(resourcesDir, "README.md"): []byte(resourcesReadme)}
	first := filesOf(d.crds)
	for _, body := range d.namespaces {
		first[fileName("namespace-"+body.GetName())] = encode(body.Object)
	}
	if len(first) > 0 {
		files.put(crdsDir, first.kustomized())
	}
	files.put(d.chartDir, d.chart)
	return files
}

// copyOf leaves out the files that would hide a part of the chart from Git or Flux.
func copyOf(ch *chart.Chart) Files {
	files := Files{}
	for _, f := range ch.Raw {
		if !slices.ContainsFunc(strings.Split(f.Name, "/"), func(part string) bool {
			return slices.Contains([]string{".git", ".gitignore", ".sourceignore", inventoryFile}, strings.ToLower(part))
		}) {
			files[f.Name] = f.Data
		}
	}
	return files
}

// wrap makes a chart of all but the CRDs of plain manifests, so that their
// hooks run and the release is a Helm release, as under refit apply.
func (d *delivery) wrap(r *model.Rendered, forFlux bool) {
	plain := Files{}
	for _, o := range slices.DeleteFunc(contents(r), isCRD) {
		if model.Is(o.ID, model.Namespace) {
			o.Body = manifest.CopyMetadata(o.Body)
			if forFlux {
				d.applyFirst(o.Body)
				continue
			}
			guardFromArgo(o.Body) // Argo CD applies Namespaces first by itself
		}
		name := fileName(unsafeInName.ReplaceAllString(strings.ToLower(o.ID.Kind+"-"+cmp.Or(o.ID.Name, o.Body.GetGenerateName())), "-"))
		plain[name] = append(plain[name], documents(o.Body.Object)...)
	}
	if len(plain) > 0 {
		d.chart = Files{"Chart.yaml": wrapperMetadata(d.Name)}
		d.chart.put("templates", asTemplates(plain))
	}
}

func wrapperMetadata(name string) []byte {
	return encode(chart.Metadata{APIVersion: chart.APIVersionV2, Name: name, Version: firstVersion})
}

// unsafeInName matches what a file's name should not have.
var unsafeInName = regexp.MustCompile(`[^a-z0-9.]`)

// warnOfStrays names what the engine will skip along with the CRDs of crds/.
func (d *delivery) warnOfStrays(r *model.Rendered) {
	strays := slices.DeleteFunc(slices.Clone(r.Objects), func(o model.Object) bool { return !o.OutsideManifest || isCRD(o) })
	if len(strays) > 0 {
		d.warn("The chart's crds/ also holds %s, which the export leaves out. Add what you need to %s/.", model.FewIDs(model.IDs(strays)), resourcesDir)
	}
}
