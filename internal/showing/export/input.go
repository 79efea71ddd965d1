package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// input is a loaded source, with the remarks that its export has drawn so far.
type input struct {
	Remarks
	source *source.Source
	target source.Target
	// minor is the Kubernetes to fit to, or 0 for the newest.
	minor int
	// values are the user's.
	values map[string]any
}

func open(ctx context.Context, req Request) (*input, error) {
	catalog, err := source.OfflineCatalog(req.KubeVersion)
	if err != nil {
		return nil, err
	}
	if catalog.Server.Major != "1" || catalog.Minor() < crd.Oldest {
		return nil, fmt.Errorf("--kube-version %s: use 1.%d or a later 1.x", req.KubeVersion, crd.Oldest)
	}
	if err := checkRelease(req.Release); err != nil {
		return nil, err
	}
	in := &input{target: source.Target{Release: req.Release, Revision: 1, Install: true, Catalog: catalog}}
	if req.KubeVersion != "" {
		in.minor = catalog.Minor()
	}
	if err := in.load(ctx, req.Source); err != nil {
		return nil, err
	}
	in.values = in.source.Values
	if in.source.IsChart() && req.inherited != nil {
		in.values = loader.MergeMaps(req.inherited, in.values)
	}
	in.target.Release.Name = cmp.Or(req.Release.Name, in.source.Metadata().Name)
	return in, nil
}

func checkRelease(id model.ReleaseID) error {
	if id.Name != "" && chartutil.ValidateReleaseName(id.Name) != nil {
		return fmt.Errorf("%q is not a release name: use at most 53 lower-case letters, digits, dashes and dots", id.Name)
	}
	return checkLabel("--namespace", id.Namespace)
}

func checkLabel(flag, value string) error {
	if len(validation.IsDNS1123Label(value)) > 0 {
		return fmt.Errorf("%s %q: use at most 63 lower-case letters, digits and dashes", flag, value)
	}
	return nil
}

func (in *input) render(ctx context.Context, values map[string]any) (*model.Rendered, error) {
	in.source.Values = values
	return in.source.Render(ctx, in.target)
}

// contents returns what a source would install: its objects, and its hooks other than tests.
func contents(r *model.Rendered) []model.Object {
	objects := slices.Clone(r.Objects)
	for _, h := range r.Hooks {
		if slices.ContainsFunc(h.Spec.Events, func(e helm.HookEvent) bool { return e != helm.HookTest }) {
			objects = append(objects, h.Object)
		}
	}
	return objects
}

func isCRD(o model.Object) bool { return model.Is(o.ID, model.CRD) }

// crdsOf returns each CRD once, by name.
func crdsOf(r *model.Rendered) []model.Object {
	crds := slices.DeleteFunc(contents(r), func(o model.Object) bool { return !isCRD(o) })
	slices.SortStableFunc(crds, func(a, b model.Object) int { return strings.Compare(a.ID.Name, b.ID.Name) })
	return slices.CompactFunc(crds, func(a, b model.Object) bool { return a.ID == b.ID })
}

// templatedCRDs returns those that do not come from crds/.
func templatedCRDs(r *model.Rendered) []model.Object {
	return slices.DeleteFunc(crdsOf(r), func(o model.Object) bool { return o.OutsideManifest })
}

// rendering is a source with its CRDs on.
type rendering struct {
	*model.Rendered
	// again is a second render, which shows what the chart makes up each time.
	again *model.Rendered
}

var errNoCRDs = errors.New("the source holds no CRDs, and refit found no value that turns some on; if there is one, pass it with --set")

func (in *input) renderWithCRDs(ctx context.Context) (rendering, error) {
	first, err := in.render(ctx, in.values)
	if err != nil {
		return rendering{}, err
	}
	r := rendering{first, first}
	if in.source.IsChart() {
		r.Rendered = in.switchOn(ctx, first)
		r.again, err = in.render(ctx, r.Values)
		if err != nil {
			return rendering{}, err
		}
		if err := in.checkCRDs(ctx, r.Rendered); err != nil {
			return rendering{}, err
		}
	}
	for _, f := range r.Findings {
		if model.Is(f.Object, model.CRD) {
			in.warn("%s: %s", f.Object.Name, f.Message)
		} else if f.Check == check.DuplicateKey.Name && f.Object == (model.ObjectID{}) { // in a values file
			in.warn("%s", f.Message)
		}
	}
	return r, nil
}
