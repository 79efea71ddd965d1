// Package purge plans the backup and the deletion of CRDs with all that hangs on them.
package purge

import (
	"slices"
	"sync"

	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Backup plans an archive of all that hangs on a release's CRDs.
func Backup(in pass.Input) *plan.Plan {
	return pass.Command(in, "backup", func(e pass.Env) *plan.Plan {
		return archiving(e, TakeInventory(e))
	})
}

// BackupGroups plans an archive of all that hangs on the groups' CRDs. namespace is the user's.
func BackupGroups(in pass.Input, groups []string, namespace string) *plan.Plan {
	return pass.ByGroups(in, "backup", groups, func(e pass.Env, crds pass.CRDs) *plan.Plan {
		pass.CheckGroups(e, crds, groups, check.NoCRDs.Block, "There is nothing of it to back up.")
		return archiving(e, groupInventory(e, namespace))
	})
}

// Groups plans the deletion of the groups' CRDs with all their objects.
func Groups(in pass.Input, groups []string, namespace string) *plan.Plan {
	return pass.ByGroups(in, "purge", groups, func(e pass.Env, crds pass.CRDs) *plan.Plan {
		pass.CheckGroups(e, crds, groups, check.NoCRDs.Warn, "There is nothing of it to delete.")
		all := groupInventory(e, namespace)
		checkGroupOwners(e, all)
		checkPurged(e, all)
		checkControllers(e, all)
		objects, definitions := Stages(e, all)
		return &plan.Plan{Commit: slices.Concat(backups.Stage(e, all.Backup(), nil, nil), objects, definitions)}
	})
}

func groupInventory(e pass.Env, namespace string) Inventory {
	all := inventoryOf(e, model.IDs(e.Source.Objects))
	all.releases = sync.OnceValues(func() ([]owner.Footprint, error) { return otherReleases(e) })
	all.Home = findHome(e, all, namespace)
	return all
}

// archiving is the plan that only backs an inventory up.
func archiving(e pass.Env, all Inventory) *plan.Plan {
	for _, api := range unavailableAPIs(e, all) {
		e.Add(check.Unchecked.Warn(api.Object, api.Message, ""))
	}
	step := all.Backup()
	step.Always = true
	return &plan.Plan{Result: model.Result{Status: model.Planned}, Stages: plan.Do("Backing up", step)}
}
