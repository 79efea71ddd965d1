package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

var storageClass = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}

// resourceStages returns either the wait for the release's resources, or the look at them
// that ends a run. If nothing changes, those that are ready already need neither.
func resourceStages(e env, o outline, changing bool) (wait, report plan.Stages) {
	objs := o.objects.manifest().where(func(obj object) bool {
		return !obj.leftAlone() && obj.ID.Name != "" && ready.Resource(obj.write.Object)
	})
	crds, lazy := crdsOf(e, o, objs), lazyClasses(e, o.objects, objs)
	var resources []plan.Resource
	for _, obj := range objs {
		r, hasStatus := plan.Resource{ID: obj.ID, Version: obj.write.Object.GroupVersionKind().Version}, true
		if crd := crds[obj.ID.GroupKind()]; crd != nil {
			r.Condition, hasStatus = ready.Promise(crd, r.Version)
		}
		if model.Is(obj.ID, model.PVC) {
			r.LazyClasses = lazy
		}
		if hasStatus && (changing || obj.write.Live == nil || !isReady(r, obj.write.Live)) {
			resources = append(resources, r)
		}
	}
	switch {
	case len(resources) == 0:
		return nil, nil
	case e.WaitForResources:
		return plan.Do("Waiting for resources", plan.AwaitResources{Resources: resources}), nil
	}
	return nil, plan.Do("", plan.ReportResources{Resources: resources})
}

func isReady(r plan.Resource, live *unstructured.Unstructured) bool {
	state, _ := r.Check(live)
	return state.Phase == ready.Ready
}

// crdsOf returns the CRDs of some objects. Those that the source lacks are large, so a
// mere report reads them only for objects that are new, and have had no time to speak.
func crdsOf(e env, o outline, objs objects) map[schema.GroupKind]*unstructured.Unstructured {
	crds, missing := map[schema.GroupKind]*unstructured.Unstructured{}, map[model.ObjectID]schema.GroupKind{}
	var ids []model.ObjectID
	for _, obj := range objs.where(func(obj object) bool { return model.Custom(obj.ID) }) {
		kind := obj.ID.GroupKind()
		id := model.NewID(model.CRD, "", o.catalog.Kinds[kind].Resource+"."+kind.Group)
		if own := o.objects.find(id); own != nil && !own.leftAlone() {
			crds[kind] = own.write.Object
		} else if o.catalog.Kinds[kind].Resource != "" && (e.WaitForResources || obj.write.Live == nil) && !slices.Contains(ids, id) {
			ids, missing[id] = append(ids, id), kind
		}
	}
	for id, live := range e.Ask.Get(ids...) {
		if crds[missing[id]] = live.Value; live.Err() != nil && e.WaitForResources {
			e.Skip("These CRDs could not be read, so an object of theirs that has no status yet counts as ready", id)
		}
	}
	return crds
}

// lazyClasses names the StorageClasses that wait for a PVC's first pod, if a PVC may be unbound.
func lazyClasses(e env, source, objs objects) (names []string) {
	if !slices.ContainsFunc(objs, func(o object) bool {
		return model.Is(o.ID, model.PVC) && (o.write.Live == nil || !isReady(plan.Resource{}, o.write.Live))
	}) {
		return nil
	}
	classes, err := e.Ask.List(storageClass)
	if err != nil && e.WaitForResources {
		e.Skip("StorageClasses could not be listed, so the run also waits for a PVC that is bound only once a pod uses it")
	}
	for _, o := range source.where(func(o object) bool { return model.Is(o.ID, storageClass) && o.writes() }) {
		classes = append(classes, o.write.Object)
	}
	for _, class := range classes {
		if model.Text(class.Object, "volumeBindingMode") == "WaitForFirstConsumer" {
			names = append(names, class.GetName())
		}
	}
	return names
}
