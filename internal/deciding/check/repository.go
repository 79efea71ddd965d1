package check

// Checking a repository.
var (
	Unread = Check{
		Name:     "unread",
		Summary:  "A unit of the repository could not be read, fetched or rendered.",
		Doc:      "What it would delete or change is then unknown. This blocks if the change concerns the unit, and otherwise warns.",
		Override: "The check passes without that unit.",
	}
	DataLoss = Check{
		Name:     "data-loss",
		Summary:  "Flux, Argo CD or Helm would delete something that holds data.",
		Doc:      "That is a CRD that has objects, a PVC or a volume, a Namespace with anything in it that the change does not itself remove, or the owner of one of these. It is a warning where the deletion waits for a person, as in an Application that does not prune by itself.",
		Override: "The check passes. Nothing is backed up: use `refit backup` before the merge.",
	}
	StoredVersion = Check{
		Name:     "stored-version",
		Summary:  "A CRD drops a version that is in its `storedVersions`, and its deployer does not migrate objects.",
		Doc:      "The server refuses the CRD until `refit migrate` has rewritten the objects. Without a cluster, only the old CRD's storage version is known to be stored.",
		Override: "The check passes.",
	}
	StaleCRD = Check{
		Name:    "stale-crd",
		Summary: "A chart's `crds/` differ from the cluster's, and its deployer leaves them as they are.",
		Doc:     "The new operator then runs with the old schema, which drops the fields that it does not know. The fix names the setting that upgrades them.",
	}
	ClaimedTwice = Check{
		Name:     "claimed-twice",
		Summary:  "Two units would write one object.",
		Doc:      "Each overwrites the other's copy, and removing either deletes the object. Equal copies of a CRD that neither unit would delete do not count. Where both had the object before the change, this only warns.",
		Override: "The check passes.",
	}
	ChangesHands = Check{
		Name:    "changes-hands",
		Summary: "An object moves to another unit, and the old one can delete it first.",
		Doc:     "It is then absent until the new unit writes it. If it holds data, the finding is `data-loss`.",
	}
	DependsOn = Check{
		Name:     "depends-on",
		Summary:  "Units are not deployed in an order that works.",
		Doc:      "It is a warning where an object needs another unit's CRD and nothing orders the two, so that the first attempt may fail. It blocks where no attempt can succeed: the CRD comes only after the object, units depend on each other, or a dependency does not exist.",
		Override: "The check passes.",
	}
	StillNeeded = Check{
		Name:     "still-needed",
		Summary:  "The change deletes something that others still need.",
		Doc:      "That is a source, a ConfigMap, a Secret or a dependency of a unit that stays, the Service of a webhook that stays, or an operator whose finalizers are on objects.",
		Override: "The check passes.",
	}
)
