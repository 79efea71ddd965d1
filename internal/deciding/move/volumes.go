package move

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// checkVolumes finds the workloads that would be parted from their data.
func checkVolumes(e pass.Env, o outline.Outline) {
	mounted := sets.New[model.ObjectID]()
	for _, obj := range o.Objects.Manifest() {
		mounted.Insert(pods.Claims(obj.Object)...)
	}
	for _, workload := range o.Objects.Manifest().Where(outline.Object.Writes) {
		volumes := pods.Volumes(workload.Object)
		if len(volumes) == 0 {
			continue
		}
		left := slices.DeleteFunc(formerVolumes(e, o, workload), func(v pods.Volume) bool { return v.Claim.Name == "" || mounted.Has(v.Claim) })
		if len(left) > 0 {
			checkParting(e, o, workload.ID, volumes, left)
		}
	}
}

// formerVolumes are a workload's own or, if it is new, those of the workloads whose place it may take.
func formerVolumes(e pass.Env, o outline.Outline, workload outline.Object) (volumes []pods.Volume) {
	switch {
	case e.Moving():
		return slices.Concat(model.Map(e.From.Latest().Objects, pods.Volumes)...)
	case workload.Live != nil:
		return pods.Volumes(model.Object{ID: workload.ID, Body: workload.Live})
	}
	for _, live := range o.Leaving() {
		old := pods.Volumes(model.Object{ID: model.IDOf(live), Body: live})
		if pods.Program(live) == pods.Program(workload.Body) || slices.ContainsFunc(pods.Volumes(workload.Object), func(v pods.Volume) bool {
			return v.Claim.Name != "" && slices.ContainsFunc(old, v.Replaces)
		}) {
			volumes = append(volumes, old...)
		}
	}
	return volumes
}

func checkParting(e pass.Env, o outline.Outline, workload model.ObjectID, volumes, left []pods.Volume) {
	claimOf := func(v pods.Volume) model.ObjectID { return v.Claim }
	live := e.Ask.Get(slices.DeleteFunc(model.Map(slices.Concat(volumes, left), claimOf), func(id model.ObjectID) bool { return id.Name == "" })...)
	left = slices.DeleteFunc(left, func(v pods.Volume) bool { return !e.Moving() && !o.Offline && live.Absent(v.Claim) })
	var empty []string
	for _, v := range volumes {
		if v.Claim.Name == "" {
			if slices.ContainsFunc(left, v.Replaces) {
				empty = append(empty, "the pod's own "+v.Places[0])
			}
			continue
		}
		e.Unreadable(v.Claim, live[v.Claim].Err())
		own := o.Objects.Find(v.Claim)
		if live.Absent(v.Claim) && !prefilled(own) && (!o.Offline || own != nil || v.Templated) {
			empty = append(empty, model.Path(v.Claim))
		}
	}
	if len(left) == 0 || len(empty) == 0 {
		return
	}
	held := slices.Compact(slices.SortedFunc(slices.Values(model.Map(left, claimOf)), model.CompareIDs))
	e.Add(check.EmptyClaims.Of(held).Block(workload, fmt.Sprintf("It would start on new, empty volumes (%s), while the data is in %s.", model.Few(empty), model.FewPaths(held)),
		"have it mount the old PVCs, create the new ones with the data first, or {option}.", check.EmptyClaims.Allow()))
}

// prefilled reports whether the source's PVC names where its data comes from.
func prefilled(pvc *outline.Object) bool {
	if pvc == nil {
		return false
	}
	spec := model.Table(pvc.Body.Object, "spec")
	return model.Text(spec, "volumeName") != "" || spec["dataSource"] != nil || spec["dataSourceRef"] != nil
}
