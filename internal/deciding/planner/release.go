package planner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const oldestMinor = 22

var whole model.ObjectID // the subject of a finding about the release itself

func tooOld(e env) bool {
	minor := e.Catalog.Minor()
	return minor > 0 && minor < oldestMinor && e.Stands(check.ServerVersion.Block(whole,
		fmt.Sprintf("The cluster runs %s, and refit needs Kubernetes 1.%d or later.", e.Catalog.Server.GitVersion, oldestMinor),
		"`refit export crds --kube-version` writes CRDs that kubectl can apply to it."))
}

func checkPending(e env) {
	for _, h := range e.Both() {
		s := history.Read(h, nil)
		if !s.IsPending() {
			continue
		}
		latest := s.Latest
		age := duration.HumanDuration(max(0, e.Now.Sub(latest.Info.LastDeployed)))
		state := fmt.Sprintf("Revision %d of release %s has been %s for %s", latest.Version, h.Release, latest.Info.Status, age)
		if s.Phase == history.Interrupted {
			e.Add(check.PendingRelease.Note(whole, state+". A refit run wrote it; once that run's Lease is free, this one carries on from there."))
		} else {
			e.Add(check.PendingRelease.For(h.Release.String()).Block(whole, state+". Helm is either still running or was killed.",
				"if no Helm is running, {option} to close the revision as failed.", check.PendingRelease.Allow()))
		}
	}
}

// checkSwitches looks for CRDs that a value would turn on, and that the cluster lacks.
func checkSwitches(e env, objs objects) {
	var options []model.Option
	var unserved []model.ObjectID
	for _, s := range e.Source.Switches {
		options = append(options, check.Option("set", s.Value+"=true"))
		for _, o := range s.CRDs {
			if !slices.Contains(unserved, o.ID) && len(e.Catalog.Kinds[model.KindOf(o.Body).GroupKind].Versions) == 0 {
				unserved = append(unserved, o.ID)
			}
		}
	}
	fix := ""
	if len(options) > 0 {
		fix = strings.Repeat("{option} or ", len(options)-1) + "{option}."
	}
	if e.Scope == OnlyCRDs && len(objs) == 0 {
		e.Add(check.CRDSwitch.Block(whole, "The source has no CRDs.", fix, options...))
		return
	}
	live := e.Ask.Get(unserved...) // only a CRD that can be read overrules discovery
	if absent := slices.DeleteFunc(unserved, func(id model.ObjectID) bool { return live[id].Value != nil }); len(absent) > 0 {
		e.Add(check.CRDSwitch.Of(absent).Warn(whole, "The chart renders no CRDs, and the cluster lacks "+model.FewPaths(absent)+".", fix, options...))
	}
}

// checkChart guards against naming the wrong release.
func checkChart(e env, pruning pruning) {
	for _, base := range []*model.Record{e.Base, e.FromBase} {
		workloads := slices.DeleteFunc(idsOf(pruning.deletions), func(id model.ObjectID) bool { return !model.RollsPods(id) || !base.Lists(id) })
		if len(workloads) > 0 && base.Chart.Name() != e.Source.Chart.Name() {
			e.Add(check.ChartChanged.For(base.ID().String()).Block(whole,
				fmt.Sprintf("Release %s was installed from %q, not %q. Applying this would delete %s.", base.ID(), base.Chart.Name(), e.Source.Chart.Name(), model.FewIDs(workloads)),
				"check the release's name, or {option}.", check.ChartChanged.Allow()))
		}
	}
}
