package facts

import (
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Object asks for one object.
type Object struct {
	ID      model.ObjectID
	Version string // empty for the preferred one
	// Unlikely says that it is not expected to exist, which may be quicker to confirm.
	Unlikely bool
	Live
}

// Query selects objects of one kind.
type Query struct {
	Kind      schema.GroupKind
	Version   string // the preferred one if empty
	Namespace string // all if empty
	Labels    string
	Fields    string
}

// Each asks for the objects of a query to be passed to Visit, one at a time.
type Each struct {
	Query
	Visit func(*unstructured.Unstructured)
	Fact[struct{}]
}

// Scan is Each for a Visit that is slow and safe for concurrent use.
type Scan struct {
	Each
	// Converted says that a webhook converts the objects, so that the scan fails if
	// it is down. Without one, a CRD's versions differ only in name.
	Converted bool
}

// Heads is Each for metadata alone.
type Heads struct {
	Query
	Visit func(*metav1.PartialObjectMetadata)
	// Stored is for a search of many kinds. It takes any version that can be listed, and nothing for a kind that has gone since discovery.
	Stored bool
	Fact[struct{}]
}

// Release asks for a release's history, in whichever storage holds it.
type Release struct {
	ID model.ReleaseID
	// Heads, if a ReleaseList has found them, need not be listed again.
	Heads []model.Head
	// Unparsed leaves the records' Objects to the caller.
	Unparsed bool
	Fact[*model.History]
}

// Snapshot asks for what a run has saved for its undo. The answer is nil if that is gone.
type Snapshot struct {
	Release model.ReleaseID
	Name    string
	Fact[model.Snapshot]
}

// ReleaseList asks which releases have records in a namespace or, for "", in any.
type ReleaseList struct {
	Namespace string
	Fact[[]model.ReleaseID]
	// Heads are those in the storage that the user has chosen.
	Heads map[model.ReleaseID][]model.Head
}

// Questions returns one for each release that was found, sorted.
func (q *ReleaseList) Questions() []Release {
	ids := slices.Compact(slices.SortedFunc(slices.Values(q.Value), model.CompareReleases))
	return model.Map(ids, func(id model.ReleaseID) Release { return Release{ID: id, Heads: q.Heads[id]} })
}

// Users asks which deployed releases have objects of some kinds, in those versions.
type Users struct {
	Kinds []schema.GroupVersionKind
	Fact[map[schema.GroupVersionKind][]model.ReleaseID]
}

// Orphans asks for the ReplicaSets, pods and revisions that an unfinished replacement of a workload left.
type Orphans struct {
	Workload model.ObjectID
	Fact[[]*unstructured.Unstructured]
}

// Ordinals asks for those of a StatefulSet's pods.
type Ordinals struct {
	StatefulSet model.ObjectID
	Fact[[]int64]
}

// Dependents asks what garbage collection would delete along with some objects.
type Dependents struct {
	Roots map[types.UID]model.ObjectID
	Of    Search
	// Groups, unless it is nil, has the only API groups of custom resources that NeedBackup looks in. Kinds are for OfKinds.
	Groups []string
	Kinds  []schema.GroupKind
	Fact[[]model.Dependent]
}

// Search says which dependents are wanted.
type Search string

// These find what model.HoldsData, the Secrets, ConfigMaps and custom resources, and some kinds.
const (
	HoldData   Search = "that hold data"
	NeedBackup Search = "that need a backup"
	OfKinds    Search = "of any kind"
)

// Endpoints asks what stands behind a Service.
type Endpoints struct {
	Service model.ObjectID
	Fact[Backend]
}

// Backend answers Endpoints.
type Backend struct{ Exists, Ready bool }

// OneServer asks whether the cluster is known to have only one API server.
type OneServer struct{ Fact[bool] }

// DryRun asks what the server would make of a write. Its error is the server's refusal.
type DryRun struct {
	Write model.Write
	// Elsewhere says that the namespace does not exist yet, so the object can
	// only be validated in another.
	Elsewhere bool
	// Anew says that the live object is deleted first.
	Anew bool
	Fact[Outcome]
}

// Outcome answers a DryRun.
type Outcome struct {
	Result *unstructured.Unstructured // nil if the server gave none, and for a new CRD
	// CreateErr is the answer to creating the object, asked when an update is invalid.
	CreateErr error
	// Untyped is why server-side apply cannot write it. The rest is then a merge patch's.
	Untyped  error
	Warnings []string
	// Rules are CEL rules that the server is too old for, and Refusal is the error
	// that named them. The rest is then for the CRD without them.
	Rules   []crd.Rule
	Refusal error
	// Dropped is what the server left out of a CRD in silence.
	Dropped []crd.Loss
}

// DryDelete asks whether the server would delete an object.
type DryDelete struct {
	ID model.ObjectID
	Fact[struct{}]
}

// Access asks which of some RBAC permissions the user lacks.
type Access struct {
	Needed []authorizationv1.ResourceAttributes
	Fact[[]authorizationv1.ResourceAttributes]
}
