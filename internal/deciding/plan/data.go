package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Backup archives some objects, and all the objects of some kinds.
type Backup struct {
	unlisted
	readOnly
	unconditional
	Objects []model.ObjectID
	Kinds   []schema.GroupVersionKind
	// Home, unless it is empty, adds the Secrets that the objects of Kinds name.
	// It is where those of objects in no namespace are.
	Home string
}

// Restore puts some of the archives' objects back.
type Restore struct {
	unconditional
	Files   []string
	Objects []Restored // in the order of model.CompareIDs
}

// Restored is one object of a Restore.
type Restored struct {
	ID             model.ObjectID
	Action, Detail string // of its change, if it is listed
	Overwrite      bool   // or else only its owner references and a missing status are put back
	HasStatus      bool
}

func (s Restore) Changes() []Change {
	changes := make([]Change, 0, len(s.Objects))
	for _, o := range s.Objects {
		changes = append(changes, listed(o.Action, o.ID, o.Detail)...)
	}
	return changes
}

func (s Restore) Permissions() (all []Permission) {
	for i, o := range s.Objects {
		kind := every(o.ID.GroupKind(), o.ID.Namespace)
		if i > 0 && kind == every(s.Objects[i-1].ID.GroupKind(), s.Objects[i-1].ID.Namespace) && (!o.HasStatus || s.Objects[i-1].HasStatus) {
			continue
		}
		if all = append(all, need(kind, "create", "patch")...); o.HasStatus {
			all = append(all, need(kind, "patch/status")...)
		}
	}
	return all
}

// Migrate rewrites a CRD's objects in its storage version, and then trims storedVersions.
type Migrate struct {
	unconditional
	CRD  string
	Kind schema.GroupKind
	// To becomes the storage version first, unless it is empty.
	To string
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
