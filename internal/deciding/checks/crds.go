package checks

import (
	"fmt"
	"slices"
	"sync"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

var oneWay = Pass{Check: check.OneWay, On: OnDeploy, Run: checkVersions}

// checkVersions warns of what an upgrade's CRDs mean for a rollback, and for the next upgrade.
func checkVersions(_ check.Check, e pass.Env, planned outline.Outline) {
	for _, c := range planned.Objects.Where(func(o outline.Object) bool { return o.Writes() && o.Change.Differs }).Changes() {
		if e.Previous != nil {
			e.Add(c.OneWay(e.Previous.Version)...)
		}
		e.Add(c.StorageLeft()...)
	}
}

var crdShadowed = Pass{Check: check.CRDShadowed, On: OnDeploy, Run: checkShadows}

// checkShadows finds the CRDs that the source has abandoned for a namesake in another group.
func checkShadows(_ check.Check, e pass.Env, planned outline.Outline) {
	own := sync.OnceValue(func() []model.ObjectID { return release.ShippedIDs(e.History) }) // which parses the stored crds/
	for _, o := range planned.Objects.Where(outline.Object.IsCRD) {
		next := model.KindOf(o.Body)
		for _, old := range e.Catalog.Kinds {
			id := e.Catalog.CRDOf(old.GroupKind)
			if e.Catalog.Shadows(old, next) && planned.Objects.Find(id) == nil && slices.Contains(own(), id) {
				e.Add(check.Shadowing(old, next))
			}
		}
	}
}

var webhookDown = Pass{Check: check.WebhookDown, On: OnUninstall, Run: checkConversionsLeft}

// checkConversionsLeft finds the CRDs that stay while their conversion webhook goes.
func checkConversionsLeft(c check.Check, e pass.Env, planned outline.Outline) {
	var ids []model.ObjectID
	for _, r := range planned.Pruning.Removals {
		if model.Is(r.ID, model.CRD) {
			ids = append(ids, r.ID)
		}
	}
	for id, live := range e.Ask.Get(ids...) {
		if service := crd.WebhookService(live.Value); live.Err() != nil {
			e.Skip("CRDs that stay could not be read, so their conversion webhook may be one that goes", id)
		} else if planned.Pruning.Deleted.Has(service) && model.Converts(live.Value) {
			e.Add(c.Warn(id,
				fmt.Sprintf("It stays, and its conversion webhook, %s, goes. Objects stored in another version could then be neither read nor deleted.", service),
				"run `"+model.Command("refit", "migrate", id.Name)+"` before the uninstall, and afterwards: "+check.StopConverting(id.Name)))
		}
	}
}
