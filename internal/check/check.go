// Package check names and documents everything that a plan can find, and
// decides which findings the user has overridden.
package check

import (
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/model"
)

// Check is one kind of finding. Its name is part of refit's interface.
type Check struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Doc     string `json:"doc"`
	// Override says what --allow does. A check without one cannot be allowed.
	Override string `json:"override,omitempty"`
}

// Named returns the check of that name.
func Named(name string) (Check, error) {
	i := slices.IndexFunc(All, func(c Check) bool { return c.Name == name })
	if i < 0 {
		return Check{}, fmt.Errorf("there is no check named %q; `refit explain` lists them", name)
	}
	return All[i], nil
}

// Block returns a finding that stops the run.
func (c Check) Block(object model.ObjectID, message, fix string) model.Finding {
	return model.Finding{Check: c.Name, Severity: model.Blocker, Object: object, Message: message, Fix: fix}
}

// Warn returns a finding that deserves attention but stops nothing.
func (c Check) Warn(object model.ObjectID, message, fix string) model.Finding {
	return model.Finding{Check: c.Name, Severity: model.Warning, Object: object, Message: message, Fix: fix}
}

// Note returns a finding that only informs.
func (c Check) Note(object model.ObjectID, message, fix string) model.Finding {
	return model.Finding{Check: c.Name, Severity: model.Note, Object: object, Message: message, Fix: fix}
}

// Blocked reports whether any finding stops the run.
func Blocked(findings []model.Finding) bool {
	return slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Severity == model.Blocker })
}
