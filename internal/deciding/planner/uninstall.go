package planner

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

func deleteEvents(e env, past history.Past) events {
	events := hookEvents(*e.Input, helm.HookPreDelete, helm.HookPostDelete)
	if past.HalfMoved() && len(hooksOf(e, events)) > 0 {
		e.Skip("The delete hooks do not run, since they could remove what the release that was being moved still needs")
		events.pre, events.post = "", ""
	}
	return events
}

// ownLeaving lists what an uninstall removes: all that the records hold, but for what goes back to others.
func ownLeaving(e env, objs objects, past history.Past) []removal {
	leaving := slices.DeleteFunc(held(e, nil), func(r removal) bool { return objs.find(r.id) != nil || past.FormerOwner(r.id) != nil })
	if past.HalfMoved() {
		for _, id := range e.Latest.Extra.Copied {
			leaving = append(leaving, removal{id: id})
		}
	}
	return leaving
}

// removalOf lays out an uninstall. Nothing of it is undone.
func removalOf(e env, o outline, events events, purge inventory, backup plan.Backup, strays []plan.Deletion) *plan.Plan {
	latest := e.Latest
	objects, crds := purgeStages(e, purge)
	s := slices.Concat(
		backupStage(e, backup, o.objects, o.pruning.deletions),
		clearStages(e, o.pruning, beforeHooks),
		plan.Do("Handing CRDs back", o.handBack...),
		writeStages(e, o, awaitRestored(e, o.objects)),
		objects,
	)
	if e.Phase != history.Uninstalling { // else they have run, and what they need may be gone
		s = append(s, hookStage(o.objects, events.pre)...)
	}
	if e.History.Living() {
		s = append(s, plan.Do("", plan.DropSnapshots{Release: e.History.Stored()}, plan.CloseRecord{
			Revision: plan.Revision{Release: e.History.Stored(), Number: latest.Version}, Status: common.StatusUninstalling, Description: "Deletion in progress",
		})...)
	}
	first, rest := finishFirst(e, o.pruning.at(atTheEnd), e.Wait)
	stop, rest := strayStages(strays, rest)
	return &plan.Plan{Locks: locks(e), Commit: slices.Concat(
		s, crds, first, stop, inHelmOrder(rest, e.Wait), abandonedStages(o.pruning), hookStage(o.objects, events.post), closingStages(e),
	)}
}

// closingStages delete the records or, with KeepHistory, close them. The newest is the last either way.
func closingStages(e env) (s plan.Stages) {
	if !e.KeepHistory {
		return dropAll(e.History)
	}
	if !e.History.Living() {
		return nil
	}
	latest := e.Latest.Version
	for _, head := range e.History.Heads {
		if head.Status == common.StatusDeployed && head.Revision != latest {
			s = append(s, plan.Do("", plan.CloseRecord{Revision: plan.Revision{Release: e.History.Stored(), Number: head.Revision}, Status: common.StatusSuperseded})...)
		}
	}
	return append(s, plan.Do("", plan.CloseRecord{
		Revision: plan.Revision{Release: e.History.Stored(), Number: latest}, Status: common.StatusUninstalled, Description: cmp.Or(e.Description, "Uninstallation complete"),
	})...)
}

// checkConversionsLeft finds the CRDs that stay while their conversion webhook goes.
func checkConversionsLeft(e env, pruning pruning) {
	var ids []model.ObjectID
	for _, r := range pruning.removals {
		if model.Is(r.id, model.CRD) {
			ids = append(ids, r.id)
		}
	}
	for id, live := range e.Ask.Get(ids...) {
		if service := crd.WebhookService(live.Value); live.Err() != nil {
			e.Skip("CRDs that stay could not be read, so their conversion webhook may be one that goes", id)
		} else if pruning.deletes(service) && model.Converts(live.Value) {
			e.Add(check.WebhookDown.Warn(id,
				fmt.Sprintf("It stays, and its conversion webhook, %s, goes. Objects stored in another version could then be neither read nor deleted.", service),
				"run `"+model.Command("refit", "migrate", id.Name)+"` before the uninstall, and afterwards: "+check.StopConverting(id.Name)))
		}
	}
}

// strayWebhooks finds the webhook configurations that would still call a deleted
// Service. It returns those that the operator made at run time, if the user purges.
func strayWebhooks(e env, o outline) (strays []plan.Deletion) {
	pruning := o.pruning
	configs, err := e.Ask.List(model.MutatingWebhooks, model.ValidatingWebhooks)
	if err != nil {
		e.Skip("Webhook configurations could not be listed, so none that the operator made at run time was looked for")
	}
	for _, config := range configs {
		id, services, marked := model.IDOf(config), model.WebhookServices(config), owner.Of(config, nil).Release
		switch {
		case pruning.deletes(id) || o.objects.find(id) != nil || !slices.ContainsFunc(services, pruning.deletes):
		case e.Purge && (marked.Name == "" || marked == e.Release) && !slices.ContainsFunc(services, not(pruning.deletes)):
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
	workloads, rest := split(deletions, model.RollsPods)
	var stopped []plan.Step
	for _, d := range workloads {
		stopped = append(stopped, plan.AwaitStopped{Workload: d.Live})
	}
	return slices.Concat(deleteStage("Stopping the operator", workloads), plan.Do("", stopped...), deleteStage("Deleting the webhook configurations that it made", strays)), rest
}
