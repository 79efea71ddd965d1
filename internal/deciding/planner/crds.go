package planner

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// fitCRDs works on all at once, since a source can hold megabytes of them.
func fitCRDs(e pass.Env, objs outline.Objects) outline.Objects {
	objs = slices.Clone(objs)
	findings := make([][]model.Finding, len(objs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range objs {
		if o := &objs[i]; model.Is(o.ID, model.CRD) {
			group.Go(func() error {
				o.Change.ID = o.ID
				o.Object, o.Change.Next, findings[i] = crdchange.Fit(o.Object, e.Catalog.Minor())
				if check.Blocked(findings[i]) {
					o.Fate = outline.Blocked
				}
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	e.Add(slices.Concat(findings...)...)
	return objs
}

// withoutNewRules leaves out the rules that a CRD's dry run has shown the server to be too old for.
func withoutNewRules(e pass.Env, o outline.Object) outline.Decision {
	outcome := o.DryRun.Value
	e.Add(crdchange.Unsupported(o.ID, outcome)...)
	if len(outcome.Rules) == 0 {
		return o.Decision
	}
	causes := apierr.Causes(outcome.Refusal)
	o.Fitted, _ = crd.UnknownFunctions(o.Body, causes)
	o.Write.Object, _ = crd.UnknownFunctions(o.Write.Object, causes)
	if o.Interim != nil {
		o.Interim, _ = crd.UnknownFunctions(o.Interim, causes)
	}
	return o.Decision
}

// compareCRDs finds how each CRD differs from the live one, and its way there.
func compareCRDs(e pass.Env, objs outline.Objects) outline.Objects {
	others := slices.Collect(maps.Values(e.Catalog.Kinds))
	own := sync.OnceValue(e.OwnVersions) // which parses the stored crds/
	return objs.Decide(func(o outline.Object) outline.Decision {
		if !o.IsCRD() || o.LeftAlone() {
			return o.Decision
		}
		if o.Live != nil {
			o.Decision = compareCRD(e, o)
		}
		if o.Change.Differs {
			o.Change.Own = own()[o.ID]
		}
		if !o.LeftAlone() {
			e.Add(o.Change.NameClash(others)...)
		}
		if o.Recorded() {
			others = append(others, model.KindOf(o.Body))
		}
		return o.Decision
	})
}

func compareCRD(e pass.Env, o outline.Object) outline.Decision {
	c, err := crdchange.Parse(o.Write, o.Change.Next)
	var blocker *model.Finding
	if err == nil {
		_, older := crd.Downgrade(c.Live, c.Next)
		newer := history.Downgrade
		if !e.Allow.Has(check.Downgrade, o.ID) && (older || !crd.SameSpec(c.Live, c.Next)) {
			newer = e.CRDAhead(e.Source, o.Object, older, len(crd.Lacks(c.Live, c.Next)) > 0, e.Catalog.Minor())
		}
		if newer == history.Stays {
			o.Change = c
			return stayLive(e, o)
		}
		c.Ahead = newer == history.Upgrade
		o.Change, blocker = e.Assessor().Compare(c, e.Converting(o.ID.Name))
	}
	if err == nil && blocker == nil {
		o.Interim, err = o.Change.Interim(o.Write, e.Moving())
	}
	if err != nil {
		blocker = new(unparsed(o.ID, err))
	}
	if blocker != nil {
		o.Fate = block(e, *blocker)
	}
	return o.Decision
}

func unparsed(id model.ObjectID, err error) model.Finding {
	return check.Unreadable.Block(id, fmt.Sprintf("It could not be understood: %v.", err), "")
}

// assessCRDs gives each CRD its verdict.
func assessCRDs(a crdchange.Assessor, objs outline.Objects) outline.Objects {
	verdicts := a.Assess(objs.Changes())
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.IsCRD() && !o.LeftAlone() {
			o.Change.Verdict = verdicts[0]
			verdicts = verdicts[1:]
		}
		return o.Decision
	})
}

// validateLocally stands in for the dry runs of objects whose CRD is new or changes.
func validateLocally(e pass.Env, objs outline.Objects) outline.Objects {
	validator := e.Assessor().Validator(slices.DeleteFunc(objs.Changes(), func(c crdchange.Change) bool { return c.Live != nil && len(c.Changes) == 0 }))
	return objs.Decide(func(o outline.Object) outline.Decision {
		o.Validated = !o.LeftAlone() && o.Unread == nil && validator.Defines(o.ID)
		if !o.Validated {
			return o.Decision
		}
		pruned := validator.Validate(o.Write, goesBack(e, o))
		if pruned == nil {
			return o.Decision
		}
		o.Write.Object = pruned
		o.Write.Replace = deletedFirst(o)
		if o.Hook == nil && unedited(e, o) {
			o.Fate = outline.Unchanged
		} else {
			e.Skip("The CRD is new or changes, so its objects were checked against its schema but not by admission", o.ID)
		}
		return o.Decision
	})
}

// withCRDs returns the catalog as the run leaves it. The kinds of a CRD that is
// blocked count too, so that one cause gives one finding.
func withCRDs(e pass.Env, objs outline.Objects) *model.Catalog {
	written := model.Map(objs.Where(outline.Object.Recorded), func(o outline.Object) model.Object { return o.Object })
	return e.Catalog.With(written)
}

// withComing adds the kinds that something else is to register, under their likeliest names.
func withComing(catalog *model.Catalog, objs outline.Objects) *model.Catalog {
	for _, o := range objs.Where(func(o outline.Object) bool { return o.Coming }) {
		if _, known := catalog.Kinds[o.ID.GroupKind()]; !known {
			resource, _ := meta.UnsafeGuessKindToResource(o.Body.GroupVersionKind())
			catalog = catalog.WithKind(model.Kind{GroupKind: o.ID.GroupKind(), Resource: resource.Resource, Namespaced: true})
		}
	}
	return catalog
}

// keepLiveCRDs leaves the CRDs as they are while the rest of the release goes back.
func keepLiveCRDs(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.IsCRD() && (o.Live != nil || o.Unread != nil) {
			return stayLive(e, o)
		}
		return o.Decision
	})
}

func stayLive(e pass.Env, o outline.Object) outline.Decision {
	const versionLabel = "app.kubernetes.io/version"
	const message = "The CRD stays as it is, with all its objects; only the rest of the release goes back."
	o.Fate = outline.StaysLive
	o.Newer = o.Live != nil && (differs(o) || o.Live.GetLabels()[versionLabel] != o.Body.GetLabels()[versionLabel])
	switch {
	case o.Live == nil:
		e.Skip("CRDs stay as they are, and could not be compared with the older revision's", o.ID)
	case o.Newer && len(lacks(o)) > 0:
		e.Add(check.CRDStays.Warn(o.ID, message+" It lacks what the older workloads may need: "+model.Few(lacks(o))+".", ""))
	case o.Newer:
		e.Add(check.CRDStays.Note(o.ID, message))
	}
	return o.Decision
}
