package planner

import (
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// irreplaceable lists the fields that cannot change in kinds that refit never deletes.
var irreplaceable = map[schema.GroupKind][]string{
	model.PVC:              {"spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.volumeName", "spec.selector", "spec.dataSource"},
	model.PersistentVolume: {"spec.csi", "spec.hostPath", "spec.local", "spec.nfs", "spec.volumeMode", "spec.nodeAffinity"},
}

// AsObserved returns an older source's objects as a cluster would hold them.
func AsObserved(old *model.Rendered, minor int) (Observed, error) {
	seen := Observed{Objects: map[model.ObjectID]Sighting{}}
	objects := old.Objects
	for _, h := range old.Hooks {
		if model.Is(h.ID, model.CRD) {
			objects = append(objects[:len(objects):len(objects)], h.Object)
		}
	}
	for _, o := range objects {
		body, _ := normalise(o.ID, o.Body)
		if model.Is(o.ID, model.CRD) {
			converted, _, err := crd.ToV1(body)
			if err != nil {
				return seen, fmt.Errorf("the old %s: %w", o.ID, err)
			}
			body, _ = crd.Fit(converted, minor)
		}
		seen.Objects[o.ID] = Sighting{Object: body}
	}
	return seen, nil
}

// checkAlone looks at an object other than a CRD when nothing will be applied.
func (d *Draft) checkAlone(it *item) {
	if definer := d.definer(it); definer != nil && d.served(it) {
		d.checkLocally(it, definer)
	}
	if d.in.Offline && it.step.Live != nil {
		d.compareFixed(it)
	}
	it.idle = true
}

// compareFixed finds immutable-field changes between two sources, where there
// is no server to refuse them.
func (d *Draft) compareFixed(it *item) {
	old, next := it.step.Live, it.step.Object
	for _, field := range differing(irreplaceable[it.ID.GroupKind()], old, next, reflect.DeepEqual) {
		d.cannotChange(it, field, fmt.Sprintf("%s is immutable, and a %s is never replaced.", field, it.ID.Kind))
	}
	paths := replaceable[it.ID.GroupKind()]
	if model.Is(it.ID, model.ConfigMap, model.Secret) && old.Object["immutable"] != true {
		paths = []string{"type"}
	}
	changed := differing(paths, old, next, func(a, b any) bool { return reflect.DeepEqual(undefault(a), undefault(b)) })
	if len(changed) == 0 || !d.sameClaims(it) {
		return
	}
	finding := check.ImmutableField.Warn(it.ID,
		strings.Join(changed, ", ")+" changes and is immutable. refit replaces the object; plain Helm and kubectl fail.", "")
	finding.Field = changed[0]
	d.add(finding)
}

// undefault makes a default that is spelt out equal to one that is left out.
func undefault(value any) any {
	switch value {
	case "", "Opaque", "OrderedReady", "Delete", "Immediate", "NonIndexed", "PreemptLowerPriority":
		return nil
	}
	return value
}
