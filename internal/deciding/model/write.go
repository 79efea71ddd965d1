package model

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Write says how an object is made what Object says.
type Write struct {
	ID     ObjectID
	Object *unstructured.Unstructured
	// Live is the object that the plan saw, or nil.
	Live *unstructured.Unstructured
	// Previous is the object as the release last applied it, or nil.
	Previous *unstructured.Unstructured
	// Adopt takes over all the fields of earlier installers.
	Adopt bool
	// Foreign says that another tool than refit writes it.
	Foreign bool
	// Plain says that another tool applies it on the server, which unlike refit clears no field that is in its way.
	Plain bool
	// Merge writes a merge patch, for what server-side apply cannot express.
	Merge bool
	// Replace deletes Live first.
	Replace bool
	// Predecessor is the object that a killed run deleted in order to replace it, or nil.
	Predecessor *unstructured.Unstructured
	// Autoscaled leaves the replica count as it is, though Object no longer has one.
	Autoscaled bool
	// Restores, unless it is nil, is the earlier state that Object puts back, with its field managers.
	Restores *unstructured.Unstructured
}

// Snapshot holds the objects that a run may write, as they were before it and
// its hooks. Its JSON is a stored format: see docs/formats.md.
type Snapshot []Before

// Before is one object of a Snapshot.
type Before struct {
	ID ObjectID `json:"id"`
	// Object is nil if it did not exist.
	Object *unstructured.Unstructured `json:"object,omitempty"`
	// Inherited says that it comes from a run that was killed, whose writes nobody noted.
	Inherited bool `json:"-"`
}

// ByID returns the objects by their identities.
func (s Snapshot) ByID() map[ObjectID]Before {
	all := make(map[ObjectID]Before, len(s))
	for _, b := range s {
		all[b.ID] = b
	}
	return all
}
