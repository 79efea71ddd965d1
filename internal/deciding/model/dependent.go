package model

import (
	"fmt"
	"hash/crc32"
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
	return !Custom(owner) && !Is(owner, CRD) && Remade(d.ID)
}

// Remade reports whether id is of a kind that Kubernetes' controllers make from other objects.
func Remade(id ObjectID) bool {
	return Is(id, Pod, ReplicaSet, ControllerRevision, Job) || !Custom(id) && (id.Kind == "Endpoints" || id.Kind == "EndpointSlice")
}

// NeedsBackup reports whether an object is backed up before it is deleted, whatever the records hold.
func NeedsBackup(id ObjectID) bool { return Is(id, Secret) || Custom(id) }

// State is one object with one content. A write to its status leaves it the same.
type State string

// UID returns the object's, in no memory of its own.
func (s State) UID() types.UID { return types.UID(s[:strings.LastIndexByte(string(s), '/')]) }

// StateOf returns the state that an object of the kind is in.
func StateOf(kind schema.GroupKind, obj metav1.Object) State {
	generation := obj.GetGeneration()
	if kind == Secret || kind == ConfigMap || generation == 0 && kind != Lease { // which is renewed all the time
		return State(string(obj.GetUID()) + "/" + obj.GetResourceVersion())
	}
	content := strconv.FormatInt(generation, 10)
	if kind == CRD {
		return State(string(obj.GetUID()) + "/" + content)
	}
	if obj.GetDeletionTimestamp() != nil && generation > 0 {
		content = strconv.FormatInt(generation-1, 10) // the deletion has counted as one
	}
	if len(obj.GetLabels())+len(obj.GetAnnotations()) > 0 { // which count as none
		content += "." + strconv.FormatUint(uint64(crc32.ChecksumIEEE(fmt.Append(nil, obj.GetLabels(), obj.GetAnnotations()))), 36)
	}
	return State(string(obj.GetUID()) + "/" + content)
}
