package planner

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
)

// Reads is what a draft must see before it can decide anything.
type Reads struct {
	// Objects maps each object to the version to read it in; "" is the preferred one.
	Objects map[model.ObjectID]string
	// Claimed are the objects whose owners matter. Known releases need no looking up.
	Claimed []model.ObjectID
	Known   []model.ReleaseID
	// Orphans are the workloads that an earlier run may have left half replaced.
	Orphans []model.ObjectID
	// Converted asks for all the cluster's CRDs that use a conversion webhook.
	Converted bool
	// Webhooks asks for all the webhook configurations.
	Webhooks bool
}

// Observed answers Reads.
type Observed struct {
	Objects   map[model.ObjectID]Sighting
	Owners    map[model.ReleaseID]Owner
	Orphans   map[model.ObjectID]Listing
	Converted Listing
	Webhooks  Listing
}

// Sighting is one read. The object is absent only when both fields are nil.
type Sighting struct {
	Object *unstructured.Unstructured
	Err    error
}

// Listing is one list.
type Listing struct {
	Objects []*unstructured.Unstructured
	Err     error
}

// Owner is another release that an object is marked for.
type Owner struct {
	History *model.History
	Err     error
}

// Probes are a draft's questions. Each has room for its outcome.
type Probes struct {
	DryRuns     []*DryRun
	Deletes     []*DryDelete
	Scans       []*Scan
	Advisories  []*Advice
	Relocations []*Relocation
	Scalings    []*Scaling
	Dependents  *Dependents
	Estate      *Estate
	Secrets     *SecretList
	Records     *RecordSearch
}

// DryRun asks what the server would make of a step.
type DryRun struct {
	Step model.Write
	// Elsewhere says that the namespace does not exist yet, so the object can
	// only be validated in another.
	Elsewhere bool
	// Anew says that the live object is deleted first.
	Anew bool

	Result *unstructured.Unstructured // nil if the server gave none, and for a new CRD
	Err    error
	// CreateErr is the answer to creating the object, asked when an update is invalid.
	CreateErr error
	// Untyped is why server-side apply refused. The rest of the outcome is
	// then a merge patch's.
	Untyped  error
	Warnings []string
	// Rules are CEL rules that the server is too old for. The rest of the
	// outcome is then for the CRD without them.
	Rules []crd.Rule
	// Refusal is the error that named the Rules.
	Refusal error
	// Dropped is what the server left out of a CRD in silence.
	Dropped []crd.Loss
}

// DryDelete asks whether the server would delete an object.
type DryDelete struct {
	ID  model.ObjectID
	Err error
}

// Dependents asks what would go with the doomed objects: what holds data, and
// the Secrets and custom resources, those of Groups among them.
type Dependents struct {
	Doomed map[types.UID]model.ObjectID
	Groups []string

	Found, Precious  []model.Dependent
	Err, PreciousErr error
}

// Scaling asks what a StatefulSet whose whenScaled is Delete has just now.
type Scaling struct {
	ID model.ObjectID

	Pods   []int64          // their ordinals
	Claims []model.ObjectID // all in its namespace
	Err    error
}

// Estate asks for the objects of some CRDs, and for what those own.
type Estate struct {
	Release model.ReleaseID
	CRDs    []*unstructured.Unstructured

	Stock map[schema.GroupKind]Stock
	Owned []model.Dependent
	Err   error
}

// Stock sums up the objects of one CRD.
type Stock struct {
	Count      int
	Finalizers []string
	Others     map[model.ReleaseID][]model.ObjectID // those of other living releases
}

// Advice asks for an operator's look at the objects of a kind.
type Advice struct {
	operators.Advisory
	Findings []model.Finding
	Err      error
}

// Relocation asks for the Secrets that must follow an operator.
type Relocation struct {
	operators.Relocation
	Pairs []SecretPair
	Err   error
}

// SecretPair is a Secret in the old namespace, and its namesake in the new one or nil.
type SecretPair struct{ Old, New *unstructured.Unstructured }

// SecretList asks for a namespace's Secrets, other than Helm's and Kubernetes' own.
type SecretList struct {
	Namespace string
	Names     []string
	Err       error
}

// RecordSearch asks for every deployed record to be passed to Add, to learn
// which releases name some API versions.
type RecordSearch struct {
	Err   error
	users map[string][]model.ReleaseID
}

// Right is one permission.
type Right struct{ Verb, Group, Resource, Namespace, Name string }

// Review says which rights the user lacks.
type Review struct {
	Missing []Right
	Err     error
}
