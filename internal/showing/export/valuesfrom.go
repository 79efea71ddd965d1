package export

import (
	"regexp"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// valuesSecret matches the names that valuesFrom gives.
var valuesSecret = regexp.MustCompile(`-values-[0-9a-f]{8}$`)

// valuesFrom returns the Secrets with the values that the export must not hold. None is
// optional, so Flux stops for a missing one and never falls back on the chart's defaults.
func (f flux) valuesFrom() (refs []valuesReference) {
	if f.earlier != nil { // the user need not pass its values again
		refs = slices.DeleteFunc(slices.Clone(f.earlier.Spec.ValuesFrom), func(ref valuesReference) bool { return !valuesSecret.MatchString(ref.Name) })
	}
	if len(f.secret) == 0 {
		return refs
	}
	// Other paths give another name, or a Secret that lacks one of them would pass.
	paths := listed(f.secret)
	ref := valuesReference{Kind: model.Secret.Kind, Name: f.Name + "-values-" + digest([]byte(paths))[:8]}
	f.warn("The chart puts these values into a Secret, so the export does not hold them: %s.\n"+
		"The HelmRelease reads them from the Secret %s/%s, and Flux does not install or upgrade without it.\n"+
		"Before you commit, put them into a values file that stays out of Git, and create or update the Secret:\n  %s | kubectl apply --server-side -f -",
		paths, f.Namespace, ref.Name,
		model.Command("kubectl", "create", "secret", "generic", ref.Name, "-n", f.Namespace, "--from-file=values.yaml=FILE", "--dry-run=client", "-o", "yaml"))
	return append(slices.DeleteFunc(refs, func(other valuesReference) bool { return other == ref }), ref)
}

// publicValues are those that the HelmRelease holds itself.
func (f flux) publicValues() map[string]any {
	values := f.values
	for _, path := range f.secret {
		values = path.Remove(values)
	}
	return values
}
