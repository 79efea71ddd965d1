// Package model holds the words that every other package shares. It does no
// I/O and imports nothing else of refit.
package model

import (
	"cmp"
	"slices"
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ObjectID names one object. The API version is no part of an identity.
type ObjectID struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Kinds that refit treats specially.
var (
	CRD                = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	Namespace          = schema.GroupKind{Kind: "Namespace"}
	PersistentVolume   = schema.GroupKind{Kind: "PersistentVolume"}
	PVC                = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Secret             = schema.GroupKind{Kind: "Secret"}
	ConfigMap          = schema.GroupKind{Kind: "ConfigMap"}
	Service            = schema.GroupKind{Kind: "Service"}
	Pod                = schema.GroupKind{Kind: "Pod"}
	Job                = schema.GroupKind{Group: "batch", Kind: "Job"}
	Deployment         = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	DaemonSet          = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	StatefulSet        = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	ReplicaSet         = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	ControllerRevision = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}
	Lease              = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
	ServiceAccount     = schema.GroupKind{Kind: "ServiceAccount"}
	ResourceQuota      = schema.GroupKind{Kind: "ResourceQuota"}
	StorageClass       = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	Autoscaler         = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	// Release stands for a release itself in findings and changes.
	Release    = schema.GroupKind{Group: "helm.sh", Kind: "Release"}
	APIService = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

	Role               = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "Role"}
	ClusterRole        = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
	RoleBinding        = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}
	ClusterRoleBinding = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}
	MutatingWebhooks   = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}
	ValidatingWebhooks = schema.GroupKind{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}
)

// leftExtensions maps the kinds of the removed extensions group to their
// present groups. Old release records still name them, and mean the same objects.
var leftExtensions = map[string]string{
	"Deployment": "apps", "DaemonSet": "apps", "ReplicaSet": "apps",
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io",
	"PodSecurityPolicy": "policy",
}

// NewID returns the identity of the named object of a kind.
func NewID(kind schema.GroupKind, namespace, name string) ObjectID {
	if group, ok := leftExtensions[kind.Kind]; ok && kind.Group == "extensions" {
		kind.Group = group
	}
	return ObjectID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// IDOf returns the identity that an object states.
func IDOf(obj *unstructured.Unstructured) ObjectID {
	return NewID(obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName())
}

// Interned returns the same identity, which shares all but its name with others, for those that are kept in great numbers.
func (id ObjectID) Interned() ObjectID {
	id.Group = unique.Make(id.Group).Value()
	id.Kind = unique.Make(id.Kind).Value()
	id.Namespace = unique.Make(id.Namespace).Value()
	return id
}

// GroupKind returns the object's kind with its group.
func (id ObjectID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// String reads "Deployment shop/web" or "ClusterRole reader".
func (id ObjectID) String() string { return id.Kind + " " + Path(id) }

// ObjectError is an error with the object that it concerns, which its text names once.
type ObjectError struct {
	ID  ObjectID
	Err error
}

func (e ObjectError) Error() string {
	prefix := e.ID.String() + ": "
	return prefix + strings.TrimPrefix(e.Err.Error(), prefix)
}

func (e ObjectError) Unwrap() error { return e.Err }

// About returns an ObjectError, or nil for no error.
func About(id ObjectID, err error) error {
	if err == nil {
		return nil
	}
	return &ObjectError{id, err}
}

// Path reads "shop/web", or "reader" for an object outside any namespace.
func Path(id ObjectID) string {
	return strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// CompareIDs orders identities by kind, namespace, name and group.
func CompareIDs(a, b ObjectID) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}

// Is reports whether id is of one of the kinds.
func Is(id ObjectID, kinds ...schema.GroupKind) bool {
	return slices.Contains(kinds, id.GroupKind())
}

// HoldsData reports whether id is of a kind that refit never deletes unasked.
func HoldsData(id ObjectID) bool { return Is(id, CRD, Namespace, PersistentVolume, PVC) }

// RollsPods reports whether id is a workload that rolls its pods out.
func RollsPods(id ObjectID) bool { return Is(id, Deployment, DaemonSet, StatefulSet) }

// Intercepts reports whether id sends the API server's requests to a Service.
func Intercepts(id ObjectID) bool { return Is(id, MutatingWebhooks, ValidatingWebhooks, APIService) }

var builtInGroups = []string{
	"", "apps", "autoscaling", "batch", "extensions", "policy",
	"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io",
	"certificates.k8s.io", "coordination.k8s.io", "discovery.k8s.io", "events.k8s.io",
	"flowcontrol.apiserver.k8s.io", "networking.k8s.io", "node.k8s.io",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
}

// Custom reports whether id is of a kind that Kubernetes itself does not define.
func Custom(id ObjectID) bool { return !slices.Contains(builtInGroups, id.Group) }

// ReleaseID names one release.
type ReleaseID struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r ReleaseID) String() string { return r.Namespace + "/" + r.Name }

// CompareReleases orders releases by namespace and name.
func CompareReleases(a, b ReleaseID) int { return strings.Compare(a.String(), b.String()) }

// NamespaceID returns the identity of a namespace.
func NamespaceID(name string) ObjectID { return NewID(Namespace, "", name) }

// IDsOf returns the identities of some objects of one kind.
func IDsOf[T metav1.Object](kind schema.GroupKind, objects []T) []ObjectID {
	return Map(objects, func(obj T) ObjectID { return NewID(kind, obj.GetNamespace(), obj.GetName()) })
}
