package planner

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

func (d *Draft) right(verb string, id model.ObjectID) Right {
	resource := cmp.Or(d.catalog.Kinds[id.GroupKind()].Resource, d.in.Catalog.Kinds[id.GroupKind()].Resource)
	return Right{Verb: verb, Group: id.Group, Resource: resource, Namespace: id.Namespace, Name: id.Name}
}

// Rights returns the permissions that a plan's steps need.
func (d *Draft) Rights(p *model.Plan) []Right {
	if !p.Writes {
		return nil
	}
	needed := map[Right]bool{}
	need := func(id model.ObjectID, verbs ...string) {
		for _, verb := range verbs {
			verb, subresource, _ := strings.Cut(verb, "/")
			if right := d.right(verb, id); right.Resource != "" {
				right.Resource = path.Join(right.Resource, subresource)
				needed[right] = true
			}
		}
	}
	if d.release.Name != "" && !p.NoLease {
		need(model.NewID(model.Lease, d.release.Namespace, ""), "get", "create", "update", "delete")
	}
	for _, stage := range slices.Concat(p.Setup, p.Stages, p.Commit) {
		for _, step := range stage.Steps {
			d.stepRights(step, need)
		}
	}
	return slices.Collect(maps.Keys(needed))
}

func (d *Draft) stepRights(step model.Step, need func(model.ObjectID, ...string)) {
	all := func(kind schema.GroupKind, namespace string) model.ObjectID { return model.NewID(kind, namespace, "") }
	switch step := step.(type) {
	case model.Write:
		need(step.ID, "patch")
		if step.Live == nil || step.Replace {
			need(step.ID, "create")
		}
		if step.Replace {
			need(step.ID, "delete")
		}
	case model.Succeed:
		d.stepRights(step.Write, need)
		kinds := []schema.GroupKind{model.Pod, model.ControllerRevision}
		if model.Is(step.ID, model.Deployment) {
			kinds = []schema.GroupKind{model.ReplicaSet}
		}
		for _, kind := range kinds {
			need(all(kind, step.ID.Namespace), "get", "list", "patch", "delete")
		}
		if step.Drain {
			need(all(model.Pod, step.ID.Namespace), "list")
		}
	case model.RunHooks:
		for _, hook := range step.Hooks {
			d.stepRights(hook.Write, need)
			if len(hook.Spec.DeletePolicies) > 0 && !model.HoldsData(hook.ID) {
				need(hook.ID, "delete")
			}
		}
	case model.Delete:
		for _, o := range step.Objects {
			need(o.ID, "delete")
			if statefulset.Deletes(d.seen.Objects[o.ID].Object, statefulset.WhenDeleted) {
				need(o.ID, "patch")
			}
		}
		if dependents := d.probes.Dependents; dependents != nil {
			for _, found := range dependents.Found {
				need(found.ID, "get", "patch")
			}
		}
	case model.TakeOver:
		need(step.ID, "patch")
	case model.Patch:
		need(step.ID, "patch")
	case model.PurgeObjects: // PurgeCRDs follows
	case model.PurgeCRDs:
		for _, crd := range step.CRDs {
			need(all(model.KindOf(crd).GroupKind, ""), "get", "list", "delete")
			need(model.IDOf(crd), "delete")
		}
		for _, owned := range d.probes.Estate.Owned {
			if model.HoldsData(owned.ID) {
				need(owned.ID, "get", "patch")
			}
		}
	case model.Restore:
		for id := range step.Objects {
			need(all(id.GroupKind(), id.Namespace), "create", "patch")
		}
	case model.Reword:
		need(all(d.in.Storage, step.Release.Namespace), "update")
	case model.Migrate:
		need(all(step.Kind, ""), "get", "list", "patch")
		need(model.NewID(model.CRD, "", step.CRD), "patch", "patch/status")
	case model.SaveRecord:
		need(all(d.in.Storage, step.Record.Namespace), "create", "update")
	case model.CloseRecord:
		need(all(d.in.Storage, step.Release.Namespace), "update")
	case model.Disown:
		need(all(d.in.Storage, step.Release.Namespace), "update")
	case model.DropRecord:
		need(all(d.in.Storage, step.Release.Namespace), "delete")
	}
}

// checkRights reports what the user may not do, a finding for each resource.
func (d *Draft) checkRights(p *model.Plan, review Review) {
	if review.Err != nil {
		d.skip(fmt.Sprintf("Your rights could not be reviewed beyond the dry runs (%v)", review.Err))
	}
	verbs := map[Right][]string{}
	for _, right := range slices.Concat(d.denied, review.Missing) {
		where := Right{Group: right.Group, Resource: right.Resource, Namespace: right.Namespace}
		verbs[where] = append(verbs[where], right.Verb)
	}
	for _, where := range slices.SortedFunc(maps.Keys(verbs), func(a, b Right) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		scope := "across the cluster"
		if where.Namespace != "" {
			scope = "in namespace " + where.Namespace
		}
		message := fmt.Sprintf("You may not %s %s %s.", strings.Join(slices.Compact(slices.Sorted(slices.Values(verbs[where]))), ", "),
			schema.GroupResource{Group: where.Group, Resource: where.Resource}, scope)
		switch {
		case where.Group == model.Lease.Group && where.Namespace == d.release.Namespace && !d.writesLeases():
			p.NoLease = !d.block(check.NoLease, whole, message, "get those rights, or pass --allow no-lease and keep other runs away yourself.")
		case where.Group == model.CRD.Group:
			d.add(check.Forbidden.Block(whole, message, "get those rights, or have the CRDs installed with --only-crds and pass --skip-crds."))
		default:
			d.add(check.Forbidden.Block(whole, message, "get those rights."))
		}
	}
}

func (d *Draft) writesLeases() bool {
	return slices.ContainsFunc(d.items, func(it *item) bool { return it.writes() && model.Is(it.ID, model.Lease) })
}
