package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
)

// Named returns the check of that name.
func Named(name string) (check.Check, error) {
	texts := All()
	i := slices.IndexFunc(texts, func(c check.Check) bool { return c.Name == name })
	if i < 0 {
		return check.Check{}, fmt.Errorf("there is no check named %q; `refit explain` lists them", name)
	}
	return texts[i], nil
}

// Allow reads overrides of the form CHECK, CHECK=OBJECT or CHECK=RISK.
func Allow(specs []string) (check.Allowances, error) {
	var allowed check.Allowances
	for _, spec := range specs {
		name, object, scoped := strings.Cut(strings.TrimSpace(spec), "=")
		c, err := Named(name)
		switch {
		case err != nil:
			return nil, fmt.Errorf("--allow %s: %w", spec, err)
		case c.Override == "":
			return nil, fmt.Errorf("--allow %s: this check has no override; see `refit explain %s`", spec, name)
		case scoped && object == "":
			return nil, fmt.Errorf("--allow %s: name an object after the equals sign, such as Deployment/shop/web", spec)
		}
		allowed = allowed.With(c, object)
	}
	return allowed, nil
}

// Split cuts a list of overrides at its commas. One within an object's name stays, unless a check's name follows it.
func Split(list string) (specs []string) {
	for part := range strings.SplitSeq(list, ",") {
		name, _, scoped := strings.Cut(strings.TrimSpace(part), "=")
		_, unknown := Named(name)
		last := len(specs) - 1
		if unknown != nil && !scoped && last >= 0 && strings.Contains(specs[last], "=") {
			specs[last] += "," + part
		} else {
			specs = append(specs, part)
		}
	}
	return specs
}
