package planner

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

const unknownFieldWarning = "unknown field "

// UnknownFields returns those of an object that its dry run did not know.
func UnknownFields(o outline.Object) []string { return warnedOf(o.DryRun.Value.Warnings) }

// checkUnknownFields reports the fields that a dry run dropped, also if it was refused for something else.
func checkUnknownFields(e pass.Env, o outline.Object) {
	outcome := o.DryRun.Value
	if apierr.LiveUntyped(outcome.Untyped) {
		return // server-side apply has taken the source, so the warnings are about the live object
	}
	unknown := warnedOf(outcome.Warnings)
	complete := len(unknown) > 0
	if !complete {
		unknown = undeclared(outcome.Untyped)
	}
	if len(unknown) == 0 {
		return
	}
	misspelt := misspeltAmong(o, unknown, complete)
	if len(misspelt) == 0 {
		e.Add(check.UnknownField.At(unknown[0]).Warn(o.ID, "This server is too old for, and drops: "+model.Few(unknown)+".", ""))
		return
	}
	found := check.UnknownField.At(misspelt[0])
	message := "The server does not know, and would drop: " + model.Few(misspelt) + "."
	switch {
	case goesBack(e, o):
		e.Add(found.Warn(o.ID, message, ""))
	case e.AssumeComing && model.Custom(o.ID):
		e.Add(found.Warn(o.ID, message, "check the spelling and the indentation, or have an earlier release upgrade the CRD."))
	case model.Custom(o.ID):
		e.Add(found.Block(o.ID, message, "check the spelling, the indentation and the CRD's version, or {option} to go without.", found.AllowFor(o.ID)))
	default:
		e.Add(found.Block(o.ID, message, "check the spelling and the indentation, or {option} to go without.", found.AllowFor(o.ID)))
	}
}

// goesBack reports whether an object comes from a record or a snapshot, which the user cannot correct.
func goesBack(e pass.Env, o outline.Object) bool { return e.Source.Stored || o.Restores != nil }

func warnedOf(warnings []string) (paths []string) {
	for _, warning := range warnings {
		if path, found := strings.CutPrefix(warning, unknownFieldWarning); found {
			paths = append(paths, strings.Trim(path, `"`))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

var notDeclared = regexp.MustCompile(`(?m)(?:: |^ +)\.(.+?): field not declared in schema`)

// undeclared reads the refusal of server-side apply, which is all that a server
// before 1.25 says. It names only the first unknown field of each map.
func undeclared(refusal error) []string {
	return model.Map(notDeclared.FindAllStringSubmatch(fmt.Sprint(refusal), -1), func(match []string) string { return match[1] })
}

// misspeltAmong leaves out the fields that a newer Kubernetes has. Unless unknown is complete, it adds those that none has.
func misspeltAmong(o outline.Object, unknown []string, complete bool) []string {
	if o.IsCRD() {
		return nil // crd-typo has blocked those
	}
	typos, typed := fields.Typos(o.First().Object)
	if !typed {
		return unknown
	}
	return slices.DeleteFunc(typos, func(typo string) bool {
		return complete && !slices.ContainsFunc(unknown, func(path string) bool { return withoutIndexes(path) == withoutIndexes(typo) })
	})
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// withoutIndexes is for a patch, whose lists also have the items that others added.
func withoutIndexes(path string) string { return listIndex.ReplaceAllString(path, "") }
