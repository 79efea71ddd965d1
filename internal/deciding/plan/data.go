package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Backup archives some objects, and all the objects of some kinds.
type Backup struct {
	unlisted
	readOnly
	Objects []model.ObjectID
	Kinds   []schema.GroupVersionKind
	// Home, unless it is empty, adds the Secrets that the objects of Kinds name.
	// It is where those of objects in no namespace are.
	Home string
	// Always writes an archive even if it would hold nothing.
	Always bool
}

// Restore puts some of the archives' objects back.
type Restore struct {
	Objects []Restored // in the order of model.CompareIDs
}

// Restored is one object of a Restore.
type Restored struct {
	ID        model.ObjectID
	Way       Way
	HasStatus bool
}

// Way is how an object is restored.
type Way uint8

// The last two put back only owner references and a missing status.
const (
	Anew Way = iota
	Overwritten
	Completed
	Relinked // after an earlier step, which lists the change
)

var ways = map[Way]struct{ action, detail string }{Anew: {Creates, ""}, Overwritten: {Updates, ""}, Completed: {Updates, "status or owner references"}}

func (s Restore) Changes() (changes []Change) {
	for _, o := range s.Objects {
		changes = append(changes, listed(ways[o.Way].action, o.ID, ways[o.Way].detail)...)
	}
	return changes
}

// inParts returns a step whole, unless it may list too many changes to hold twice.
func inParts(step Step) (parts []Step) {
	restore, large := step.(Restore)
	if !large {
		return []Step{step}
	}
	for some := range slices.Chunk(restore.Objects, 1000) {
		parts = append(parts, Restore{Objects: some})
	}
	return parts
}

func (s Restore) Permissions() (all []Permission) {
	for i, o := range s.Objects {
		kind := every(o.ID.GroupKind(), o.ID.Namespace)
		if i > 0 && kind == every(s.Objects[i-1].ID.GroupKind(), s.Objects[i-1].ID.Namespace) && (!o.HasStatus || s.Objects[i-1].HasStatus) {
			continue
		}
		all = append(all, need(kind, "create", "patch")...)
		if o.HasStatus {
			all = append(all, need(kind, "patch/status")...)
		}
	}
	return all
}

// Migrate rewrites a CRD's objects in its storage version, and then trims storedVersions.
type Migrate struct {
	CRD  string
	Kind schema.GroupKind
	// To becomes the storage version first, in place of From, unless it is empty.
	From, To string
	// Dropped are the versions that objects and their managedFields must leave.
	// Without any, or with To, objects leave all but the storage version.
	Dropped []string
	// Removed, unless it is empty, is a version that the CRD has lost though objects are stored in it.
	Removed string
	// Detail is empty, and no change is listed, if at most managedFields are mended.
	Detail string
}

func (s Migrate) Changes() []Change {
	if s.Detail == "" {
		return nil
	}
	return listed(Migrates, model.NewID(model.CRD, "", s.CRD), s.Detail)
}

func (s Migrate) Permissions() []Permission {
	return append(need(every(s.Kind, ""), "get", "list", "patch"), need(model.NewID(model.CRD, "", s.CRD), "patch", "patch/status")...)
}

// Reattach gives an object back its references to some owners that it was detached from.
type Reattach struct {
	ID     model.ObjectID
	Owners []model.ObjectID
}

func (s Reattach) Changes() []Change {
	return listed(Updates, s.ID, "owned by "+model.FewIDs(s.Owners)+" again")
}

func (s Reattach) Permissions() []Permission { return need(s.ID, "get", "patch") }
