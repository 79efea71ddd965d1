package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// needs are those of what stays, for what goes.
type needs struct {
	*state
	deleted *deletions
	crds    *definitions
}

// check finds what the change deletes for good though something that stays needs it.
func (n needs) check() {
	for _, u := range n.where((*unit).deploys) {
		for _, id := range slices.Concat(u.After.Reads, orderOf(u.After).Needs) {
			if n.deleted.gone(id) && !n.deleted.gone(u.id()) {
				n.stillNeeded(id, fmt.Sprintf("%s stays, and is stuck without it.", u.id()), "keep it, or change that unit too")
			}
		}
	}
	n.checkPods()
	n.checkWebhooks()
	for _, u := range n.units {
		if i := slices.IndexFunc(n.deleted.all, func(d *deletion) bool { return d.by == u && n.lastOfItsImage(d.ID) }); i >= 0 && !n.offline {
			n.checkFinalizers(u, n.deleted.all[i].ID)
		}
	}
}

func (n needs) stillNeeded(id model.ObjectID, message, fix string) {
	d := n.deleted.byID[id]
	d.by.Add(check.StillNeeded.Block(id, d.Cause+" "+message, fix+". If that is seen to, {option}.", check.StillNeeded.Allow()))
}

// checkPods looks for the pods that name a deleted Secret, ConfigMap or ServiceAccount.
func (n needs) checkPods() {
	var staying []model.Object
	for _, u := range n.where(func(u *unit) bool { return u.known }) {
		for _, w := range u.Writes {
			if !w.Hook && w.When == deployer.Always {
				staying = append(staying, w.Object)
			}
		}
	}
	needed := pods.Needed(staying)
	for _, d := range n.deleted.all {
		if workload, found := needed[d.ID]; found && n.deleted.gone(d.ID) && !n.deleted.gone(workload) {
			n.stillNeeded(d.ID, fmt.Sprintf("The pods of %s name it, and could not start again.", workload), d.Fix)
		}
	}
}

// afterwards returns an object as the change leaves it, or nil.
func (n needs) afterwards(live *unstructured.Unstructured) *unstructured.Unstructured {
	id := model.IDOf(live)
	if n.deleted.gone(id) {
		return nil
	}
	if claims := n.claims[id]; len(claims) > 0 && !claims[0].Same && claims[0].When == deployer.Always {
		return claims[0].Body
	}
	return live
}

// checkWebhooks looks for the callers of the deleted Services.
func (n needs) checkWebhooks() {
	at := slices.IndexFunc(n.deleted.all, func(d *deletion) bool { return model.Is(d.ID, model.Service) && n.deleted.gone(d.ID) })
	if at < 0 {
		return
	}
	callers, err := n.Ask.List(model.MutatingWebhooks, model.ValidatingWebhooks, model.CRD)
	if err != nil && !n.offline {
		n.deleted.all[at].by.unreadable(n.deleted.all[at].ID, fmt.Errorf("listing the webhooks that may call it: %w", err))
	}
	for _, live := range callers {
		caller := n.afterwards(live)
		if caller == nil {
			continue
		}
		for _, service := range slices.DeleteFunc(model.WebhookServices(caller), func(id model.ObjectID) bool { return !n.deleted.gone(id) }) {
			fix := "remove that configuration first"
			if model.Is(model.IDOf(caller), model.CRD) {
				fix = "first run `" + model.Command("refit", "migrate", caller.GetName()) + "` and switch its conversion off, or delete its objects"
			}
			if harm, must := checks.WithoutService(n.Ask, caller, service, n.deleted.gone); must {
				n.stillNeeded(service, fmt.Sprintf("%s stays and calls it, so %s.", model.IDOf(caller), harm), fix)
			}
		}
	}
}

// lastOfItsImage reports whether a workload goes, and no other that the change writes runs the same program.
func (n needs) lastOfItsImage(id model.ObjectID) bool {
	live := n.live[id].Value
	if !model.RollsPods(id) || !n.deleted.gone(id) || live == nil {
		return false
	}
	for other, claims := range n.claims {
		if model.RollsPods(other) && !claims[0].Same && (claims[0].unit == n.deleted.byID[id].by || pods.Program(claims[0].Body) == pods.Program(live)) {
			return false
		}
	}
	return true
}

// checkFinalizers finds the objects that wait for an operator which a unit removes.
func (n needs) checkFinalizers(u *unit, workload model.ObjectID) {
	var waiting []model.ObjectID
	finalizers := sets.New[string]()
	for _, kind := range n.kindsRunBy(u) {
		heads, err := n.Ask.Heads(facts.Query{Kind: kind})
		if err != nil {
			u.unreadable(workload, fmt.Errorf("listing the %s that may have its finalizers: %w", model.Plural(kind.Kind), err))
		}
		for _, head := range heads {
			own := slices.DeleteFunc(head.Finalizers, func(name string) bool {
				return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
			})
			if id := model.NewID(kind, head.Namespace, head.Name); len(own) > 0 && !n.deleted.gone(id) {
				waiting = append(waiting, id)
				finalizers.Insert(own...)
			}
		}
	}
	if len(waiting) > 0 {
		n.stillNeeded(workload, fmt.Sprintf("With no operator to finish %s, %s could never be deleted: %s.", model.Few(sets.List(finalizers)), count(waiting), model.FewPaths(waiting)),
			"delete those objects first, while it still runs")
	}
}

// kindsRunBy returns the custom kinds that stay, and that a unit has shipped or whose status its deleted roles may write.
func (n needs) kindsRunBy(u *unit) (kinds []schema.GroupKind) {
	names := sets.New[string]()
	for _, o := range u.before().Objects {
		if model.Is(o.ID, model.CRD) {
			names.Insert(o.ID.Name)
		}
		if role := n.live[o.ID].Value; role != nil && model.Is(o.ID, model.Role, model.ClusterRole) && n.deleted.gone(o.ID) {
			names.Insert(reportsOn(role)...)
		}
	}
	for _, kind := range n.crds.next.Kinds {
		if names.Has(kind.Resource+"."+kind.Group) && model.Custom(model.NewID(kind.GroupKind, "", "")) {
			kinds = append(kinds, kind.GroupKind)
		}
	}
	slices.SortFunc(kinds, func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) })
	return kinds
}

// reportsOn names the CRDs whose objects' status a role may write.
func reportsOn(role *unstructured.Unstructured) (names []string) {
	for _, rule := range model.Maps(role.Object, "rules") {
		groups, _, _ := unstructured.NestedStringSlice(rule, "apiGroups")
		resources, _, _ := unstructured.NestedStringSlice(rule, "resources")
		verbs, _, _ := unstructured.NestedStringSlice(rule, "verbs")
		for _, resource := range resources {
			if plural, found := strings.CutSuffix(resource, "/status"); found && sets.New(verbs...).HasAny("update", "patch", "*") {
				names = append(names, model.Map(groups, func(group string) string { return plural + "." + group })...)
			}
		}
	}
	return names
}
