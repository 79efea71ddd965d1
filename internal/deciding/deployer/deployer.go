package deployer

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Deployer is a tool, for one kind of unit. live has the objects of a unit that the change concerns.
type Deployer interface {
	// Deploy says what it does when a unit changes. before may be nil.
	Deploy(before, after *Unit, live facts.Objects) Deployment
	// Remove says what it deletes when a unit's own object is deleted.
	Remove(unit *Unit, live facts.Objects) []Deletion
	// Order says which units it deploys before this one.
	Order(unit *Unit) Order
	// Holds reports whether the cluster says that an object is the unit's. It is quicker than the unit's Content.
	Holds(unit *Unit, live *unstructured.Unstructured) bool
}

var all = map[schema.GroupKind]Deployer{
	Kustomization:  kustomizeController{},
	HelmRelease:    helmController{},
	Application:    applicationController{},
	ApplicationSet: applicationSetController{},
	model.Release:  helmfile{},
	Folder:         folder{},
}

// Of returns the deployer of a unit.
func Of(unit *Unit) Deployer { return all[unit.ID.GroupKind()] }

// Deployment is what a tool does about one unit.
type Deployment struct {
	Tool      string
	Action    string // as in model.Unit
	Writes    []Write
	Deletions []Deletion
	// Namespaces are those that it creates though the unit does not have them.
	Namespaces []string
	// Parses are the objects that it reads from a record, and stops at if their API is not served.
	Parses []model.Object

	// Migrates says that the tool is refit, which converts CRDs and migrates their objects.
	Migrates bool
	// AllOrNothing says that one refused object holds back the others.
	AllOrNothing bool
	// Claims, unless it is zero, is the release that an object must be marked for if it exists.
	Claims model.ReleaseID
	Fixes  Fixes
}

// Fixes are in the tool's own words. Each is a clause, such as "set spec.force".
type Fixes struct {
	Immutable, StaleCRD, Namespace, Unowned, TooLarge string
}

// The actions of a model.Unit.
const (
	Installs   = "install"
	Upgrades   = "upgrade"
	Reinstalls = "reinstall"
	Applies    = "apply"
	Removes    = "remove"
	Unread     = "unread"
)

// Write is an object, and the rules by which it is written.
type Write struct {
	model.Object
	// Previous is what was last written, if a record tells.
	Previous *unstructured.Unstructured
	When     When
	Recreate Recreate
	// Hook says that it is created anew for each deployment.
	Hook bool
	// Shared says that the unit never deletes it, so that another may have an equal copy.
	Shared bool
	// Lenient says that unknown fields are dropped, and not refused.
	Lenient bool
	// LastApplied says that a copy of it goes into an annotation.
	LastApplied bool
	// Late, for a CRD, says that the tool looks its kind up for the unit's other objects before it has written it.
	Late bool
	// AwaitsKind says that the unit's other objects are written while its kind is not served.
	AwaitsKind bool
	// Spares, unless it is nil, reports whether a Secret's key keeps its live value.
	Spares func(key string) bool
}

// When says in which case an object is written.
type When int

// A CRD that is not written is stale.
const (
	Always When = iota
	IfAbsent
	Never
)

// Recreate says when an object is deleted and created again.
type Recreate int

// IfSafe is refit's rule: for an immutable field, and never with a loss.
const (
	Sticks Recreate = iota
	IfSafe
	IfRefused
	EachTime
)

// Deletion is an object that a tool deletes.
type Deletion struct {
	ID model.ObjectID
	// Cause is a sentence, and Fix a clause that keeps the object.
	Cause, Fix string
	// Yields says that it is spared if another unit has taken it by then.
	Yields bool
	// IfAsked says that it waits for a person.
	IfAsked bool
	// Orphans says that what it owns stays.
	Orphans bool
}

// Order is a unit's place among others.
type Order struct {
	// Needs are the units that must be deployed first.
	Needs []model.ObjectID
	// Wave orders the units of one parent.
	Wave int
	// After returns the clause that would put it after another unit of its kind. It is nil if nothing can.
	After func(other *Unit) string
}

// dropped returns the objects of before that after lacks.
func dropped(before, after *Content) (gone []model.Object) {
	kept := sets.New(model.IDs(after.Objects)...)
	for _, o := range before.Objects {
		if !kept.Has(o.ID) {
			gone = append(gone, o)
		}
	}
	return gone
}

// asItIs returns the live object or, if that could not be read, what is known of it. It is nil for one that is absent.
func asItIs(o model.Object, live facts.Objects) *unstructured.Unstructured {
	switch fact := live[o.ID]; {
	case fact.Err() == nil:
		return fact.Value
	case o.Body != nil:
		return o.Body
	}
	return &unstructured.Unstructured{Object: map[string]any{}}
}
