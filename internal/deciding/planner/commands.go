// Package planner turns what a source wants and what a cluster has into a plan.
// Each command lists its passes. A pass takes values and returns new ones; it
// learns of the cluster only by asking for facts, and tells only the report.
package planner

import (
	"cmp"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// Apply plans an install, an upgrade or a move.
func Apply(in Input) *plan.Plan {
	return deploying(in, applyAction(in), func(e env) *plan.Plan {
		events := deployEvents(in)
		o := deploy(e, events)
		o.objects = arrangeWorkloads(e, o, in.Stopped())
		record := compose(e, o, in.outOfScope)
		p := revise(e, o, record, events, deployLabels(in))
		if p.Record != nil {
			noteKeepAdded(e, o.objects)
		}
		if in.Scope != OnlyCRDs {
			p.Notes = in.Source.Notes
		}
		return p
	})
}

// Prepare plans only what Helm cannot do of an install or an upgrade.
func Prepare(in Input) *plan.Plan {
	helmCreates := !in.CreateNamespace
	in.CreateNamespace = true // if refit does not, Helm may
	return deploying(in, "prepare", func(e env) *plan.Plan {
		o := deploy(e, deployEvents(in))
		o.objects = arrangeWorkloads(e, o, true)
		record := compose(e, o, in.outOfScope)
		checkHelm(e, o, record, e.Findings())
		return preparation(e, o, record, helmCreates)
	})
}

// deploy outlines an Apply or a Prepare.
func deploy(e env, events events) outline {
	checkPending(e)
	past := e.Recall(e.Ask, e.Report)
	objs := fitCRDs(e, append(giveBack(e, manifestOf(e), past), hooksOf(e, events)...))
	checkSwitches(e, objs)
	leaving := dropped(e, objs, e.outOfScope)
	live := read(e, objs, leaving)
	objs = withPredecessors(claim(e, see(e, objs, live)), past)
	checkGitOps(e, objs, leaving, live)
	o := foresee(e, objs, findAbandoned(e, prune(e, leaving, live, nil), live), live)
	if o.past = past; e.Scope != SkipCRDs {
		o.handBack = handBackCRDs(e, past, objs)
	}
	checkRetention(e, o.objects)
	checkChart(e, o.pruning)
	checkValues(e)
	checkRendering(e, o)
	checkRoles(e, o)
	checkVersions(e, o.objects)
	checkShadows(e, o.objects)
	return moveOver(e, o)
}

// foresee finds out what writing the objects would do.
func foresee(e env, objs objects, pruning pruning, live facts.Objects) outline {
	checkNamespaces(e, objs, live)
	objs = overlap(e, compareCRDs(e, repointOwn(e, objs)))
	catalog := withCRDs(e, objs)
	objs, pruning = tryWrites(e, checkAgainstNewCRDs(e, checkServed(e, objs, catalog)), pruning, live)
	objs = assessCRDs(e.assessor(), objs)
	checkSecrets(e, objs)
	advise(e, objs)
	return outline{objects: objs, pruning: pruning, catalog: withComing(catalog, objs), live: live, repoints: repointOthers(e, objs, pruning)}
}

// Rollback plans the way back to target, of which Source is the rendering.
func Rollback(in Input, target *model.Record) *plan.Plan {
	return deploying(in, "rollback", func(e env) *plan.Plan {
		events := hookEvents(in, helm.HookPreRollback, helm.HookPostRollback)
		checkPending(e)
		checkOlderAPIs(e, target)
		past := e.Recall(e.Ask, e.Report)
		objs := fitCRDs(e, append(giveBack(e, manifestOf(e), past), hooksOf(e, events)...))
		leaving := dropped(e, objs, model.Object.AmongCRDs)
		live := read(e, objs, leaving)
		objs = withPredecessors(claim(e, keepLiveCRDs(e, see(e, objs, live))), past)
		checkGitOps(e, objs, leaving, live)
		o := foresee(e, objs, findAbandoned(e, prune(e, leaving, live, nil), live), live)
		checkRetention(e, o.objects)
		o.objects, o.past, o.handBack = arrangeWorkloads(e, o, in.Stopped()), past, handBackCRDs(e, past, objs)
		return revise(e, o, rolledBack(e, compose(e, o, model.Object.AmongCRDs), target), events, rollbackLabels(target))
	})
}

// Undo plans the way back from History's pending revision, under that run's locks. Source is the rendering
// of the deployed one, or has no objects.
func Undo(in Input, writes []undo.Entry) *plan.Plan {
	in.Scope, in.Labels = Whole, nil
	return command(in, "rollback", func(e env) *plan.Plan {
		events := hookEvents(in, helm.HookPreRollback, helm.HookPostRollback)
		o := goBack(e, e.RecallOwners(e.Ask, e.Report), writes, events)
		p := &plan.Plan{Catalog: o.catalog, Stages: reversal(e, o, events), BackupHome: backupHome(e)}
		p.Record, p.Commit = undone(e, o)
		return p
	})
}

// GiveUp plans the undo of a release that is HalfMade.
func GiveUp(in Input) *plan.Plan {
	return deploying(in, "rollback", func(e env) *plan.Plan {
		past, latest := e.Recall(e.Ask, e.Report), in.Latest
		o := goBack(e, past, undo.Entries(past.Snapshot), events{})
		_, drop := undone(e, o)
		return &plan.Plan{Catalog: o.catalog, Locks: locks(e), Commit: slices.Concat(reversal(e, o, events{}), Close(latest, plan.ClosePending(latest)), drop)}
	})
}

// Uninstall plans a release's removal. Source supplies the hooks alone.
func Uninstall(in Input) *plan.Plan {
	return deploying(in, "uninstall", func(e env) *plan.Plan {
		past := e.Recall(e.Ask, e.Report)
		events := deleteEvents(e, past)
		var purge inventory
		if in.Purge {
			purge = takeInventory(e)
		}
		objs := append(giveBack(e, nil, past), runnable(e, hooksOf(e, events), events.post, purge.kinds(in.Purge))...)
		leaving := ownLeaving(e, objs, past)
		backup := purge.backup()
		if !in.Purge {
			backup, leaving = exposeToHooks(e, objs, leaving)
		}
		live := read(e, objs, leaving)
		if in.Purge || in.Phase != history.Uninstalling { // else its manager has asked for this
			checkGitOps(e, nil, leaving, live)
		}
		if in.Purge {
			checkPurge(e, purge, past, running(leaving, live))
		}
		o := outline{live: live, handBack: handBackCRDs(e, past, nil), pruning: findAbandoned(e, prune(e, leaving, live, purge.kinds(in.Purge)), live)}
		o.objects, o.pruning = tryWrites(e, checkServed(e, overlap(e, claim(e, see(e, objs, live))), in.Catalog), o.pruning, live)
		o.objects = arrangeWorkloads(e, o, in.Stopped())
		checkConversionsLeft(e, o.pruning)
		return removalOf(e, o, events, purge, backup, strayWebhooks(e, o))
	})
}

// Backup plans an archive of all that hangs on a release's CRDs.
func Backup(in Input) *plan.Plan {
	return command(in, "backup", func(e env) *plan.Plan {
		return archiving(e, takeInventory(e))
	})
}

// Drift compares the cluster with a revision, of which Source has the objects. Its plan never runs.
func Drift(in Input, revision *model.Record) *plan.Plan {
	e := begin(in)
	objs := compareStored(e, revision)
	checkOutsideManifest(e, revision)
	reportEdits(e, objs)
	p := describe(e, "drift", repairs(e, objs))
	p.Revision = revision.Version
	return e.Forecast(p, in.Cluster)
}

// Migrate plans the rewriting of the objects of the live CRDs in Source.
func Migrate(in Input) *plan.Plan {
	return command(in, "migrate", migration)
}

// Check finds what a source's CRDs would do to a cluster's objects, and to those from files.
func Check(in Input, files []model.Object) *plan.Plan {
	in.Ask = in.Ask.WithFiles(files)
	e := begin(in)
	if tooOld(e) {
		return e.Forecast(describe(e, "check", &plan.Plan{}), in.Cluster)
	}
	objs := compareOnly(e, manifestOf(e).where(func(o object) bool { return model.Is(o.ID, model.CRD) || model.Custom(o.ID) }))
	objs = readDryRuns(e, excuseDenials(e, dryRun(e, objs)))
	return comparison(e, e.assessor(), objs, files)
}

// CheckOffline is Check with an older source in place of a cluster. files is nil if none was given.
func CheckOffline(in Input, old *model.Rendered, files *model.Rendered) (*plan.Plan, error) {
	var err error
	if in.Ask, err = asCluster(old, files, in.Catalog.Minor()); err != nil {
		return nil, err
	}
	e := begin(in)
	objs := compareOnly(e, manifestOf(e))
	compareImmutable(e, objs)
	if slices.ContainsFunc(objs, object.writes) {
		e.Skip("There is no server to ask whether it accepts the CRDs")
	}
	assessor := e.assessor()
	assessor.Offline = true
	return comparison(e, assessor, objs, cmp.Or(files, &model.Rendered{}).Objects), nil
}
