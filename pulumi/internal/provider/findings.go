package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// crdShared is a check that means something else under Pulumi.
var crdShared = check.CRDShared.Name

// blockSharing makes a blocker of each CRD that another owner holds. That owner
// is typically a resource that Pulumi is about to delete, CRDs and all.
func blockSharing(findings []refit.Finding, allow []string) []refit.Finding {
	out := slices.Clone(findings)
	for i, f := range out {
		if f.Check == crdShared && !slices.Contains(allow, crdShared) && !slices.Contains(allow, crdShared+"="+f.Object.Name) {
			out[i].Severity = refit.Blocker
			out[i].Remedy = refit.Remedy{Text: "to take that release over, set `from` to its NAMESPACE/NAME. " + dropFirst +
				` If the owner is there to stay, set allow: ["crd-shared"].`}
		}
	}
	return out
}

// coreAllowances leaves out crd-shared, which refit has no need to override.
func coreAllowances(allow []string) []string {
	return slices.DeleteFunc(slices.Clone(allow), func(entry string) bool {
		return entry == crdShared || strings.HasPrefix(entry, crdShared+"=")
	})
}

// report logs warnings and notes, and returns all blockers as one error.
func (c *call) report(findings []refit.Finding) error {
	var blockers []string
	for _, f := range findings {
		switch f.Severity {
		case refit.Blocker:
			blockers = append(blockers, describe(f))
		case refit.Warning:
			c.log(diag.Warning, describe(f))
		default:
			c.log(diag.Info, describe(f))
		}
	}
	if len(blockers) == 0 {
		return nil
	}
	return fmt.Errorf("%w\n\n%s", refit.ErrBlocked, strings.Join(blockers, "\n\n"))
}

// conclude reports how a run ended, and returns its error with what became of the release.
func (c *call) conclude(result *refit.Result, err error) error {
	if result == nil {
		return err
	}
	for _, archive := range result.Archives {
		c.log(diag.Info, "Backup: "+archive.String())
	}
	if blockers := c.report(result.Findings); errors.Is(err, refit.ErrBlocked) && blockers != nil {
		return blockers
	}
	if result.Status == refit.Undone {
		return fmt.Errorf("the %s failed and was undone: %w", result.Action, err)
	}
	return err
}

func describe(f refit.Finding) string {
	text := f.Check
	if f.Object != (refit.ObjectID{}) {
		text += " " + f.Object.String()
	}
	text += ": " + f.Message
	if fix := f.Remedy.Word(asInput); fix != "" {
		text += "\nFix: " + fix
	}
	return text
}

// summary counts a plan's changes, and names those that remove an object.
func summary(plan *refit.Result) string {
	counts := map[string]int{}
	var parts, removals []string
	for _, change := range plan.Changes {
		counts[change.Action]++
		if change.Action == "replace" || change.Action == "delete" {
			removals = append(removals, "\n  "+change.Action+" "+change.Object.String())
		}
	}
	for _, action := range []string{"create", "update", "adopt", "replace", "delete", "migrate", "hook"} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", action, counts[action]))
		}
	}
	parts = append(parts, fmt.Sprintf("unchanged %d", plan.Unchanged))
	return fmt.Sprintf("Plan to %s %s/%s: %s%s", plan.Action, plan.Namespace, plan.Release, strings.Join(parts, ", "), strings.Join(removals, ""))
}

// asInput words an option of a remedy as a resource's input.
func asInput(o refit.Option) string {
	switch o.Name {
	case "allow":
		return fmt.Sprintf("set allow: [%q]", o.Value)
	case "take-ownership":
		return `set allow: ["unowned", "owned-elsewhere"]`
	case "from":
		return fmt.Sprintf("set from: %q", o.Value)
	case "create-namespace":
		return "set createNamespace: true"
	case "wait-for-resources":
		return "set waitForResources: true"
	case "set":
		return "set values." + strings.TrimSuffix(o.Value, "=true") + ": true"
	}
	return "run the refit CLI with " + o.Flag() // no input stands for it
}

// errorInputs names inputs in errors, which have no remedy.
var errorInputs = strings.NewReplacer("pass --allow ", "set `allow` to include ", "--allow ", "`allow` entry ", "--from", "`from`")

// anyGroup is coming once a resource could not be planned, since it may bring any CRD.
const anyGroup = "*"

// expect notes the CRDs that a plan writes, which later resources will find changed.
func (p *Provider) expect(plan *refit.Result) {
	for _, change := range plan.Changes {
		if change.Object.Kind == "CustomResourceDefinition" {
			p.coming.Store(model.GroupOf(change.Object.Name), true)
		}
	}
}

// awaitsCRD reports whether a finding is the live CRD's word on an object, and an earlier resource may change that CRD.
func (p *Provider) awaitsCRD(f refit.Finding) bool {
	_, named := p.coming.Load(f.Object.Group)
	_, unknown := p.coming.Load(anyGroup)
	return (named || unknown && strings.Contains(f.Object.Group, ".")) && slices.Contains([]string{check.APIVersion.Name, check.Rejected.Name, check.ImmutableField.Name, check.UnknownField.Name}, f.Check)
}

// deferToUpdate makes warnings of the blockers that an earlier resource may yet
// remove. A preview creates nothing, so such a program could never pass one.
func (p *Provider) deferToUpdate(findings []refit.Finding) []refit.Finding {
	out := slices.Clone(findings)
	for i, f := range out {
		switch {
		case f.Severity == refit.Blocker && (f.Check == check.NamespaceMissing.Name || p.awaitsCRD(f)):
			out[i].Severity = refit.Warning
			out[i].Message = strings.TrimSuffix(f.Message, ".") + ". The update is blocked unless an earlier resource provides for it."
		case p.awaitsCRD(f):
			out[i].Message += " An earlier resource may change its CRD first."
		}
	}
	return out
}
