package crd

import (
	"path"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Harm is what scans found. It holds the identities of objects, and none of their values.
type Harm struct {
	Total int
	// Pruned, Invalid and Refused have the objects of each part of an Effect.
	Pruned           map[string][]model.ObjectID
	Invalid, Refused map[Problem][]model.ObjectID
	// Managers are the field managers that last wrote in each version. They may repeat.
	Managers map[string][]string
	// StaleManagedFields counts the objects whose managedFields name a version that the live CRD lacks.
	StaleManagedFields int
}

// Merge adds another scan of the same objects.
func (h *Harm) Merge(other Harm) {
	h.Total = max(h.Total, other.Total)
	h.StaleManagedFields = max(h.StaleManagedFields, other.StaleManagedFields)
	merge(&h.Pruned, other.Pruned)
	merge(&h.Invalid, other.Invalid)
	merge(&h.Refused, other.Refused)
	merge(&h.Managers, other.Managers)
}

func merge[K comparable, V any](into *map[K][]V, from map[K][]V) {
	for key, values := range from {
		add(into, []K{key}, values...)
	}
}

func add[K comparable, V any](into *map[K][]V, keys []K, values ...V) {
	for _, key := range keys {
		if *into == nil {
			*into = map[K][]V{}
		}
		(*into)[key] = append((*into)[key], values...)
	}
}

// Scan checks objects for one Risk. Its methods are safe for concurrent use. Read Harm once they have returned.
type Scan struct {
	Harm
	risk     Risk
	checker  *Checker // nil if it only counts
	versions []string
	mu       sync.Mutex
}

// NewScan prepares for objects that go from live to next on Kubernetes 1.minor. A nil live means objects about to be created.
func NewScan(live, next *Definition, risk Risk, minor int) (*Scan, error) {
	checker, err := NewChecker(live, next, risk.From, risk.To, minor)
	s := &Scan{risk: risk, checker: checker}
	if live != nil {
		s.versions = Versions(live)
	}
	return s, err
}

// NewCount returns a Scan that checks no schema.
func NewCount(live *Definition) *Scan { return &Scan{versions: Versions(live)} }

// Effect returns the part of an object's Effect that the Risk is about, and notes nothing.
func (s *Scan) Effect(obj *unstructured.Unstructured) Effect {
	if s.checker == nil || !s.risk.Rewrite && s.checker.passes(obj.Object) {
		return Effect{}
	}
	effect := s.checker.Object(obj.Object)
	if s.risk.LossOnly {
		effect.Invalid = nil
	}
	if !s.risk.Rewrite {
		effect.Refused = nil
	}
	return effect
}

// Visit adds an object to the Harm.
func (s *Scan) Visit(obj *unstructured.Unstructured) {
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range model.Maps(obj.Object, "metadata", "managedFields") { // GetManagedFields would encode each entry's fields
		entries = append(entries, metav1.ManagedFieldsEntry{Manager: model.Text(entry, "manager"), APIVersion: model.Text(entry, "apiVersion")})
	}
	s.note(model.IDOf(obj), s.Effect(obj), entries)
}

// VisitMetadata is Visit for a Scan that only counts.
func (s *Scan) VisitMetadata(head *metav1.PartialObjectMetadata) {
	s.note(model.ObjectID{}, Effect{}, head.ManagedFields)
}

func (s *Scan) note(id model.ObjectID, effect Effect, entries []metav1.ManagedFieldsEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Total++
	add(&s.Pruned, effect.Pruned, id)
	add(&s.Invalid, effect.Invalid, id)
	add(&s.Refused, effect.Refused, id)
	stale := false
	for _, entry := range entries {
		version := path.Base(entry.APIVersion)
		stale = stale || !slices.Contains(s.versions, version)
		if !slices.Contains(s.Managers[version], entry.Manager) {
			add(&s.Managers, []string{version}, entry.Manager)
		}
	}
	if stale {
		s.StaleManagedFields++
	}
}
