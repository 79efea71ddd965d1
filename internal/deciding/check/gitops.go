package check

// Operators that refit does not deploy.
var (
	GitOpsManaged = Check{
		Name:     "gitops-managed",
		Summary:  "Flux or Argo CD manages the release.",
		Doc:      "The finding names the HelmRelease, Kustomization or Application, going by its marks. It stops `apply`, `prepare`, `rollback`, `uninstall` and a move, but not the finishing of an uninstall that has begun. A plan still shows its other findings, and `check`, `backup`, `migrate`, `guard` and `doctor` work. refit reads none of that tool's objects, so a suspended or deleted one counts too.",
		Override: "The run goes on, and takes that tool's marks off what it applies. Suspend or remove the tool's object first, in a way that does not uninstall the release.",
	}
	Guarded = Check{
		Name:     "guarded",
		Summary:  "A guard refuses the deletion of a CRD.",
		Doc:      "`refit guard` made it. It blocks a purge before any object is deleted. `refit doctor` reports a Helm uninstall that it has stopped.",
		Override: "A purge exempts each CRD just before it deletes it. The guard stays, for all other and all later CRDs.",
	}
	GuardWider = Check{
		Name:    "guard-wider",
		Summary: "The guard of a wider group covers the one that was named.",
		Doc:     "A group includes its sub-groups. So a sub-group needs no guard of its own, and cannot be lifted alone.",
	}
	GuardBroken = Check{
		Name:    "guard-broken",
		Summary: "A guard's policy or binding is missing or was changed, or a CRD is exempt from it.",
		Doc:     "The group, or that CRD, does not count as guarded. `refit guard GROUP` mends it, and `refit guard --off GROUP` removes what is left. A guard that is wholly gone is not reported.",
	}
	NoCRDs = Check{
		Name:     "no-crds",
		Summary:  "The cluster has no CRD in an API group that was named.",
		Doc:      "The group is usually misspelt. That blocks a backup, and is a warning for a guard or a purge. A CRD's name in place of its group blocks all three.",
		Override: "The command goes on, with no CRD of that group.",
	}
	CRDManaged = Check{
		Name:     "crd-managed",
		Summary:  "A purge by group would delete a CRD that Flux, Argo CD, OLM, an add-on manager or a controller has marked.",
		Doc:      "If that owner still has the CRD, it makes it again, without the objects. Marks can outlast their owner.",
		Override: "The CRD and its objects are backed up and deleted.",
	}
	NoController = Check{
		Name:     "no-controller",
		Summary:  "Objects to be purged by group have finalizers, and refit sees no controller that would finish them.",
		Doc:      "refit looks for a running Deployment, StatefulSet or DaemonSet whose RBAC permissions name the group and let it update the objects. It misses a controller that runs outside the cluster or as a cluster administrator. If there is none for good, `--allow finalizers` strips them.",
		Override: "The objects are deleted, and the purge waits for their finalizers. A deletion cannot be taken back, even if nothing finishes it.",
	}
	SecretMissing = Check{
		Name:    "secret-missing",
		Summary: "A backup by group lacks Secrets that cluster-wide objects name.",
		Doc:     "cert-manager reads a ClusterIssuer's Secrets from one namespace. refit asks the running operator which that is, and otherwise tries `-n` and the namespace of the release that the CRDs are marked for.",
	}
)
