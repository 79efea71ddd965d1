package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ErrNoRelease is wrapped by the error for a release that has no records, or is uninstalled.
var ErrNoRelease = errors.New("release not found")

// ErrNameInUse is wrapped by the error for an install of a release that exists.
var ErrNameInUse = errors.New("cannot reuse a name that is still in use")

// NotFound returns the error for a release that is not there.
func NotFound(id model.ReleaseID) error {
	return fmt.Errorf("%w: %s in namespace %s", ErrNoRelease, id.Name, id.Namespace)
}

// Expectation is what the user says about the release's existence.
type Expectation int

// These are Helm's upgrade --install, install, upgrade and install --replace.
const (
	Either Expectation = iota
	New
	Existing
	NewOrFailed
)

// MayDeploy returns why an install, an upgrade or a move cannot begin. from is the release that the user has named to move, or zero.
func (s State) MayDeploy(expect Expectation, from model.ReleaseID) error {
	switch {
	case s.Moving() && s.From.Release == s.Release:
		return fmt.Errorf("--from names the release itself, whose records are in namespace %s", s.From.StorageNamespace)
	case s.Moving():
	case from.Name != "" && !s.History.Living():
		return fmt.Errorf("--from: %w", NotFound(from))
	case !s.Install && (expect == New || expect == NewOrFailed && s.Phase != Failed):
		return fmt.Errorf("%w: release %s exists; use `refit apply` or `refit upgrade`", ErrNameInUse, s.Release)
	case expect == Existing && !s.History.Living():
		return fmt.Errorf("%w; use `refit apply` or pass --install", NotFound(s.Release))
	}
	return nil
}

// RollbackTarget returns the revision that a rollback goes to: the wanted one or, for 0, the one that was deployed
// before. It returns 0 for a release that was never deployed and has taken objects over, which then only gives those back.
func (s State) RollbackTarget(wanted int) (int, error) {
	target := cmp.Or(wanted, s.deployedBefore())
	switch {
	case target == 0 && s.halfMade():
		return 0, nil
	case target == 0:
		return 0, fmt.Errorf("release %s has no earlier revision that was deployed", s.Release)
	case !slices.ContainsFunc(s.History.Heads, func(h model.Head) bool { return h.Revision == target }):
		return 0, fmt.Errorf("release %s has no revision %d; `refit history` lists them", s.Release, target)
	}
	return target, nil
}

func (s State) halfMade() bool {
	return s.Stopped() && s.Deployed == nil && s.Latest.ByRefit() && (len(s.Latest.Extra.Existed) > 0 || s.Latest.Extra.From.Name != "")
}

// deployedBefore passes over failed revisions, which Helm's choice does not.
func (s State) deployedBefore() int {
	before := s.Latest.Version
	switch notes := s.Latest.Extra; {
	case s.Phase == Uninstalled:
		return s.Latest.Version
	case !s.Latest.ByRefit():
	case notes.Undo:
		before = notes.Restores // that revision is the present state
	case notes.Restores > 0 && (s.Phase == Interrupted || s.Untidy):
		return notes.Restores // a rollback that was stopped
	}
	for _, head := range slices.Backward(s.History.Heads) {
		if head.Revision < before && (head.Status == common.StatusDeployed || head.Status == common.StatusSuperseded) {
			return head.Revision
		}
	}
	return 0
}
