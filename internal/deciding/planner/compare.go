package planner

import (
	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Check finds what a source's CRDs would do to a cluster's objects, and to those from files.
func Check(in pass.Input, files []model.Object) *plan.Plan {
	in.Ask = in.Ask.WithFiles(files)
	e := pass.Begin(in)
	if pass.TooOld(e) {
		return e.Forecast(pass.Describe(e, "check", &plan.Plan{}), in.Cluster)
	}
	objs := compareOnly(e, manifestOf(e).Where(func(o outline.Object) bool { return model.Is(o.ID, model.CRD) || model.Custom(o.ID) }))
	objs = readDryRuns(e, excuseDenials(e, dryRun(e, objs)))
	return comparison(e, e.Assessor(), objs, files)
}

// compareOnly sets a source beside what is there, as if one owner had it all. Only the CRDs are left to write.
func compareOnly(e pass.Env, objs outline.Objects) outline.Objects {
	objs = fitCRDs(e, objs)
	objs = see(e, objs, read(e, objs, nil)).Decide(func(o outline.Object) outline.Decision {
		o.Fate, o.Write.Adopt = byExistence(e, o)
		if o.Write.Adopt && owner.Of(o.Live, nil).Release.Name != "" {
			o.Write.Object = owner.Mark(o.Write.Object, owner.Of(o.Live, nil).Release) // so that the marks are no difference
		}
		return o.Decision
	})
	objs = compareCRDs(e, move.RepointOwn(e, objs))
	catalog := withCRDs(e, objs)
	validator := e.Assessor().Validator(objs.Changes())
	for _, o := range objs.Where(func(o outline.Object) bool { return !o.IsCRD() && validator.Defines(o.ID) }) {
		if catalog.Serves(o.Body.GroupVersionKind()) {
			validator.Validate(o.Write, goesBack(e, o))
		} else {
			unserved(e, o, catalog)
		}
	}
	return objs.Decide(func(o outline.Object) outline.Decision {
		if !o.IsCRD() {
			o.Fate = outline.Skipped
		} else if o.Is(outline.Update) && o.Unread == nil && o.Interim == nil && len(o.Change.Changes) == 0 {
			o.Fate = outline.Unchanged
		}
		return o.Decision
	})
}

// comparison reports what writing the CRDs would do. Its plan never runs.
func comparison(e pass.Env, a crdchange.Assessor, objs outline.Objects, files []model.Object) *plan.Plan {
	for _, c := range objs.Changes() {
		e.Add(c.UnservedManifests(files)...)
	}
	o := outline.Outline{Objects: assessCRDs(a, objs)}
	checks.Run(e, o, checks.OnCheck)
	p := planOf(e, o)
	steps := order.Order{Env: e, Outline: o}
	p.Stages = append(steps.CRDs(false), steps.FinalCRDs()...)
	return e.Forecast(pass.Describe(e, "check", p), e.Cluster)
}

// excuseDenials lets a user who may not write CRDs check them all the same.
func excuseDenials(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.DryRun != nil && apierr.Denied(o.DryRun.Err()) {
			e.Skip("You may not write CRDs, so the server could not be asked whether it accepts them", o.ID)
			o.DryRun = nil
		}
		return o.Decision
	})
}
