// Package check names and documents everything that a plan can find, and
// decides which findings the user has overridden.
package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Check is one kind of finding. Its name is part of refit's interface.
type Check struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Doc     string `json:"doc"`
	// Override says what --allow does. A check without one cannot be allowed.
	Override string `json:"override,omitempty"`

	field      string
	cause      string
	risk       string
	afterwards string
	affected   []model.ObjectID
}

// Text returns the check itself, for a list that also has checks with functions.
func (c Check) Text() Check { return c }

// At returns the check for findings about a field.
func (c Check) At(field string) Check {
	c.field = field
	return c
}

// Because returns the check for findings that a report folds into one, with cause as its message.
func (c Check) Because(cause string) Check {
	c.cause = cause
	return c
}

// For returns the check for one of its risks that concern no one object. An override can name that as it does an object.
func (c Check) For(risk string) Check {
	c.risk = risk
	return c
}

// Of returns the check for findings that affect some objects.
func (c Check) Of(affected []model.ObjectID) Check {
	c.affected = affected
	return c
}

// Afterwards returns the check for warnings whose fix must come before the run. Once that is done they give this one.
func (c Check) Afterwards(fix string) Check {
	c.afterwards = fix
	return c
}

// Block returns a finding that stops the run. fix has {option} for each of the options.
// An override among them is narrowed to the finding's object or risk.
func (c Check) Block(object model.ObjectID, message, fix string, options ...model.Option) model.Finding {
	remedy := model.Remedy{Text: fix, Options: slices.Clone(options)}
	for i, option := range options {
		if option.Name == "allow" && !strings.Contains(option.Value, "=") {
			remedy.Options[i] = Check{Name: option.Value, risk: c.risk}.AllowFor(object)
		}
	}
	return model.Finding{
		Check: c.Name, Severity: model.Blocker, Object: object, Field: c.field, Affected: c.affected, Message: message, Cause: c.cause, Risk: c.risk,
		Remedy: remedy, Fix: remedy.Word(func(o model.Option) string { return "pass " + o.Flag() }), Afterwards: c.afterwards,
	}
}

// Warn returns a finding that deserves attention but stops nothing.
func (c Check) Warn(object model.ObjectID, message, fix string, options ...model.Option) model.Finding {
	finding := c.Block(object, message, fix, options...)
	finding.Severity = model.Warning
	return finding
}

// Note returns a finding that only informs.
func (c Check) Note(object model.ObjectID, message string) model.Finding {
	return model.Finding{Check: c.Name, Severity: model.Note, Object: object, Field: c.field, Affected: c.affected, Message: message, Cause: c.cause}
}

// Final returns a blocker that no override lifts, since the run would then leave its object out.
func Final(blocker model.Finding) model.Finding {
	blocker.Final = true
	return blocker
}

// The switches that a fix can name.
var (
	TakeOwnership   = model.Option{Name: "take-ownership"}
	CreateNamespace = model.Option{Name: "create-namespace"}
	SkipCRDs        = model.Option{Name: "skip-crds"}
	NoBackup        = model.Option{Name: "no-backup"}
	NoHooks         = model.Option{Name: "no-hooks"}
	Yes             = model.Option{Name: "yes"}
)

// Option returns one that takes a value, such as from or set.
func Option(name, value string) model.Option { return model.Option{Name: name, Value: value} }

// Allow returns the option that overrides the check, for Block to narrow.
func (c Check) Allow() model.Option { return Option("allow", c.Name) }

// AllowFor returns the option that overrides the check for its risk, if it has one, and otherwise for some objects.
func (c Check) AllowFor(ids ...model.ObjectID) model.Option {
	if c.risk != "" {
		return Option("allow", c.Name+"="+encode(c.risk))
	}
	var specs []string
	for _, id := range ids {
		if id.Name != "" {
			specs = append(specs, c.Name+"="+Subject(id))
		}
	}
	return Option("allow", cmp.Or(strings.Join(specs, ","), c.Name))
}

// Blocked reports whether any finding stops the run.
func Blocked(findings []model.Finding) bool {
	return slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Severity == model.Blocker })
}
