package model

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Dependent is an object that the garbage collector would delete along with Root.
type Dependent struct {
	ID      ObjectID
	Version string // that it was listed in; empty for the preferred one
	State   State
	Owner   metav1.OwnerReference // the object's own link in the chain
	Root    ObjectID
}

// Remade reports whether Kubernetes makes the object again from its owner.
func (d Dependent) Remade() bool {
	owner := NewID(schema.FromAPIVersionAndKind(d.Owner.APIVersion, d.Owner.Kind).GroupKind(), "", "")
	return !Custom(owner) && !Is(owner, CRD) && (Is(d.ID, Pod, ReplicaSet, ControllerRevision, Job) || d.ID.Kind == "Endpoints" || d.ID.Kind == "EndpointSlice")
}

// NeedsBackup reports whether an object is backed up before it is deleted.
func NeedsBackup(id ObjectID) bool { return Is(id, Secret) || Custom(id) }

// State is one object with one content. A write to its status leaves it the same.
type State string

// UID returns the object's, in no memory of its own.
func (s State) UID() types.UID { return types.UID(s[:strings.LastIndexByte(string(s), '/')]) }

// StateOf returns the state that an object of the kind is in.
func StateOf(kind schema.GroupKind, obj metav1.Object) State {
	if kind == Secret || kind == ConfigMap { // they have no generation
		return State(string(obj.GetUID()) + "/" + obj.GetResourceVersion())
	}
	generation := obj.GetGeneration()
	if obj.GetDeletionTimestamp() != nil && generation > 0 && kind != CRD {
		generation-- // the deletion has counted as one
	}
	return State(string(obj.GetUID()) + "/" + strconv.FormatInt(generation, 10))
}
