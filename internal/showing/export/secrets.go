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
	"github.com/refit-k8s/refit/internal/deciding/redact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// secretValues returns the paths of the values that the chart puts into a Secret, and of their copies.
func (d *delivery) secretValues(ctx context.Context) ([]source.ValuePath, error) {
	own := ownScalars(d.rendering.Rendered, d.values)
	secret, err := d.trace(ctx, d.values, own, inSecrets)
	return pathsOf(slices.DeleteFunc(own, func(s scalar) bool { return !slices.ContainsFunc(secret, s.repeats) })), err
}

// repeats reports whether a scalar is another or, unless that is too short to tell, has it as its text or as a URL's password.
func (s scalar) repeats(other scalar) bool {
	const shortest = 6
	return s.index == other.index || len(other.text) >= shortest && (s.text == other.text || strings.Contains(s.text, ":"+other.text+"@"))
}

// checkCRDs refuses a value that the chart puts into a Secret and into a CRD, since CRDs are exported rendered.
func (in *input) checkCRDs(ctx context.Context, r *model.Rendered) error {
	inCRD, err := in.trace(ctx, r.Values, ownScalars(r, r.Values), inCRDs)
	if err != nil {
		return err
	}
	both, err := in.trace(ctx, r.Values, inCRD, inSecrets)
	if len(both) > 0 {
		return fmt.Errorf("the chart puts %s into a Secret and into a CRD, which the export would hold in plain text; export without that", listed(pathsOf(both)))
	}
	return err
}

// ownScalars leaves out the values that the chart has published as its defaults. It returns none if r has no Secret's values.
func ownScalars(r *model.Rendered, values map[string]any) (own []scalar) {
	if len(inSecrets(r)) == 0 {
		return nil
	}
	defaults, _ := util.CoalesceValues(r.Chart, nil) // the render has just coalesced them
	mapScalars(values, func(s scalar, value any) any {
		if s.text != "" && !sameAt(s.path, values, defaults) {
			own = append(own, s)
		}
		return value
	})
	return own
}

func inSecrets(r *model.Rendered) []string {
	return slices.Sorted(slices.Values(redact.Values(r.Bodies()...)))
}

// inCRDs leaves out a webhook's address and its CA's certificate, which are public.
func inCRDs(r *model.Rendered) (texts []string) {
	for _, o := range crdsOf(r) {
		body := o.Body.DeepCopy()
		unstructured.RemoveNestedField(body.Object, "spec", "conversion")
		text, err := body.MarshalJSON()
		must(err)
		texts = append(texts, string(text))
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
