package cli

import (
	"errors"
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// helmError is one of refit's, after the words by which scripts know it from Helm. It is printed also for a blocked run.
type helmError struct {
	words string
	cause error
}

func (e helmError) Error() string { return e.words + ": " + e.cause.Error() }
func (e helmError) Unwrap() error { return e.cause }

// lead puts words before an error, unless it is nil.
func lead(words string, err error) error {
	if err == nil {
		return nil
	}
	return helmError{words, err}
}

// helmCauses are Helm's words for errors, the innermost first.
var helmCauses = []helmError{
	{"context deadline exceeded", timeout.Err},
	{"kubernetes cluster unreachable", cluster.ErrUnreachable},
	{"release name check failed", history.ErrNameInUse},
	{"failed pre-install", plan.HookError(helm.HookPreInstall)},
	{"failed post-install", plan.HookError(helm.HookPostInstall)},
	{"pre-upgrade hooks failed", plan.HookError(helm.HookPreUpgrade)},
	{"post-upgrade hooks failed", plan.HookError(helm.HookPostUpgrade)},
}

// inHelmsWords leads an error with what Helm says in the same case. result may be nil.
func inHelmsWords(result *refit.Result, err error) error {
	for _, known := range helmCauses {
		if errors.Is(err, known.cause) {
			err = lead(known.words, err)
		}
	}
	switch {
	case result == nil:
		return err
	case result.Status == refit.Undone && result.Action == "install" && result.RolledBackTo == 0:
		return lead(fmt.Sprintf("release %s failed, and has been uninstalled due to rollback-on-failure being set", result.Release), err)
	case result.Status == refit.Undone:
		return lead(fmt.Sprintf("release %s failed, and has been rolled back due to rollback-on-failure being set", result.Release), err)
	}
	var said []string
	for _, finding := range slices.Backward(result.Findings) {
		if words := helmBlocker(finding); words != "" && !slices.Contains(said, finding.Check) {
			said = append(said, finding.Check)
			err = lead(words, err)
		}
	}
	return err
}

// helmBlocker returns the words with which Helm fails where a finding blocks, if they are well known.
func helmBlocker(f refit.Finding) string {
	if f.Severity != refit.Blocker {
		return ""
	}
	switch id := f.Object; f.Check {
	case check.PendingRelease.Name:
		return "another operation (install/upgrade/rollback) is in progress"
	case check.Unowned.Name, check.OwnedElsewhere.Name:
		return fmt.Sprintf("%s %q in namespace %q exists and cannot be imported into the current release: invalid ownership metadata", id.Kind, id.Name, id.Namespace)
	case check.NamespaceMissing.Name:
		return fmt.Sprintf("namespaces %q not found", id.Name)
	case check.APIVersion.Name:
		return fmt.Sprintf("no matches for kind %q", id.Kind)
	case check.ImmutableField.Name:
		return "field is immutable"
	}
	return ""
}
