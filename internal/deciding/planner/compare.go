package planner

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// compareOnly sets a source beside what is there, as if one owner had it all. Only the CRDs are left to write.
func compareOnly(e env, objs objects) objects {
	objs = fitCRDs(e, objs)
	objs = see(e, objs, read(e, objs, nil)).each(func(o *object) {
		o.write.Adopt = exists(e, o)
		if o.write.Adopt && owner.Of(o.write.Live, nil).Release.Name != "" {
			o.write.Object = owner.Mark(o.write.Object, owner.Of(o.write.Live, nil).Release) // so that the marks are no difference
		}
	})
	objs = compareCRDs(e, repointOwn(e, objs))
	catalog := withCRDs(e, objs)
	validator := e.assessor().Validator(objs.changes())
	return objs.each(func(o *object) {
		switch {
		case !o.isCRD():
			if validator.Defines(o.ID) && served(e, o, catalog) {
				validator.Validate(o.write, goesBack(e, *o))
			}
			o.decide(passed, "only CRDs are compared")
		case o.fate.is == update && o.unread == nil && o.interim == nil && len(o.change.Changes) == 0:
			o.decide(unchanged, "")
		}
	})
}

// comparison reports what writing the CRDs would do. Its plan never runs.
func comparison(e env, a crdchange.Assessor, objs objects, files []model.Object) *plan.Plan {
	for _, c := range objs.changes() {
		e.Add(c.UnservedManifests(files)...)
	}
	o := outline{objects: assessCRDs(a, objs)}
	advise(e, o.objects)
	p := planOf(e, o)
	p.Stages = append(crdStages(o.objects, false), finalCRDStages(o)...)
	return e.Forecast(describe(e, "check", p), e.Cluster)
}

// excuseDenials lets a user who may not write CRDs check them all the same.
func excuseDenials(e env, objs objects) objects {
	return objs.each(func(o *object) {
		if o.dryRun != nil && apierr.Denied(o.dryRun.Err()) {
			e.Skip("You may not write CRDs, so the server could not be asked whether it accepts them", o.ID)
			o.dryRun = nil
		}
	})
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
func compareImmutable(e env, objs objects) {
	for _, o := range objs.where(func(o object) bool { return !o.isCRD() && o.write.Live != nil }) {
		old := o.write.Live
		next := o.write.Object
		for _, field := range differing(irreplaceable[o.ID.GroupKind()], old, next, reflect.DeepEqual) {
			o.cannotChange(e, field, fmt.Sprintf("%s is immutable, and a %s is never replaced.", field, o.ID.Kind))
		}
		paths := replaceable[o.ID.GroupKind()]
		if model.Is(o.ID, model.ConfigMap, model.Secret) && old.Object["immutable"] != true {
			paths = []string{"type"}
		}
		if changed := differing(paths, old, next, func(a, b any) bool { return reflect.DeepEqual(undefault(a), undefault(b)) }); len(changed) > 0 && samePVCs(e, &o) {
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
