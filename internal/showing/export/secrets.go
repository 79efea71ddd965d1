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
		texts = append(texts, string(toJSON(body.Object)))
	}
	return texts
}

func sameAt(path source.ValuePath, a, b map[string]any) bool {
	x, _, _ := unstructured.NestedFieldNoCopy(a, path...)
	y, found, _ := unstructured.NestedFieldNoCopy(b, path...)
	return found && (reflect.DeepEqual(x, y) || redact.Scalar(x) == redact.Scalar(y))
}

func pathsOf(scalars []scalar) []source.ValuePath {
	return slices.CompactFunc(model.Map(scalars, func(s scalar) source.ValuePath { return s.path }), slices.Equal)
}

// listed names every path, since the user has to act on each.
func listed(paths []source.ValuePath) string {
	return strings.Join(model.Map(paths, source.ValuePath.String), ", ")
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
			if sameAt(path, d.values, values) || strings.TrimSpace(redact.Scalar(value)) == strings.TrimSpace(string(d.chart[name])) {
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

// writesSecret reports whether a post-renderer's patch sets a Secret's data.
func writesSecret(patch map[string]any) bool {
	text := model.Text(patch, "patch")
	return (model.Text(patch, "target", "kind") == model.Secret.Kind || secretKind.MatchString(text)) && secretData.MatchString(text)
}

// valuesSecret matches the names that valuesFrom gives.
var valuesSecret = regexp.MustCompile(`-values-[0-9a-f]{8}$`)

// valuesFrom returns the Secrets with the values that the export must not hold. None is
// optional, so Flux stops for a missing one and never falls back on the chart's defaults.
func (f flux) valuesFrom() (refs []reference) {
	if f.earlier != nil { // the user need not pass its values again
		refs = slices.DeleteFunc(slices.Clone(f.earlier.Spec.ValuesFrom), func(ref reference) bool { return !valuesSecret.MatchString(ref.Name) })
	}
	if len(f.secret) == 0 {
		return refs
	}
	// Other paths give another name, or a Secret that lacks one of them would pass.
	paths := listed(f.secret)
	ref := reference{Kind: model.Secret.Kind, Name: f.Name + "-values-" + digest([]byte(paths))[:8]}
	f.warn("The chart puts these values into a Secret, so the export does not hold them: %s.\n"+
		"The HelmRelease reads them from the Secret %s/%s, and Flux does not install or upgrade without it.\n"+
		"Before you commit, put them into a values file that stays out of Git, and create or update the Secret:\n  %s | kubectl apply --server-side -f -",
		paths, f.Namespace, ref.Name,
		model.Command("kubectl", "create", "secret", "generic", ref.Name, "-n", f.Namespace, "--from-file=values.yaml=FILE", "--dry-run=client", "-o", "yaml"))
	return append(slices.DeleteFunc(refs, func(other reference) bool { return other == ref }), ref)
}

// publicValues are those that the HelmRelease holds itself.
func (f flux) publicValues() map[string]any {
	values := f.values
	for _, path := range f.secret {
		values = path.Remove(values)
	}
	return values
}
