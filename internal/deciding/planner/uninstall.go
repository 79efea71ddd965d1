package planner

import (
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/purge"
)

// Uninstall plans a release's removal. Source supplies the hooks alone.
func Uninstall(in pass.Input) *plan.Plan {
	return backups.Deploying(in, "uninstall", func(e pass.Env) *plan.Plan {
		past := e.Recall(e.Ask, e.Report)
		events := deleteEvents(e, past)
		var purged purge.Inventory
		if in.Purge {
			purged = purge.TakeInventory(e)
		}
		objs := append(giveBack(e, nil, past), runnable(e, hooksOf(e, events), events.post, purged.Kinds(in.Purge))...)
		leaving := ownLeaving(e, objs, past)
		backup := purged.Backup()
		if !in.Purge {
			backup, leaving = purge.ExposeToHooks(e, objs, leaving)
		}
		live := read(e, objs, leaving)
		o := tryWrites(e, outline.Outline{
			Objects: awaitKinds(e, claim(e, see(e, objs, live)), in.Catalog), Live: live, HandBack: handBackCRDs(e, past, nil),
			Pruning: findAbandoned(e, prune(e, leaving, live, purged.Kinds(in.Purge)), live),
		})
		if in.Purge {
			purge.Check(e, purged, past, o)
		}
		checks.Run(e, o, checks.OnUninstall)
		return removalOf(e, o, events, purged, backup)
	})
}

func deleteEvents(e pass.Env, past history.Past) events {
	hooks := hookEvents(*e.Input, helm.HookPreDelete, helm.HookPostDelete)
	if past.HalfMoved() && len(hooksOf(e, hooks)) > 0 {
		e.Skip("The delete hooks do not run, since they could remove what the release that was being moved still needs")
		return events{}
	}
	return hooks
}

// ownLeaving lists what an uninstall removes: all that the records hold, but for what goes back to others.
func ownLeaving(e pass.Env, objs outline.Objects, past history.Past) []outline.Removal {
	leaving := slices.DeleteFunc(held(e, nil), func(r outline.Removal) bool { return objs.Find(r.ID) != nil || past.FormerOwner(r.ID) != nil })
	if past.HalfMoved() {
		for _, id := range e.Latest.Extra.Copied {
			leaving = append(leaving, outline.Removal{ID: id})
		}
	}
	return leaving
}

// removalOf lays out an uninstall. Nothing of it is undone.
func removalOf(e pass.Env, o outline.Outline, events events, purged purge.Inventory, backup plan.Backup) *plan.Plan {
	steps := order.Arrange(e, o, e.Stopped())
	objects, crds := purge.Stages(e, purged)
	s := slices.Concat(
		backups.Stage(e, backup, o.Objects, o.Pruning.Deletions),
		steps.Clear(outline.BeforeHooks),
		plan.Do("Handing CRDs back", o.HandBack...),
		steps.Writes(steps.AwaitRestored()),
		objects,
	)
	if e.Phase != history.Uninstalling { // else they have run, and what they need may be gone
		s = append(s, steps.Hooks(events.pre)...)
	}
	if e.History.Living() {
		s = append(s, plan.Do("", plan.DropSnapshots{Release: e.History.Stored()}, plan.CloseRecord{
			Revision: plan.Revision{Release: e.History.Stored(), Number: e.Latest.Version}, Status: common.StatusUninstalling, Description: "Deletion in progress",
		})...)
	}
	first, rest := order.FinishFirst(e, o.Pruning.At(outline.AtTheEnd), e.Wait)
	stop, rest := strayStages(strayWebhooks(e, o), rest)
	return &plan.Plan{Locks: pass.Locks(e), Commit: slices.Concat(
		s, crds, first, stop, order.InHelmOrder(rest, e.Wait), order.Abandoned(o.Pruning), steps.Hooks(events.post), order.CloseAll(e),
	)}
}

// strayWebhooks finds the webhook configurations that would still call a deleted
// Service. It returns those that the operator made at run time, if the user purges.
func strayWebhooks(e pass.Env, o outline.Outline) (strays []plan.Deletion) {
	deleted := o.Pruning.Deleted
	configs, err := e.Ask.List(model.MutatingWebhooks, model.ValidatingWebhooks)
	if err != nil {
		e.Skip("Webhook configurations could not be listed, so none that the operator made at run time was looked for")
	}
	for _, config := range configs {
		id := model.IDOf(config)
		services := model.WebhookServices(config)
		marked := owner.Of(config, nil).Release
		switch {
		case deleted.Has(id) || o.Objects.Find(id) != nil || !slices.ContainsFunc(services, deleted.Has):
		case e.Purge && (marked.Name == "" || marked == e.Release) && deleted.HasAll(services...):
			strays = append(strays, plan.Deletion{Live: config, Detail: "made at run time; it calls " + services[0].String()})
		default:
			e.Add(check.WebhookDown.Warn(id, "It is not the release's, and calls a Service that the uninstall deletes. Requests that it matches may then fail.",
				"afterwards run: "+check.DeleteCommand(id)))
		}
	}
	return strays
}

// strayStages stop the operator, which would make its webhook configurations
// again, and delete those before they can refuse the rest of the uninstall.
func strayStages(strays, deletions []plan.Deletion) (s plan.Stages, rest []plan.Deletion) {
	if len(strays) == 0 {
		return nil, deletions
	}
	workloads, rest := outline.Split(deletions, model.RollsPods)
	stopped := model.Map(workloads, func(d plan.Deletion) plan.Step { return plan.AwaitStopped{Workload: d.Live} })
	return slices.Concat(order.Delete("Stopping the operator", workloads), plan.Do("", stopped...), order.Delete("Deleting the webhook configurations that it made", strays)), rest
}
