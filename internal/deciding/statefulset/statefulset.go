// Package statefulset knows which PVCs the StatefulSet controller deletes. It does no I/O.
package statefulset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// The fields of persistentVolumeClaimRetentionPolicy.
const (
	WhenScaled  = "whenScaled"
	WhenDeleted = "whenDeleted"
)

const policy = "persistentVolumeClaimRetentionPolicy"

// Deletes reports whether obj is a StatefulSet that has its PVCs deleted on that occasion. It may be nil.
func Deletes(obj *unstructured.Unstructured, when string) bool {
	return obj != nil && model.Is(model.IDOf(obj), model.StatefulSet) && model.Text(obj.Object, "spec", policy, when) == "Delete" &&
		len(model.Maps(obj.Object, "spec", "volumeClaimTemplates")) > 0
}

// SetPolicy changes what becomes of a StatefulSet's PVCs on that occasion.
func SetPolicy(set *unstructured.Unstructured, when, what string) {
	_ = unstructured.SetNestedField(set.Object, what, "spec", policy, when) // the server has accepted its spec
}

// MayOwnClaims reports whether PVCs are likely to be among an object's dependents.
// Kubernetes itself gives them only to StatefulSets; operators give them to anything.
func MayOwnClaims(obj *unstructured.Unstructured) bool {
	return model.Custom(model.IDOf(obj)) || Deletes(obj, WhenDeleted)
}

// Range is the ordinals from Start up to, but without, End.
type Range struct{ Start, End int64 }

// Ordinals returns those that a StatefulSet runs pods for. A nil one runs none.
func Ordinals(set *unstructured.Unstructured) Range {
	if set == nil {
		return Range{}
	}
	start := model.Int(set.Object, "spec", "ordinals", "start")
	return Range{start, start + model.Replicas(set)}
}

// Has reports whether the ordinal is in the range.
func (r Range) Has(ordinal int64) bool { return r.Start <= ordinal && ordinal < r.End }

// Pods returns the ordinals of those among the named pods that are a StatefulSet's, by their names.
func Pods(set string, pods []string) (ordinals []int64) {
	for _, pod := range pods {
		suffix, named := strings.CutPrefix(pod, set+"-")
		if ordinal, err := strconv.ParseUint(suffix, 10, 31); named && err == nil {
			ordinals = append(ordinals, int64(ordinal))
		}
	}
	return ordinals
}

// Condemned returns the ordinals whose PVCs are deleted because next is written
// in place of live, which may be nil. pods are the ordinals that have a pod.
//
// The controller goes by pods: it keeps a PVC that has none, and deletes
// one whose pod a replaced StatefulSet left. Each ordinal of live may get a pod at any moment.
func Condemned(live, next *unstructured.Unstructured, pods []int64) []int64 {
	if !Deletes(next, WhenScaled) {
		return nil
	}
	before := Ordinals(live)
	after := Ordinals(next)
	var ordinals []int64
	if !Deletes(live, WhenScaled) { // or else those out of its range are lost already
		ordinals = slices.Clone(pods)
	}
	for ordinal := before.Start; ordinal < before.End; ordinal++ {
		ordinals = append(ordinals, ordinal)
	}
	slices.Sort(ordinals)
	return slices.DeleteFunc(slices.Compact(ordinals), after.Has)
}

// Claims names a StatefulSet's PVCs for some ordinals.
func Claims(id model.ObjectID, set *unstructured.Unstructured, ordinals ...int64) (pvcs []model.ObjectID) {
	for _, ordinal := range ordinals {
		for _, template := range model.Maps(set.Object, "spec", "volumeClaimTemplates") {
			name := fmt.Sprintf("%s-%s-%d", model.Text(template, "metadata", "name"), id.Name, ordinal)
			pvcs = append(pvcs, model.NewID(model.PVC, id.Namespace, name))
		}
	}
	return pvcs
}
