package planner

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// compareOnly sets a source beside what is there, as if one owner had it all. Only the CRDs are left to write.
func compareOnly(e env, objs objects) objects {
	objs = fitCRDs(e, objs)
	objs = see(e, objs, read(e, objs, nil)).each(func(o *object) {
		if o.write.Adopt = exists(e, o); o.write.Adopt && release.Marked(o.write.Live).Name != "" {
			o.write.Object = release.Mark(o.write.Object, release.Marked(o.write.Live)) // so that the marks are no difference
		}
	})
	objs = compareCRDs(e, repointOwn(e, objs))
	catalog, validator := withCRDs(e, objs), newValidator(e, objs.where(func(o object) bool { return o.isCRD() && !o.leftAlone() }))
	return objs.each(func(o *object) {
		switch {
		case !o.isCRD():
			if validator.defines(*o) && served(e, o, catalog) {
				validator.validate(e, *o)
			}
			o.decide(passed, "only CRDs are compared")
		case o.fate.is == update && o.unread == nil && o.interim == nil && len(o.change.changes) == 0:
			o.decide(unchanged, "")
		}
	})
}

// comparison reports what writing the CRDs would do. Its plan never runs.
func comparison(e env, objs objects) *plan.Plan {
	o := outline{objects: reportHarm(e, objs)}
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

// offering passes objects from files, too, to whoever asks for a kind's objects.
func offering(ask facts.Ask, files []model.Object) facts.Ask {
	return func(questions ...facts.Question) {
		ask(questions...)
		for _, question := range questions {
			for _, o := range files {
				obj := manifest.CopyMetadata(o.Body)
				obj.SetNamespace(o.ID.Namespace)
				if q, ok := question.(*facts.Each); ok && model.Is(o.ID, q.Kind) {
					q.Visit(obj)
				} else if q, ok := question.(*facts.Scan); ok && model.Is(o.ID, q.Kind) && (!q.Converted || obj.GroupVersionKind().Version == q.Version) {
					obj.SetGroupVersionKind(q.Kind.WithVersion(q.Version))
					q.Visit(obj)
				}
			}
		}
	}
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
		if bodies[o.ID], _ = normalise(o.ID, o.Body); model.Is(o.ID, model.CRD) {
			converted, _, err := crd.ToV1(bodies[o.ID])
			if err != nil {
				return nil, fmt.Errorf("the old %s: %w", o.ID, err)
			}
			bodies[o.ID], _ = crd.Fit(converted, minor)
		}
	}
	return offering(func(questions ...facts.Question) {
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
	}, cmp.Or(files, &model.Rendered{}).Objects), nil
}

// warnOfRisks names the changes that could hurt objects, where there were none to look at.
func warnOfRisks(e env, objs objects) objects {
	return objs.each(func(o *object) {
		if !errors.Is(o.change.harm.err, facts.ErrNotAsked) {
			return
		}
		o.change.harm.err = nil
		for _, change := range o.change.changes {
			if change.CanHurt {
				e.Add(check.SchemaChange.At(change.Path).Warn(o.ID, "This could hurt objects: "+change.String()+".", ""))
			}
		}
	})
}

// irreplaceable lists the fields that cannot change in kinds that refit never deletes.
var irreplaceable = map[schema.GroupKind][]string{
	model.PVC:              {"spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.volumeName", "spec.selector", "spec.dataSource"},
	model.PersistentVolume: {"spec.csi", "spec.hostPath", "spec.local", "spec.nfs", "spec.volumeMode", "spec.nodeAffinity"},
}

// compareImmutable finds immutable-field changes between two sources, where there is no server to refuse them.
func compareImmutable(e env, objs objects) {
	for _, o := range objs.where(func(o object) bool { return !o.isCRD() && o.write.Live != nil }) {
		old, next := o.write.Live, o.write.Object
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
