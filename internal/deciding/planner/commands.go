// Package planner turns what a source wants and what a cluster has into a release's plan. Each command
// lists its passes. A pass returns new decisions; it learns of the cluster only by asking for facts.
package planner

import (
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Apply plans an install, an upgrade or a move.
func Apply(in pass.Input) *plan.Plan {
	return backups.Deploying(in, applyAction(in), func(e pass.Env) *plan.Plan {
		events := deployEvents(in)
		o := deploy(e, events)
		p := revise(e, o, compose(e, o, in.OutOfScope), events, deployLabels(in))
		if p.Record != nil {
			noteKeepAdded(e, o.Objects)
		}
		if in.Scope != pass.OnlyCRDs {
			p.Notes = in.Source.Notes
		}
		return p
	})
}

func applyAction(in pass.Input) string {
	switch {
	case in.Moving():
		return "move"
	case in.Install && (in.Scope != pass.OnlyCRDs || in.Deployed == nil):
		return "install"
	}
	return "upgrade"
}

// deploy outlines an Apply or a Prepare.
func deploy(e pass.Env, events events) outline.Outline {
	o := survey(e, events, e.OutOfScope)
	o.Objects = claim(e, o.Objects)
	if e.Scope != pass.SkipCRDs {
		o.HandBack = handBackCRDs(e, o.Past, o.Objects)
	}
	o = decide(e, o)
	o.Objects = findHookDependents(e, o.Objects)
	o.Resizes = growClaims(e, o.Objects)
	if e.Previous != nil {
		o.Installed = e.Previous.Chart
	}
	checks.Run(e, o, checks.OnDeploy)
	return move.Over(e, o)
}

// Rollback plans the way back to target, of which Source is the rendering.
func Rollback(in pass.Input, target *model.Record) *plan.Plan {
	in.Install = false // also where nothing is deployed
	return backups.Deploying(in, "rollback", func(e pass.Env) *plan.Plan {
		events := hookEvents(in, helm.HookPreRollback, helm.HookPostRollback)
		o := survey(e, events, model.Object.AmongCRDs)
		o.Objects = claim(e, keepLiveCRDs(e, o.Objects))
		o.HandBack = handBackCRDs(e, o.Past, o.Objects)
		o = decide(e, o)
		checkOlderAPIs(e, target)
		checks.Run(e, o, checks.OnRollback)
		return revise(e, o, rolledBack(e, compose(e, o, model.Object.AmongCRDs), target), events, rollbackLabels(target))
	})
}

// survey sets the source beside the cluster, and prunes what the records hold and the source does not, unless it stays.
func survey(e pass.Env, events events, stays func(model.Object) bool) outline.Outline {
	past := e.Recall(e.Ask, e.Report)
	objs := fitCRDs(e, append(giveBack(e, manifestOf(e), past), hooksOf(e, events)...))
	leaving := needed(e, unwanted(e, objs, held(e, stays)))
	live := read(e, objs, leaving)
	return outline.Outline{Objects: withPredecessors(see(e, objs, live), past), Pruning: findAbandoned(e, prune(e, leaving, live, nil), live), Live: live, Past: past}
}

// decide finds out what writing the claimed objects would do.
func decide(e pass.Env, o outline.Outline) outline.Outline {
	o.Objects = move.Overlap(e, compareCRDs(e, move.RepointOwn(e, o.Objects)))
	catalog := withCRDs(e, o.Objects)
	o.Objects = validateLocally(e, awaitKinds(e, o.Objects, catalog))
	o = tryWrites(e, o)
	o.Objects = assessCRDs(e.Assessor(), o.Objects)
	o.NextCatalog = withComing(catalog, o.Objects)
	o.Repoints = move.RepointOthers(e, o.Objects, o.Pruning)
	return o
}
