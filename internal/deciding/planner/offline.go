package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/dryrun"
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

// compareImmutable finds immutable-field changes between two sources, where there is no server to refuse them.
func compareImmutable(e pass.Env, objs outline.Objects) {
	objs = objs.Where(func(o outline.Object) bool { return !o.IsCRD() && !model.Custom(o.ID) && o.Live != nil })
	runs := model.Map(objs, func(o outline.Object) *facts.DryRun { return &facts.DryRun{Write: o.Write} })
	dryrun.Locally(e.Ask, e.Catalog)(facts.Many(runs)...)
	for i, o := range objs {
		// What would not be created either is a fault of the object, and not of the change.
		faults := apierr.Causes(runs[i].Value.CreateErr)
		causes := slices.DeleteFunc(apierr.Causes(runs[i].Err()), func(cause metav1.StatusCause) bool { return slices.Contains(faults, cause) })
		switch fixed, _ := immutable(o.ID, causes); {
		case len(causes) == 0:
		case len(fixed) == 0:
			cannotChange(e, o, causes[0].Field, fmt.Sprintf("%s: %s. A %s is never replaced.", causes[0].Field, causes[0].Message, o.ID.Kind))
		case renamedTemplates(o) != "":
			cannotChange(e, o, claimTemplates, renamedTemplates(o))
		default:
			changed := changedFields(o, fixed)
			e.Add(check.ImmutableField.At(changed[0]).Warn(o.ID, strings.Join(changed, ", ")+" changes and is immutable. refit replaces the object; plain Helm and kubectl fail.", ""))
		}
	}
}
