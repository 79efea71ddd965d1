package check

// Who owns what.
var (
	Unowned = Check{
		Name:     "unowned",
		Summary:  "An object of the source exists and belongs to no release.",
		Doc:      "Somebody made the object by hand or with kubectl, and applying the source would overwrite it. CRDs are the exception: refit adopts those without asking.",
		Override: "The release adopts the object in place. `--take-ownership` includes this.",
	}
	OwnedElsewhere = Check{
		Name:     "owned-elsewhere",
		Summary:  "An object of the source belongs to another living owner.",
		Doc:      "The owner is a release that lists the object, Flux, Argo CD, OLM, an add-on manager or a controller. To rename or move a release, use `--from`. A CRD blocks only if the owner's copy lacks a version or field that the source needs, or if it differs and only the marks of Flux or Argo CD claim it.",
		Override: "The release adopts the object in place, and removes it from a former release's records. Stop any other kind of owner first, or it takes the object back. `--take-ownership` includes this.",
	}
	CRDShared = Check{
		Name:    "crd-shared",
		Summary: "A CRD is left with its owner, whose copy has all that the source needs.",
		Doc:     "The CRD is not written and stays out of this release's record. This is a warning when removing the owner would delete the CRD with all its objects. Once the owner is gone, the next apply adopts the CRD.",
	}
	CRDSwitch = Check{
		Name:    "crd-switch",
		Summary: "The chart renders no CRDs, has a value that turns them on, and the cluster lacks them.",
		Doc:     "refit finds the value by rendering the chart with each false value whose name mentions CRDs set to true. With `--only-crds`, a source without CRDs blocks.",
	}
	PendingRelease = Check{
		Name:     "pending-release",
		Summary:  "The newest revision is still pending.",
		Doc:      "A pending revision of Helm's blocks, since nothing tells a killed Helm from a running one; the finding gives its age. One of refit's own is only a note: the run waits for the Lease, then finishes the job.",
		Override: "The pending revision is closed as failed, and the run goes on.",
	}
	HelmCannot = Check{
		Name:    "helm-cannot",
		Summary: "After `refit prepare`, Helm would still fail or do harm.",
		Doc:     "The finding says why. It is a warning where only Helm 4's server-side apply is concerned. `refit apply` has none of these limits. The causes are a templated CRD that another owner keeps or that the server cannot take, a migration through a new webhook, a stored manifest with a dropped API, and a record past 1 MiB.",
	}
	HelmFlag = Check{
		Name:    "helm-flag",
		Summary: "A flag of Helm's or helm-diff's was taken, and does less than it does there.",
		Doc:     "`--force` and its kin lift no blocker and delete no data. refit replaces objects with immutable fields by itself, and each other risk has its own `--allow`.",
	}
	RecordSize = Check{
		Name:    "record-size",
		Summary: "The release record would pass the 1 MiB that a Secret or ConfigMap holds.",
		Doc:     "refit leaves CRD bodies and the chart's own files out of the record. Plain Helm then neither shows, rolls back nor deletes those CRDs. A record that is still too large blocks.",
	}
)

// What holds data.
var (
	Kept = Check{
		Name:    "kept",
		Summary: "An object leaves the release and is not pruned.",
		Doc:     "refit keeps CRDs, Namespaces, PersistentVolumes, PVCs, objects marked `helm.sh/resource-policy: keep`, the Secrets, ConfigMaps and ServiceAccounts that the new pods need, and objects that have changed hands. Where garbage collection would take a kept object along with its owner, the owner reference is removed first.",
	}
	HookOwns = Check{
		Name:    "hook-owns",
		Summary: "A hook is a custom resource that owns other objects, and is deleted before it runs again.",
		Doc:     "Kubernetes then deletes what it owns, as under Helm. refit backs those objects up first, and keeps the PVCs. The check of a repository does not find this.",
	}
	ClaimsStaySmall = Check{
		Name:     "claims-stay-small",
		Summary:  "A StatefulSet's claim template grows, and its PVCs cannot.",
		Doc:      "refit grows the bound PVCs along with their template, once the upgrade has succeeded. That takes a StorageClass with `allowVolumeExpansion`.",
		Override: "Only the PVCs of new pods get the new size.",
	}
	NewDefault = Check{
		Name:    "new-default",
		Summary: "A CRD's new default changes what its objects mean.",
		Doc:     "Each object that lacks the field reads as having the default from then on. It is a warning where the objects could have had the field before, and otherwise a note. A changed default is a note too, with the objects that have the old one: they keep it, unless they were stored before there was any.",
	}
	NeedsStops = Check{
		Name:    "needs-stops",
		Summary: "An upgrade is blocked or one-way, and would not be by way of other versions.",
		Doc:     "refit looks for them among the chart's published versions, as `refit outdated` does. The first stop is planned against the cluster, and each later one is checked against the CRDs and manifests of the one before too. For a one-way upgrade this is a warning.",
	}
	DeleteHook = Check{
		Name:    "delete-hook",
		Summary: "A delete hook has the RBAC permissions to delete the objects of a CRD that an uninstall keeps.",
		Doc:     "Some charts empty their CRDs that way. refit cannot see what the hook does, so it backs the objects up first, with what they own. A PVC that one of them owns goes with it. `--no-hooks` runs no such hook.",
	}
	KeepAdded = Check{
		Name:    "keep-added",
		Summary: "refit marks objects that hold data `helm.sh/resource-policy: keep`, though the source does not.",
		Doc:     "The mark goes on the live object and into the stored manifest, so that a plain `helm uninstall` keeps it too. This holds even where a chart says `crds.keep=false`.",
	}
	ClaimDeletion = Check{
		Name:     "claim-deletion",
		Summary:  "A StatefulSet's retention policy would delete PVCs.",
		Doc:      "With `persistentVolumeClaimRetentionPolicy.whenScaled: Delete`, Kubernetes deletes the PVCs of the pods that fewer replicas or another `ordinals.start` remove. That blocks. With `whenDeleted: Delete` a plain `helm uninstall` deletes them all, which is a warning.",
		Override: "The StatefulSet is scaled down and the PVCs are deleted. Their contents are not backed up. An undo keeps them all the same.",
	}
	Terminating = Check{
		Name:    "terminating",
		Summary: "A CRD, Namespace, PersistentVolume or PVC that the release needs is being deleted.",
		Doc:     "A deletion cannot be taken back. A controller installed over a terminating CRD would carry out the pending deletes of its objects. `refit doctor` reports the CRDs, custom resources and namespaces that are stuck so, with what holds them.",
	}
)

// What the server says.
var (
	Rejected = Check{
		Name:     "rejected",
		Summary:  "The API server refused a dry run of the change.",
		Doc:      "The finding gives the server's reason: validation, an admission policy or a webhook.",
		Override: "The write is tried all the same. Use it when an earlier part of the run, such as a new webhook, makes the object acceptable.",
	}
	Forbidden = Check{
		Name:     "forbidden",
		Summary:  "You lack RBAC permissions that the run needs.",
		Doc:      "The finding lists the verbs for each resource. Without permissions on CRDs, have them installed with `--only-crds`, and apply the rest with `--skip-crds`. Two are optional: without `list` on the Leases of `kube-system` the cluster counts as having several API servers, and without it on ResourceQuotas a full quota shows only at the write.",
		Override: "The writes are tried all the same. Use it when a hook or a binding of the source grants you the permissions.",
	}
	NoLease = Check{
		Name:     "no-lease",
		Summary:  "You lack the RBAC permissions to manage Leases in the release's namespace.",
		Doc:      "refit holds a Lease while it writes, to keep two runs apart.",
		Override: "The run goes on without a Lease, and takes any pending refit revision for a dead one.",
	}
	Unreadable = Check{
		Name:     "unreadable",
		Summary:  "Something that the run depends on could not be read.",
		Doc:      "An API that is unavailable, forbidden or slow never counts as empty. The fix names an override for its one object or risk, such as `unreadable=owned-data` for the search for PVCs. The bare name lifts them all. A plan retries for 8 s, and throttling for a minute.",
		Override: "The run goes on without the answer. An object that could not be read is not deleted, and is written only if it proves to be absent or the release's own. Objects that a CRD change may hurt are still backed up, so if they stay unreadable it also takes `--allow unsaved`.",
	}
	Unchecked = Check{
		Name:    "unchecked",
		Summary: "A check could not be made before the run.",
		Doc:     "The dry run depends on an earlier write, such as a new namespace or CRD, or a webhook did not answer. If the write then fails, the run is undone.",
	}
	NamespaceMissing = Check{
		Name:     "namespace-missing",
		Summary:  "A namespace that the release uses does not exist.",
		Doc:      "`--create-namespace` creates the release's own. Any other must exist or be part of the source. In `refit diff upgrade` this is a warning.",
		Override: "The objects are written all the same. Use it when a hook creates the namespace.",
	}
	APIVersion = Check{
		Name:     "api-version",
		Summary:  "The source uses a kind or version that the cluster does not serve.",
		Doc:      "The finding names the versions that are served. `apiextensions.k8s.io/v1beta1` CRDs are converted instead. A hook of a custom kind does not block if something runs before it that could register the kind, and an uninstall passes over a stored hook whose kind is gone. In `refit diff upgrade`, a custom kind that is missing is a warning.",
		Override: "When the object's turn comes, the run waits for its kind. Use it when a hook or the operator registers the CRD.",
	}
	ServerVersion = Check{
		Name:    "server-version",
		Summary: "The cluster is older than Kubernetes 1.22, or than 1.30 for a guard.",
		Doc:     "refit relies on server-side apply, which is stable from 1.22. `refit guard` needs ValidatingAdmissionPolicies, which are stable from 1.30.",
	}
	ServerWarning = Check{
		Name:    "server-warning",
		Summary: "The API server accepted a dry run with a warning.",
		Doc:     "Deprecated APIs and Pod Security are the usual causes.",
	}
)

// Fields.
var (
	FieldConflict = Check{
		Name:     "field-conflict",
		Summary:  "The source sets a field that another manager has set differently.",
		Doc:      "The finding names the manager. The source wins, as it does under Helm 3, and a value that no record has is backed up first. For a Secret's value this blocks, as it does under Helm 4. Where the source is silent, empty or holds a placeholder `caBundle`, the manager's value stays. That includes a conversion webhook that an operator added to its CRD.",
		Override: "The Secret is backed up and overwritten. `--force-conflicts` includes this.",
	}
	Duplicate = Check{
		Name:    "duplicate",
		Summary: "A chart repeats an object, an `env` name or a list key.",
		Doc:     "Of an object the last one wins, but in `crds/` the first. Other repeats, such as an `env` name or one port under two names, are written as they are and in their order.",
	}
	DuplicateKey = Check{
		Name:    "duplicate-key",
		Summary: "A chart or a values file sets one key twice in a map.",
		Doc:     "The last one wins, as under Helm. For a chart, the line is that of the rendered template. In manifests, a repeated key is an error.",
	}
	UnknownHook = Check{
		Name:    "unknown-hook",
		Summary: "An object names a hook that Helm does not know, and is not applied.",
		Doc:     "Helm 2's `crd-install` is the usual one. Charts that have it mostly ship the same CRDs in `crds/` too.",
	}
	UnknownField = Check{
		Name:     "unknown-field",
		Summary:  "An object has a field that the server does not know.",
		Doc:      "It is usually misspelt or wrongly indented, and without it the object can mean something else: a NetworkPolicy's rule without `from` lets everybody in. This blocks, as under Helm 4 and kubectl. It is a warning for a field that a newer Kubernetes has, and in a rollback, an undo or an uninstall.",
		Override: "The object is written without the field, as under Helm 3.",
	}
)

// Replacing, moving and going back.
var (
	ImmutableField = Check{
		Name:     "immutable-field",
		Summary:  "The source changes a field that cannot change.",
		Doc:      "Workloads, Jobs, bindings, Services, immutable ConfigMaps and Secrets, ResourceQuotas, EndpointSlices, CSIDrivers and the classes of storage, priority, ingress and runtime are replaced, and the finding is a note. PersistentVolumes, PVCs, a StatefulSet whose `volumeClaimTemplates` get other names, and all other kinds block.",
		Override: "The write is tried all the same, and refit deletes nothing for it. Use it when a hook removes the old object.",
	}
	ServiceAddress = Check{
		Name:     "service-address",
		Summary:  "Replacing, renaming or moving a Service would lose its address.",
		Doc:      "Clients that hold the old address stop reaching it. A replacement loses a cluster IP or a load balancer. In a move or a rename, what counts is a load balancer, a node port, an external IP or a cluster IP that the manifest chose, also of a Service that the operator made, and an address that only one Ingress or Gateway has.",
		Override: "The object is deleted and created again.",
	}
	EmptyClaims = Check{
		Name:     "empty-claims",
		Summary:  "A move or an upgrade would start a workload on new, empty volumes.",
		Doc:      "Its claim is renamed or becomes an `emptyDir`, or the workload moves: PVCs belong to a namespace, and a StatefulSet's are named after it. This includes those of workloads that the operator made from the release's custom resources. Create the new PVCs with the data first.",
		Override: "The workload starts on empty PVCs. The old PVCs stay where they are.",
	}
	SecretsLeft = Check{
		Name:    "secrets-left",
		Summary: "Secrets stay behind in the namespace that a release leaves.",
		Doc:     "They are not the release's own, so refit neither moves nor deletes them. Copy those that the operator reads from its own namespace.",
	}
	SecretDiffers = Check{
		Name:     "secret-differs",
		Summary:  "A Secret that a move must copy exists in the new namespace with other contents.",
		Doc:      "cert-manager reads the Secrets of its ClusterIssuers from its own namespace, so a move copies them. refit never overwrites one.",
		Override: "The operator uses the Secret that is already there.",
	}
	Repointed = Check{
		Name:    "repointed",
		Summary: "A CRD's conversion webhook follows the release's Service.",
		Doc:     "In a move, a CRD that names the old release's Service is pointed at the new one before the old one goes. Later runs keep it there, though a file in `crds/` still names the old namespace.",
	}
	CRDStays = Check{
		Name:     "crd-stays",
		Summary:  "A CRD stays as it is while the workloads go back.",
		Doc:      "A rollback or an undo leaves CRDs alone, since objects may already be stored in a newer version or use newer fields. So does applying the older source again afterwards. This is a warning when the CRD lacks something that the older revision had. A rollback blocks when the CRD serves none of that revision's API versions. refit cannot know those of a sub-chart's `crds/` if Helm wrote the revision.",
		Override: "The workloads go back, though they have no API version to use.",
	}
	InTheWay = Check{
		Name:    "in-the-way",
		Summary: "An object that leaves the release is deleted early, since others cannot work while it is there.",
		Doc:     "It holds an address, a host port, a PVC or an Ingress host that a new object needs, or it is a webhook configuration that would refuse the run's writes. An undo puts it back.",
	}
	NotUndone = Check{
		Name:    "not-undone",
		Summary: "An undo has left an object as it is.",
		Doc:     "Either a hook or somebody else changed it and the run did not write it, or it could not be backed up before its deletion. Single fields that others have set since the run began stay too. A StatefulSet that a hook deleted to rename its claim templates cannot be put back.",
	}
)
