package check

// Changing CRDs.
var (
	FieldInUse = Check{
		Name:     "field-in-use",
		Summary:  "The new schema drops a field that objects set.",
		Doc:      "The values would vanish at once and be erased at each object's next write. Custom resources in the source count too. A loss under `status` only warns, and the objects are backed up.",
		Override: "The CRD and its objects are backed up, and the change goes ahead.",
	}
	ObjectInvalid = Check{
		Name:     "object-invalid",
		Summary:  "The new schema rejects objects that are valid now.",
		Doc:      "Such objects stay readable, but writes to them can fail and a backup of them cannot be restored. What was already invalid counts only when a migration must rewrite it and the server would refuse. Servers 1.29 and 1.30 also refuse an object with a null in a list under `self == oldSelf`, which refit does not foresee.",
		Override: "The CRD and its objects are backed up, and the change goes ahead. A migration that the server refuses still fails, and leaves the old version in place.",
	}
	SchemaChange = Check{
		Name:    "schema-change",
		Summary: "A schema change could hurt objects.",
		Doc:     "This is a note when no object is hurt, and a warning when there were no objects to check against.",
	}
	Downgrade = Check{
		Name:     "downgrade",
		Summary:  "The source's CRD is older than the cluster's.",
		Doc:      "refit compares a version label or annotation that both copies carry, and the API version that objects are stored in. To go back with the workloads only, use `--skip-crds` or `refit rollback`.",
		Override: "The older CRD is applied, if it passes the other checks.",
	}
	CRDIdentity = Check{
		Name:    "crd-identity",
		Summary: "The source changes a CRD's scope or kind.",
		Doc:     "Kubernetes allows that only by deleting the CRD with all its objects.",
	}
	NameClash = Check{
		Name:    "name-clash",
		Summary: "Another CRD of the group already uses one of this CRD's names.",
		Doc:     "The server would store the CRD and never accept its names.",
	}
	CRDTypo = Check{
		Name:    "crd-typo",
		Summary: "A CRD has a field that no Kubernetes has.",
		Doc:     "The finding gives its path.",
	}
	CRDFitted = Check{
		Name:    "crd-fitted",
		Summary: "A CRD uses a field that this server lacks, and the field is left out.",
		Doc:     "The finding says what is lost and from which Kubernetes version it works. The first apply after a cluster upgrade adds the field. CEL rules work from 1.25, their `messageExpression` from 1.27, `reason` and `fieldPath` from 1.28, `optionalOldSelf` from 1.30 and `selectableFields` from 1.31.",
	}
	CRDConverted = Check{
		Name:    "crd-converted",
		Summary: "An `apiextensions.k8s.io/v1beta1` CRD is converted to v1.",
		Doc:     "Objects keep every field that they kept before. A schema that v1 would refuse is loosened, never tightened.",
	}
	CELUnsupported = Check{
		Name:     "cel-unsupported",
		Summary:  "A validation rule uses a function that this server lacks.",
		Doc:      "The rule compiles on newer Kubernetes versions.",
		Override: "The CRD is applied without the rule, which is then not enforced.",
	}
	ConversionDown = Check{
		Name:    "conversion-down",
		Summary: "A conversion webhook is needed and does not answer.",
		Doc:     "Without it the objects can be neither checked nor migrated. To repair the webhook with this very source, apply it with `--skip-crds` first.",
	}
	VersionGap = Check{
		Name:     "version-gap",
		Summary:  "Objects are stored in a version that nothing is known to convert to the new CRD's.",
		Doc:      "The upgrade jumps over the releases that served both. Install one of those first; the finding says which versions it must serve.",
		Override: "The objects are backed up and then migrated: through the source's conversion webhook once it runs or, if it has none, by changing only their `apiVersion`.",
	}
	VersionUnserved = Check{
		Name:    "version-unserved",
		Summary: "An API version stops being served.",
		Doc:     "The finding names the field managers that last wrote in it, and the Helm releases whose manifests name it. In `refit check`, a manifest of `--objects` in that version blocks.",
	}
	KeyRotation = Check{
		Name:    "key-rotation",
		Summary: "cert-manager 1.18 starts rotating private keys by default.",
		Doc:     "A CA Certificate with no `spec.privateKey.rotationPolicy` gets a new key at its next renewal, and what it signed before no longer verifies against it.",
	}
)
