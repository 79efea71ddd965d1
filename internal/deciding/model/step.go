package model

import (
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Plan is everything that a command would do, in order. Each step is idempotent.
type Plan struct {
	Result
	// Catalog is the cluster's, with the kinds that the plan's CRDs add.
	Catalog *Catalog
	// Groups are the API groups of the release's CRDs.
	Groups []string
	// Unchecked names the CRDs that change though their objects could not be read.
	Unchecked []string
	// Record is the revision that the plan writes, if it writes one.
	Record *Record
	// Adopted holds the objects that were not the release's, as they were.
	Adopted []*unstructured.Unstructured
	// Writes is false for a plan that at most waits.
	Writes bool
	// NoLease lets the plan run without the release's Lease.
	NoLease bool

	Setup  Stages // before the Lease, which needs its namespace
	Stages Stages // a failure here is undone
	Commit Stages // a failure here is resumed
}

// Stages run one after another.
type Stages []Stage

// Add starts a new stage, unless it would be empty.
func (s *Stages) Add(title string, steps ...Step) {
	if len(steps) > 0 {
		*s = append(*s, Stage{Title: title, Steps: steps})
	}
}

// Put joins the last stage if that has the same title.
func (s *Stages) Put(title string, step Step) {
	if n := len(*s); n > 0 && (*s)[n-1].Title == title {
		(*s)[n-1].Steps = append((*s)[n-1].Steps, step)
		return
	}
	s.Add(title, step)
}

// Stage is a set of steps that run concurrently.
type Stage struct {
	Title string
	Steps []Step
}

// Step is one of the types below.
type Step interface{ step() }

// Write makes an object what Object says.
type Write struct {
	ID     ObjectID
	Object *unstructured.Unstructured
	// Live is the object that the plan saw, or nil. The step fails rather than
	// overwrite one that has changed hands since.
	Live *unstructured.Unstructured
	// Previous is the object as the release last applied it, or nil.
	Previous *unstructured.Unstructured
	// Adopt takes over all the fields of earlier installers.
	Adopt bool
	// Merge writes a merge patch, for what server-side apply cannot express.
	Merge bool
	// Replace deletes Live first.
	Replace bool
}

// Succeed replaces a workload while its pods keep running.
type Succeed struct {
	Write
	// Beside starts the new pods beside the old ones, which a Retire removes.
	// Otherwise the new workload adopts the old pods and rolls them.
	Beside bool
	// Drain ends the outdated pods before the new workload is created.
	Drain bool
	// Services must select the new labels before any pod is rolled.
	Services []Write
}

// TakeOver rewrites an object's field managers as Write would, and applies nothing.
type TakeOver struct{ Write }

// Retire deletes what a replaced workload left and its successor did not adopt.
type Retire struct{ Workload *unstructured.Unstructured }

// AwaitServed waits until a CRD's kind can be used.
type AwaitServed struct{ CRD *unstructured.Unstructured }

// AwaitReady waits until workloads have rolled out.
type AwaitReady struct {
	IDs []ObjectID
	// Unstick deletes StatefulSet pods that never became Ready under an
	// abandoned revision, since their controller would wait on them for ever.
	Unstick bool
}

// Delete removes objects, each if its owner, checked again, still holds it.
type Delete struct {
	Objects []Deletion
	Wait    bool
}

// Deletion is one object of a Delete.
type Deletion struct {
	ID    ObjectID
	UID   types.UID
	Owner ReleaseID
}

// Patch sends a merge patch to an object that is not, or no longer, the release's.
type Patch struct {
	ID    ObjectID
	Patch map[string]any
}

// RunHooks runs the hooks of one event, one after another.
type RunHooks struct {
	Event helm.HookEvent
	Hooks []HookRun
}

// HookRun is one hook and the way to write it.
type HookRun struct {
	Write
	Spec *helm.Hook
}

// Backup archives some objects, and all the objects of some kinds.
type Backup struct {
	Objects []ObjectID
	Kinds   []schema.GroupVersionKind
	// Home, unless it is empty, adds the Secrets that the objects of Kinds name.
	// It is where those of objects in no namespace are.
	Home string
}

// SaveRecord writes a record with the given status.
type SaveRecord struct {
	Record      *Record
	Status      common.Status
	Description string
	New         bool // fail if another run has written this revision
}

// CloseRecord gives a stored revision its final status.
type CloseRecord struct {
	Release     ReleaseID
	Revision    int
	Status      common.Status
	Description string // kept as it is when empty
}

// DropRecord deletes a stored revision.
type DropRecord struct {
	Release  ReleaseID
	Revision int
}

// Disown strikes objects from every record of a release.
type Disown struct {
	Release ReleaseID
	IDs     []ObjectID
}

// Migrate rewrites a CRD's objects in its storage version, and then trims
// storedVersions.
type Migrate struct {
	CRD  string
	Kind schema.GroupKind
	// To becomes the storage version first, unless it is empty.
	To string
	// Dropped are the versions that objects and their managedFields must leave.
	// Without any, or with To, objects leave all but the storage version.
	Dropped []string
	// Removed, unless it is empty, is a version that the CRD has lost though objects are stored in it.
	Removed string
}

// AwaitConversion waits until a kind's objects can be read in a new version.
type AwaitConversion struct{ Kind schema.GroupVersionKind }

// Reword replaces the manifest of a stored revision.
type Reword struct {
	Release  ReleaseID
	Revision int
	Manifest string
}

// Purge is what the steps of a purge share.
type Purge struct {
	Release ReleaseID
	CRDs    []*unstructured.Unstructured
	// Home is as in Backup.
	Home string
}

// PurgeObjects deletes every object of the named CRDs.
type PurgeObjects struct {
	Purge
	Names []string
}

// PurgeCRDs deletes the CRDs, unless one has changed hands.
type PurgeCRDs struct{ Purge }

// AwaitStopped waits until a deleted workload's pods are gone.
type AwaitStopped struct{ Workload *unstructured.Unstructured }

// Restore puts some of the archives' objects back. Those that map to true are overwritten.
type Restore struct {
	Files   []string
	Objects map[ObjectID]bool
}

func (Reword) step()          {}
func (PurgeObjects) step()    {}
func (PurgeCRDs) step()       {}
func (AwaitStopped) step()    {}
func (Restore) step()         {}
func (Write) step()           {}
func (Retire) step()          {}
func (AwaitServed) step()     {}
func (AwaitReady) step()      {}
func (Delete) step()          {}
func (Patch) step()           {}
func (RunHooks) step()        {}
func (Backup) step()          {}
func (SaveRecord) step()      {}
func (CloseRecord) step()     {}
func (DropRecord) step()      {}
func (Disown) step()          {}
func (Migrate) step()         {}
func (AwaitConversion) step() {}
