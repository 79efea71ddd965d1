package planner

import (
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// crdChange is what happens to one CRD, and when. It is zero for any other object.
type crdChange struct {
	crdchange.Change
	// newer says that the live CRD stays as it is, and differs.
	newer bool
	// deferred says that it is narrowed only after the pre-hooks. widened, unless it is nil, stands until then.
	deferred bool
	widened  *unstructured.Unstructured
}

func (e env) assessor() crdchange.Assessor {
	return crdchange.Assessor{Cluster: e.Cluster, Report: e.Report, Release: e.Release}
}

// changes returns those of the CRDs that are not left alone.
func (objs objects) changes() (all []crdchange.Change) {
	for _, o := range objs {
		if o.isCRD() && !o.leftAlone() {
			o.change.Adopted = o.fate.is == adopt
			all = append(all, o.change.Change)
		}
	}
	return all
}

// fitCRDs works on all at once, since a source can hold megabytes of them.
func fitCRDs(e env, objs objects) objects {
	objs = slices.Clone(objs)
	findings := make([][]model.Finding, len(objs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range objs {
		if o := &objs[i]; model.Is(o.ID, model.CRD) {
			group.Go(func() error {
				o.change.ID = o.ID
				o.Object, o.change.Next, findings[i] = crdchange.Fit(o.Object, e.Catalog.Minor())
				if check.Blocked(findings[i]) {
					o.decide(blocked, check.Rejected.Name)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	e.Add(slices.Concat(findings...)...)
	return objs
}

// readFit leaves out the rules that a CRD's dry run has shown the server to be too old for.
func readFit(e env, o *object) {
	outcome := o.dryRun.Value
	e.Add(crdchange.Unsupported(o.ID, outcome)...)
	if len(outcome.Rules) == 0 {
		return
	}
	causes := apierr.Causes(outcome.Refusal)
	body, _ := crd.UnknownFunctions(o.Body, causes)
	o.Object = manifest.With(o.Object, body)
	o.write.Object, _ = crd.UnknownFunctions(o.write.Object, causes)
	if o.interim != nil {
		o.interim, _ = crd.UnknownFunctions(o.interim, causes)
	}
}

// compareCRDs finds how each CRD differs from the live one, and its way there.
func compareCRDs(e env, objs objects) objects {
	others := slices.Collect(maps.Values(e.Catalog.Kinds))
	return objs.each(func(o *object) {
		if !o.isCRD() || o.leftAlone() {
			return
		}
		if o.write.Live != nil {
			compareCRD(e, o)
		}
		if !o.leftAlone() {
			e.Add(o.change.NameClash(others)...)
		}
		if o.recorded() {
			others = append(others, model.KindOf(o.Body))
		}
	})
}

func compareCRD(e env, o *object) {
	c, err := crdchange.Parse(o.write, o.change.Next)
	if err != nil {
		o.unparsed(e, err)
		return
	}
	o.change.Change = c
	newer := history.Downgrade
	_, older := crd.Downgrade(c.Live, c.Next)
	if !e.Allow.Has(check.Downgrade, o.ID) && (older || !crd.SameSpec(c.Live, c.Next)) {
		newer = e.CRDAhead(e.Source, o.Object, older, len(crd.Lacks(c.Live, c.Next)) > 0, e.Catalog.Minor())
	}
	if newer == history.Stays {
		stayLive(e, o)
		return
	}
	c.Ahead = newer == history.Upgrade
	c, blocker := e.assessor().Compare(c, e.Converting(o.ID.Name))
	if blocker != nil {
		o.block(e, *blocker)
		return
	}
	o.change.Change = c
	o.interim, err = c.Interim(o.write, e.Moving())
	if err != nil {
		o.unparsed(e, err)
	}
}

// assessCRDs gives each CRD its verdict.
func assessCRDs(a crdchange.Assessor, objs objects) objects {
	verdicts := a.Assess(objs.changes())
	return objs.each(func(o *object) {
		if o.isCRD() && !o.leftAlone() {
			o.change.Verdict = verdicts[0]
			verdicts = verdicts[1:]
		}
	})
}

// checkVersions warns of what an upgrade's CRDs mean for a rollback, and for the next upgrade.
func checkVersions(e env, objs objects) {
	for _, c := range objs.where(func(o object) bool { return o.writes() && o.change.Differs }).changes() {
		if base := e.Previous; base != nil {
			e.Add(c.OneWay(base.Version)...)
		}
		e.Add(c.StorageLeft()...)
	}
}

// checkAgainstNewCRDs stands in for the dry runs of objects whose CRD is new or changes.
func checkAgainstNewCRDs(e env, objs objects) objects {
	validator := e.assessor().Validator(slices.DeleteFunc(objs.changes(), func(c crdchange.Change) bool { return c.Live != nil && len(c.Changes) == 0 }))
	return objs.each(func(o *object) {
		o.validated = !o.leftAlone() && o.unread == nil && validator.Defines(o.ID)
		if !o.validated {
			return
		}
		pruned := validator.Validate(o.write, goesBack(e, *o))
		if pruned == nil {
			return
		}
		o.write.Object = pruned
		o.write.Replace = deletedFirst(*o)
		if o.hook == nil && unedited(e, *o) {
			o.decide(unchanged, "")
		} else {
			e.Skip("The CRD is new or changes, so its objects were checked against its schema but not by admission", o.ID)
		}
	})
}

// unparsed leaves out an object of which something that is needed cannot be understood.
func (o *object) unparsed(e env, err error) {
	o.block(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It could not be understood: %v.", err), ""))
}

// withCRDs returns the catalog as the run leaves it. The kinds of a CRD that is
// blocked count too, so that one cause gives one finding.
func withCRDs(e env, objs objects) *model.Catalog {
	var written []model.Object
	for _, o := range objs.where(object.recorded) {
		written = append(written, o.Object)
	}
	return e.Catalog.With(written)
}

// withComing adds the kinds that something else is to register, under their likeliest names.
func withComing(catalog *model.Catalog, objs objects) *model.Catalog {
	for _, o := range objs.where(func(o object) bool { return o.coming }) {
		if _, known := catalog.Kinds[o.ID.GroupKind()]; !known {
			resource, _ := meta.UnsafeGuessKindToResource(o.Body.GroupVersionKind())
			catalog = catalog.WithKind(model.Kind{GroupKind: o.ID.GroupKind(), Resource: resource.Resource, Namespaced: true})
		}
	}
	return catalog
}

// keepLiveCRDs leaves the CRDs as they are while the rest of the release goes back.
func keepLiveCRDs(e env, objs objects) objects {
	return objs.each(func(o *object) {
		if o.isCRD() && (o.write.Live != nil || o.unread != nil) {
			stayLive(e, o)
		}
	})
}

func stayLive(e env, o *object) {
	const versionLabel = "app.kubernetes.io/version"
	o.decide(staysLive, "CRDs do not go back")
	if o.write.Live == nil {
		e.Skip("CRDs stay as they are, and could not be compared with the older revision's", o.ID)
		return
	}
	if live, err := crd.Parse(o.write.Live); err == nil && crd.SameSpec(live, o.change.Next) && o.write.Live.GetLabels()[versionLabel] == o.Body.GetLabels()[versionLabel] {
		return
	}
	o.change.newer = true
	message := "The CRD stays as it is, with all its objects; only the rest of the release goes back."
	if missing := lacks(*o); len(missing) > 0 {
		e.Add(check.CRDStays.Warn(o.ID, message+" It lacks what the older workloads may need: "+model.Few(missing)+".", ""))
	} else {
		e.Add(check.CRDStays.Note(o.ID, message))
	}
}
