package export

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
	"github.com/refit-k8s/refit/internal/showing/redact"
)

// secretValues returns the paths of the user's values that the chart puts into a Secret. One that goes into a CRD too is an error.
func (in *input) secretValues(ctx context.Context, r *model.Rendered) ([]source.ValuePath, error) {
	if !in.source.IsChart() || len(inSecrets(r)) == 0 {
		return nil, nil
	}
	defaults, _ := util.CoalesceValues(r.Chart, nil) // the render has just coalesced them
	var own []scalar
	mapScalars(r.Values, func(s scalar, value any) any {
		if s.text != "" && !sameAt(s.path, r.Values, defaults) { // else the chart has published it
			own = append(own, s)
		}
		return value
	})
	if len(own) == 0 {
		return nil, nil
	}
	t, err := in.tracer(ctx, r.Values)
	if err != nil {
		return nil, err
	}
	secret := t.reaching(ctx, own, inSecrets)
	if both := t.reaching(ctx, secret, inCRDs); len(both) > 0 {
		return nil, fmt.Errorf("the chart puts %s into a Secret and into a CRD, which the export would hold in plain text; export without that", listed(pathsOf(both)))
	}
	return pathsOf(secret), context.Cause(ctx) // a render that was cut short shows nothing
}

func inSecrets(r *model.Rendered) []string {
	return slices.Sorted(slices.Values(redact.Values(r.Bodies()...)))
}

// inCRDs leaves out a webhook's address and its CA's certificate, which are public.
func inCRDs(r *model.Rendered) (texts []string) {
	for _, o := range crdsOf(r) {
		body := o.Body.DeepCopy()
		unstructured.RemoveNestedField(body.Object, "spec", "conversion")
		texts = append(texts, string(encode(body.Object)))
	}
	return texts
}

func sameAt(path source.ValuePath, a, b map[string]any) bool {
	x, _, _ := unstructured.NestedFieldNoCopy(a, path...)
	y, found, _ := unstructured.NestedFieldNoCopy(b, path...)
	return found && (reflect.DeepEqual(x, y) || textOf(x) == textOf(y))
}

func pathsOf(scalars []scalar) (paths []source.ValuePath) {
	for _, s := range scalars {
		paths = append(paths, s.path)
	}
	return slices.CompactFunc(paths, slices.Equal)
}

// listed names every path, since the user has to act on each.
func listed(paths []source.ValuePath) string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path.String()
	}
	return strings.Join(names, ", ")
}

// checkCopy refuses a chart whose folder has the file that the secret values came from.
func (d *delivery) checkCopy() error {
	if len(d.secret) == 0 {
		return nil
	}
	for _, name := range d.chart.names() {
		var values map[string]any
		_ = yaml.Unmarshal(d.chart[name], &values) // most files are no values
		for _, path := range d.secret {
			value, _, _ := unstructured.NestedFieldNoCopy(d.values, path...)
			if sameAt(path, d.values, values) || strings.TrimSpace(textOf(value)) == strings.TrimSpace(string(d.chart[name])) {
				return fmt.Errorf("the chart's file %s holds %s, which ends up in a Secret, and the export would copy it; move the file out of the chart, or list it in .helmignore", name, path)
			}
		}
	}
	return nil
}

// checkManifests refuses Secrets with values, since manifests are exported as they are.
func checkManifests(r *model.Rendered) error {
	filled := slices.DeleteFunc(contents(r), func(o model.Object) bool { return len(redact.Values(o.Body)) == 0 })
	if len(filled) > 0 {
		return fmt.Errorf("the export would hold the values of %s in plain text; take that out of the source, and create it in another way, such as with SOPS or External Secrets",
			model.FewIDs(model.IDs(filled)))
	}
	return nil
}

var (
	secretKind = regexp.MustCompile(`kind"?: *["']?Secret\b`)
	secretData = regexp.MustCompile(`\b(data|stringData)\b`)
)

// checkPatches refuses a post-renderer that writes into a Secret, since it is exported as it is.
func (h *helmRelease) checkPatches() error {
	for _, renderer := range model.Maps(h.body, "spec", "postRenderers") {
		for _, patch := range model.Maps(renderer, "kustomize", "patches") {
			text := model.Text(patch, "patch")
			if (model.Text(patch, "target", "kind") == model.Secret.Kind || secretKind.MatchString(text)) && secretData.MatchString(text) {
				return fmt.Errorf("%s has a post-renderer that patches a Secret's data, which the export would hold in plain text; pass that by valuesFrom instead", h)
			}
		}
	}
	return nil
}
