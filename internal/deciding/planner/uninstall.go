package planner

import (
	"cmp"
	"fmt"
	"slices"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// removalOf lays out an uninstall. Nothing of it is undone.
func removalOf(e env, hooks objects, events events, pruning pruning, purge inventory, strays []plan.Deletion) *plan.Plan {
	latest := e.History.Latest()
	objects, crds := purgeStages(e, purge.Purge)
	s := append(backupStage(e, purge.backup(), hooks, pruning.deletions), objects...)
	if latest.Info.Status != common.StatusUninstalling { // else they have run, and what they need may be gone
		s = append(s, hookStage(hooks, events.pre)...)
	}
	if e.History.Living() {
		s = append(s, plan.Do("", plan.CloseRecord{
			Revision: plan.Revision{Release: e.release, Number: latest.Version}, Status: common.StatusUninstalling, Description: "Deletion in progress",
		})...)
	}
	stop, rest := strayStages(strays, pruning.deletions)
	return &plan.Plan{Locks: locks(e), Commit: slices.Concat(s, crds, stop, pruneStages(rest, e.Wait), hookStage(hooks, events.post), closingStages(e))}
}

// closingStages delete the records or, with KeepHistory, close them. The newest is the last either way.
func closingStages(e env) (s plan.Stages) {
	if !e.KeepHistory {
		return dropAll(e.History)
	}
	if !e.History.Living() {
		return nil
	}
	latest := e.History.Latest().Version
	for _, head := range e.History.Heads {
		if head.Status == common.StatusDeployed && head.Revision != latest {
			s = append(s, plan.Do("", plan.CloseRecord{Revision: plan.Revision{Release: e.release, Number: head.Revision}, Status: common.StatusSuperseded})...)
		}
	}
	return append(s, plan.Do("", plan.CloseRecord{
		Revision: plan.Revision{Release: e.release, Number: latest}, Status: common.StatusUninstalled, Description: cmp.Or(e.Description, "Uninstallation complete"),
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
		if service := conversionService(live.Value); live.Err() != nil {
			e.Skip("CRDs that stay could not be read, so their conversion webhook may be one that goes", id)
		} else if pruning.deletes(service) {
			e.Add(check.WebhookDown.Warn(id,
				fmt.Sprintf("It stays, and its conversion webhook, %s, goes. Objects stored in another version could then be neither read nor deleted.", service),
				"run `refit migrate "+id.Name+"` before the uninstall, and afterwards: "+check.StopConverting(id.Name)))
		}
	}
}

// strayWebhooks finds the webhook configurations that would still call a deleted
// Service. It returns those that the operator made at run time, if the user purges.
func strayWebhooks(e env, pruning pruning) (strays []plan.Deletion) {
	configs, err := e.Ask.List(model.MutatingWebhooks, model.ValidatingWebhooks)
	if err != nil {
		e.Skip("Webhook configurations could not be listed, so none that the operator made at run time was looked for")
	}
	for _, config := range configs {
		id, services, marked := model.IDOf(config), model.WebhookServices(config), release.Marked(config)
		switch {
		case pruning.deletes(id) || !slices.ContainsFunc(services, pruning.deletes):
		case e.Purge && (marked.Name == "" || marked == e.release) && !slices.ContainsFunc(services, not(pruning.deletes)):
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
