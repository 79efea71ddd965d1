package history

import (
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ForHelm returns the state as Helm's install or upgrade takes it. There the verb says what follows a
// failed revision, and only --replace installs over any record. A killed run is still resumed as what it was.
func (s State) ForHelm(expect Expectation) (State, error) {
	switch {
	case s.Moving(), s.Base != nil && s.Base.Extra.OnlyCRDs:
	case expect == New && (s.Phase == Failed || s.Phase == Uninstalled):
		return s, fmt.Errorf("%w: release %s is %s; pass --replace", ErrNameInUse, s.Release, s.Latest.Info.Status)
	case s.Phase == Failed:
		s.Install = expect == NewOrFailed
	case s.Phase == Interrupted && s.Resumed.Extra.Restores == 0:
		s.Install = s.Resumed.Extra.Install
	}
	return s, nil
}

// HelmRollbackTarget is RollbackTarget for Helm's verb, which by default takes the revision before the newest, whatever became of it.
func (s State) HelmRollbackTarget(wanted int) (int, error) {
	switch {
	case wanted != 0:
	case s.Latest.ByRefit() && s.Latest.Extra.Restores > 0 && (s.Phase == Interrupted || s.Untidy):
		wanted = s.Latest.Extra.Restores // a rollback that was stopped
	case s.halfMade() && s.Latest.Version == 1:
		return 0, nil
	default:
		wanted = s.Latest.Version - 1
	}
	if !slices.ContainsFunc(s.History.Heads, func(h model.Head) bool { return h.Revision == wanted }) {
		return 0, fmt.Errorf("release has no %d version", wanted)
	}
	return wanted, nil
}
