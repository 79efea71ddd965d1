package history

import (
	"errors"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestHelmsVerbSaysWhatFollowsAFailure(t *testing.T) {
	installed := model.Extra{Install: true}
	failedInstall := byRefit(1, failed, installed)
	for name, c := range map[string]struct {
		state  State
		expect Expectation
		want   string
	}{
		"an upgrade of a failed install": {stateOf(failedInstall), Either, "upgrade"},
		"an install over it":             {stateOf(failedInstall), New, "refused"},
		"replacing it":                   {stateOf(failedInstall), NewOrFailed, "install"},
		"replacing a failed upgrade":     {stateOf(byHelm(1, deployed), byHelm(2, failed)), NewOrFailed, "install"},
		"an install over a kept history": {stateOf(byHelm(1, common.StatusUninstalled)), New, "refused"},
		"upgrade --install over it":      {stateOf(byHelm(1, common.StatusUninstalled)), Either, "install"},
		"a killed install":               {stateOf(byRefit(1, pending, installed)), New, "install"},
		"a killed upgrade of a failure":  {stateOf(failedInstall, byRefit(2, pending, model.Extra{})), Either, "upgrade"},
		"a killed rollback to the first": {stateOf(byHelm(2, deployed), byRefit(3, pending, model.Extra{Install: true, Restores: 1})), Either, "upgrade"},
		"an install after the CRDs":      {stateOf(byRefit(1, deployed, model.Extra{OnlyCRDs: true})), New, "install"},
	} {
		state, err := c.state.ForHelm(c.expect)
		got := map[bool]string{true: "install", false: "upgrade"}[state.Install]
		if errors.Is(errors.Join(err, state.MayDeploy(c.expect, model.ReleaseID{})), ErrNameInUse) {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestHelmRollbackTarget(t *testing.T) {
	const refused = -1
	one := byHelm(1, superseded)
	for name, c := range map[string]struct {
		state        State
		wanted, want int
	}{
		"from one that failed":    {stateOf(one, byHelm(2, deployed), byHelm(3, failed)), 0, 2},
		"to one that failed":      {stateOf(one, byHelm(2, failed), byRefit(3, deployed, model.Extra{Undo: true, Restores: 1})), 0, 2},
		"a killed rollback":       {stateOf(one, byHelm(2, deployed), byRefit(3, pending, model.Extra{Restores: 1})), 0, 1},
		"a move that never ended": {stateOf(byRefit(1, pending, model.Extra{Progress: model.Progress{From: model.ReleaseID{Name: "old"}}})), 0, 0},
		"a first install":         {stateOf(byHelm(1, deployed)), 0, refused},
		"a named one":             {stateOf(one, byHelm(2, superseded), byHelm(3, deployed)), 1, 1},
		"one that is gone":        {stateOf(byHelm(3, deployed)), 0, refused},
	} {
		got, err := c.state.HelmRollbackTarget(c.wanted)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
