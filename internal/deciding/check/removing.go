package check

import (
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Removing, restoring and mending.
var (
	Unconfirmed = Check{
		Name:    "unconfirmed",
		Summary: "A purge or a repair was not confirmed.",
		Doc:     "refit shows the plan and asks on a terminal. Elsewhere it needs `--yes`.",
	}
	PurgeShared = Check{
		Name:    "purge-shared",
		Summary: "A purge would delete a CRD that another owner holds or another release needs, or objects of another release.",
		Doc:     "An uninstall without `--purge` leaves both. Of several releases of one chart, only the last can purge. `refit purge` takes no CRD that belongs to a living release: uninstall that release first.",
	}
	Finalizers = Check{
		Name:     "finalizers",
		Summary:  "Objects to be purged have finalizers.",
		Doc:      "A purge deletes the objects while their controller still runs, and waits for it to finish them. The plan warns of each finalizer that will run, and blocks if the operator is not running. Any run that deletes an operator first waits for the objects that it deletes with it.",
		Override: "A purge strips the finalizers that are still there after a few seconds. What they were to clean up, perhaps outside the cluster, stays. Other runs do not wait for them.",
	}
	Differs = Check{
		Name:     "differs",
		Summary:  "An object of the backup exists with other contents.",
		Doc:      "A label or an annotation of the backup that is gone or has changed counts. Those that were added since do not, and neither do the status and Helm's release marks.",
		Override: "The object is backed up, and overwritten with the backup's copy.",
	}
	CRDMismatch = Check{
		Name:    "crd-mismatch",
		Summary: "The live CRD would prune or reject objects of the backup.",
		Doc:     "A restore never changes a CRD that exists. Put the old one back first.",
	}
	CRDAtRisk = Check{
		Name:    "crd-at-risk",
		Summary: "A plain `helm uninstall`, or a prune by Flux or Argo CD, would delete a CRD with all its objects.",
		Doc:     "`refit doctor --fix` marks the CRD `keep`, live and in the stored manifest. That lasts until Helm next writes a revision. It leaves what Flux or Argo CD manages, and the risk of their prune is a warning. A CRD under `refit guard` is not at risk, whoever writes.",
	}
	CRDOwnerGone = Check{
		Name:    "crd-owner-gone",
		Summary: "A CRD is marked for a release that no longer exists.",
		Doc:     "Helm refuses it to any other release. `refit apply` and `refit prepare` adopt it.",
	}
	CRDListedTwice = Check{
		Name:    "crd-listed-twice",
		Summary: "Two releases list one CRD.",
		Doc:     "`refit doctor --fix` removes it from the records of all but the release that it is marked for.",
	}
	StaleStorage = Check{
		Name:    "stale-storage",
		Summary: "A CRD's `storedVersions`, or its objects or their `managedFields`, name an old version.",
		Doc:     "If an object is stored in a version that the CRD has lost, nobody can list the kind. `refit migrate` mends all of these, and finishes a migration that was stopped. So does `refit doctor --fix`, where the migration's own checks find nothing. An upgrade that leaves an old version in `storedVersions` warns. Where there may be several API servers, a version that an upgrade drops stays in the CRD, unserved, until the next run; that is a note.",
	}
	APIUnavailable = Check{
		Name:    "api-unavailable",
		Summary: "An APIService does not answer.",
		Doc:     "`refit doctor` warns of it. It stops only a run that depends on that API, and a purge unless the API serves metrics.",
	}
	EmptyBackup = Check{
		Name:    "empty-backup",
		Summary: "A backup holds no custom resource.",
		Doc:     "`refit backup` goes by the CRDs that `refit doctor` counts for the release. For those that the operator creates itself, or that something else installed, use `--group`.",
	}
	WebhookDown = Check{
		Name:    "webhook-down",
		Summary: "A conversion or admission webhook calls a Service that is gone, has no endpoints, or is about to be uninstalled.",
		Doc:     "Switching a CRD's conversion off is safe once all its objects are stored in one version; otherwise those in other versions are misread.",
	}
)

// StopConverting returns the command that takes a CRD's conversion webhook away.
func StopConverting(crd string) string {
	return model.Command("kubectl", "patch", "crd", crd) + ` --type=merge -p '{"spec":{"conversion":{"strategy":"None","webhook":null}}}'`
}

// DeleteCommand returns the command that deletes an object of one of Kubernetes' own kinds.
func DeleteCommand(id model.ObjectID) string {
	return model.Command("kubectl", "delete", strings.ToLower(id.Kind), id.Name) + namespaceFlag(id)
}

// StripFinalizers returns the command that lets an object of a CRD go.
func StripFinalizers(crd string, id model.ObjectID) string {
	return model.Command("kubectl", "patch", crd, id.Name) + ` --type=merge -p '{"metadata":{"finalizers":null}}'` + namespaceFlag(id)
}

func namespaceFlag(id model.ObjectID) string {
	if id.Namespace == "" {
		return ""
	}
	return " " + model.Command("-n", id.Namespace)
}

// Unlistable says that objects are stored in a version that their CRD has lost.
func Unlistable(version string) string {
	return "Nobody can list its objects: some are stored as " + version + ", which the CRD no longer has."
}

// BeingDeleted returns the blocker for a terminating object that holds data.
func BeingDeleted(id model.ObjectID) model.Finding {
	message := "It is being deleted, which cannot be taken back."
	if model.Is(id, model.CRD) {
		message += " A controller installed now would carry out the pending deletes of its objects."
	}
	return Terminating.Block(id, message, "save what it still holds, let the deletion finish, and run this again.")
}
