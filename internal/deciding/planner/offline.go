package planner

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// CheckOffline is Check with an older source in place of a cluster. files is nil if none was given.
func CheckOffline(in pass.Input, old *model.Rendered, files *model.Rendered) (*plan.Plan, error) {
	ask, err := asCluster(old, files, in.Catalog.Minor())
	if err != nil {
		return nil, err
	}
	in.Ask = ask
	e := pass.Begin(in)
	objs := compareOnly(e, manifestOf(e))
	compareImmutable(e, objs)
	if slices.ContainsFunc(objs, outline.Object.Writes) {
		e.Skip("There is no server to ask whether it accepts the CRDs")
	}
	assessor := e.Assessor()
	assessor.Offline = true
	return comparison(e, assessor, objs, cmp.Or(files, &model.Rendered{}).Objects), nil
}

// asCluster answers from an older source, and about custom resources from files, which may be nil.
func asCluster(old, files *model.Rendered, minor int) (facts.Ask, error) {
	bodies := map[model.ObjectID]*unstructured.Unstructured{}
	all := slices.Clone(old.Objects)
	for _, h := range old.Hooks {
		if model.Is(h.ID, model.CRD) {
			all = append(all, h.Object)
		}
	}
	for _, o := range all {
		bodies[o.ID], _ = manifest.Normalise(o.ID, o.Body)
		if model.Is(o.ID, model.CRD) {
			converted, _, err := crd.ToV1(bodies[o.ID])
			if err != nil {
				return nil, fmt.Errorf("the old %s: %w", o.ID, err)
			}
			bodies[o.ID], _ = crd.Fit(converted, minor)
		}
	}
	return facts.Ask(func(questions ...facts.Question) {
		for _, question := range questions {
			switch q := question.(type) {
			case *facts.Object:
				q.Answer(bodies[q.ID], nil)
			case *facts.Each, *facts.Scan:
				if files != nil {
					q.Fail(nil)
				}
			}
		}
	}).WithFiles(cmp.Or(files, &model.Rendered{}).Objects), nil
}

// irreplaceable lists the fields that cannot change in kinds that refit never deletes.
var irreplaceable = map[schema.GroupKind][]string{
	model.PVC:              {"spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.volumeName", "spec.selector", "spec.dataSource"},
	model.PersistentVolume: {"spec.csi", "spec.hostPath", "spec.local", "spec.nfs", "spec.volumeMode", "spec.nodeAffinity"},
}

// compareImmutable finds immutable-field changes between two sources, where there is no server to refuse them.
func compareImmutable(e pass.Env, objs outline.Objects) {
	for _, o := range objs.Where(func(o outline.Object) bool { return !o.IsCRD() && o.Live != nil }) {
		old := o.Live
		next := o.Write.Object
		for _, field := range differing(irreplaceable[o.ID.GroupKind()], old, next, reflect.DeepEqual) {
			cannotChange(e, o, field, fmt.Sprintf("%s is immutable, and a %s is never replaced.", field, o.ID.Kind))
		}
		paths := replaceable[o.ID.GroupKind()]
		if model.Is(o.ID, model.ConfigMap, model.Secret) && old.Object["immutable"] != true {
			paths = []string{"type"}
		}
		changed := differing(paths, old, next, func(a, b any) bool { return reflect.DeepEqual(undefault(a), undefault(b)) })
		if renamed := renamedTemplates(o); renamed != "" {
			cannotChange(e, o, "spec.volumeClaimTemplates", renamed)
		} else if len(changed) > 0 {
			e.Add(check.ImmutableField.At(changed[0]).Warn(o.ID, strings.Join(changed, ", ")+" changes and is immutable. refit replaces the object; plain Helm and kubectl fail.", ""))
		}
	}
}

// undefault makes a default that is spelt out equal to one that is left out.
func undefault(value any) any {
	switch value {
	case "", "Opaque", "OrderedReady", "Delete", "Immediate", "NonIndexed", "PreemptLowerPriority", "ReadWriteOnceWithFSType":
		return nil
	}
	return value
}
