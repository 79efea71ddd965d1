package checks

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var pendingRelease = Pass{Check: check.PendingRelease, On: OnDeploy | OnRollback, Run: checkPending}

func checkPending(c check.Check, e pass.Env, _ outline.Outline) {
	for _, h := range e.Both() {
		s := history.Read(h, nil)
		if !s.IsPending() {
			continue
		}
		age := duration.HumanDuration(max(0, e.Now.Sub(s.Latest.Info.LastDeployed)))
		state := fmt.Sprintf("Revision %d of release %s has been %s for %s", s.Latest.Version, h.Release, s.Latest.Info.Status, age)
		if s.Phase == history.Interrupted {
			e.Add(c.Note(pass.Whole, state+". A refit run wrote it; once that run's Lease is free, this one carries on from there."))
		} else {
			e.Add(c.For(h.Release.String()).Block(pass.Whole, state+". Helm is either still running or was killed.",
				"if no Helm is running, {option} to close the revision as failed.", c.Allow()))
		}
	}
}
