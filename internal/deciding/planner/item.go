package planner

import (
	"cmp"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// What happens to an item, in the words of model.Change.
const (
	unchanged = ""
	create    = "create"
	update    = "update"
	adopt     = "adopt"
	replace   = "replace"
)

// item is one object that the source wants.
type item struct {
	model.Object
	hook   *helm.Hook
	step   model.Write
	action string
	detail string

	// idle items are not written: they are shared, stay ahead, or are blocked.
	idle bool
	// unlisted items stay out of the record.
	unlisted bool
	// former is the living release that the object is taken from.
	former model.ReleaseID
	// interim stands in for the object until the commit point.
	interim *unstructured.Unstructured
	// late items are written once the workloads are ready.
	late bool
	// follows marks a Service whose pods belong to a workload that is replaced.
	follows bool

	dryRun     *DryRun
	scaling    *Scaling
	change     *crdChange
	succession *succession
}

// writes reports whether the item changes anything.
func (it *item) writes() bool { return !it.idle && it.action != unchanged }

// first returns the step that is taken before the commit point.
func (it *item) first() model.Write {
	step := it.step
	step.Object = cmp.Or(it.interim, step.Object)
	return step
}
