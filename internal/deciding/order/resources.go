package order

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Resources returns either the wait for the release's resources, or the look at them
// that ends a run. If nothing changes, those that are ready already need neither.
func Resources(e pass.Env, o outline.Outline, changing bool) (wait, report plan.Stages) {
	strategy := e.Strategy
	if e.WaitForResources {
		strategy = ready.Own
	}
	objs := o.Objects.Manifest().Where(func(obj outline.Object) bool {
		return !obj.LeftAlone() && obj.ID.Name != "" && strategy.Resource(obj.Write.Object)
	})
	crds := crdsOf(e, o, objs)
	lazy := lazyClasses(e, o.Objects, objs)
	var resources []plan.Resource
	for _, obj := range objs {
		r := plan.Resource{ID: obj.ID, Version: obj.Write.Object.GroupVersionKind().Version}
		r.Strategy = strategy
		hasStatus := true
		if crd := crds[obj.ID.GroupKind()]; crd != nil {
			r.Condition, hasStatus = ready.Promise(crd, r.Version)
		}
		if model.Is(obj.ID, model.PVC) {
			r.LazyClasses = lazy
		}
		if hasStatus && (changing || obj.Live == nil || !isReady(r, obj.Live)) {
			resources = append(resources, r)
		}
	}
	switch {
	case len(resources) == 0:
		return nil, nil
	case waitsForResources(e):
		return plan.Do("Waiting for resources", plan.AwaitResources{Resources: resources}), nil
	}
	return nil, plan.Do("", plan.ReportResources{Resources: resources})
}

func waitsForResources(e pass.Env) bool { return e.WaitForResources || e.Strategy != ready.Own }

func isReady(r plan.Resource, live *unstructured.Unstructured) bool {
	state, _ := r.Check(live)
	return state.Phase == ready.Ready
}

// crdsOf returns the CRDs of some objects. Those that the source lacks are large, so a
// mere report reads them only for objects that are new, and have had no time to speak.
func crdsOf(e pass.Env, o outline.Outline, objs outline.Objects) map[schema.GroupKind]*unstructured.Unstructured {
	crds := map[schema.GroupKind]*unstructured.Unstructured{}
	missing := map[model.ObjectID]schema.GroupKind{}
	var ids []model.ObjectID
	for _, obj := range objs.Where(func(obj outline.Object) bool { return model.Custom(obj.ID) }) {
		kind := obj.ID.GroupKind()
		id := o.NextCatalog.CRDOf(kind)
		if own := o.Objects.Find(id); own != nil && !own.LeftAlone() {
			crds[kind] = own.Write.Object
		} else if o.NextCatalog.Kinds[kind].Resource != "" && (e.WaitForResources || obj.Live == nil) && !slices.Contains(ids, id) {
			ids = append(ids, id)
			missing[id] = kind
		}
	}
	for id, live := range e.Ask.Get(ids...) {
		crds[missing[id]] = live.Value
		if live.Err() != nil && e.WaitForResources {
			e.Skip("These CRDs could not be read, so an object of theirs that has no status yet counts as ready", id)
		}
	}
	return crds
}

// lazyClasses names the StorageClasses that wait for a PVC's first pod, if a PVC may be unbound.
func lazyClasses(e pass.Env, source, objs outline.Objects) (names []string) {
	if !slices.ContainsFunc(objs, func(o outline.Object) bool {
		return model.Is(o.ID, model.PVC) && (o.Live == nil || !isReady(plan.Resource{}, o.Live))
	}) {
		return nil
	}
	classes, err := e.Ask.List(model.StorageClass)
	if err != nil && waitsForResources(e) {
		e.Skip("StorageClasses could not be listed, so the run also waits for a PVC that is bound only once a pod uses it")
	}
	for _, o := range source.Where(func(o outline.Object) bool { return model.Is(o.ID, model.StorageClass) && o.Writes() }) {
		classes = append(classes, o.Write.Object)
	}
	for _, class := range classes {
		if model.Text(class.Object, "volumeBindingMode") == "WaitForFirstConsumer" {
			names = append(names, class.GetName())
		}
	}
	return names
}
