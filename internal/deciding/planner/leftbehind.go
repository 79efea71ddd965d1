package planner

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

func (d *Draft) isDoomed(id model.ObjectID) bool {
	return slices.ContainsFunc(d.doomed(), func(r *removal) bool { return r.id == id })
}

// considerLeftBehind finds what would still call a Service that an uninstall deletes.
func (d *Draft) considerLeftBehind() {
	if d.in.Mode != Uninstall {
		return
	}
	for _, r := range d.removals {
		if service := conversionService(d.seen.Objects[r.id].Object); r.lasting && d.isDoomed(service) {
			d.add(check.WebhookDown.Warn(r.id,
				fmt.Sprintf("It stays, and its conversion webhook, %s, goes. Objects stored in another version could then be neither read nor deleted.", service),
				"run `refit migrate "+r.id.Name+"` before the uninstall, and afterwards: "+check.StopConverting(r.id.Name)))
		}
	}
	if d.seen.Webhooks.Err != nil {
		d.skip("Webhook configurations could not be listed, so none that the operator made at run time was looked for")
	}
	for _, config := range d.seen.Webhooks.Objects {
		id, services := model.IDOf(config), model.WebhookServices(config)
		if d.isDoomed(id) || !slices.ContainsFunc(services, d.isDoomed) {
			continue
		}
		unowned := release.Marked(config).Name == "" || release.Marked(config) == d.release
		if d.in.Purge && unowned && !slices.ContainsFunc(services, not(d.isDoomed)) {
			d.strays = append(d.strays, config)
			d.besides = append(d.besides, model.Change{Action: "delete", Object: id, Detail: "made at run time; it calls " + services[0].String()})
			continue
		}
		d.add(check.WebhookDown.Warn(id, "It is not the release's, and calls a Service that the uninstall deletes. Requests that it matches may then fail.",
			"afterwards run: "+check.DeleteCommand(id)))
	}
}

// strayStages stop the operator, which would make its webhook configurations
// again, and delete those before they can refuse the rest of the uninstall.
func (d *Draft) strayStages() model.Stages {
	if len(d.strays) == 0 {
		return nil
	}
	var workloads []*unstructured.Unstructured
	var stopped []model.Step
	for _, r := range d.doomed() {
		if model.RollsPods(r.id) {
			workloads, stopped = append(workloads, r.live), append(stopped, model.AwaitStopped{Workload: r.live})
		}
	}
	var s model.Stages
	s.Add("Stopping the operator", deleteStep(false, workloads...)...)
	s.Add("", stopped...)
	s.Add("Deleting the webhook configurations that it made", deleteStep(false, d.strays...)...)
	return s
}
