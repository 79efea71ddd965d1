package model

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
