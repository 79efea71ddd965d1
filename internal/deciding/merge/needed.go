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
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// checkNeeded finds what the change deletes for good though something that stays needs it.
func (m *merge) checkNeeded() {
	for _, u := range m.where((*unit).deploys) {
		for _, id := range slices.Concat(u.After.Reads, orderOf(u.After).Needs) {
			if m.gone(id) && !m.gone(u.id()) {
				m.stillNeeded(id, fmt.Sprintf("%s stays, and is stuck without it.", u.id()), "keep it, or change that unit too")
			}
		}
	}
	m.checkPods()
	m.checkWebhooks()
	for _, u := range m.units {
		if i := slices.IndexFunc(m.deletions, func(d *deletion) bool { return d.by == u && m.lastOfItsImage(d.ID) }); i >= 0 && !m.offline {
			m.checkFinalizers(u, m.deletions[i].ID)
		}
	}
}

func (m *merge) stillNeeded(id model.ObjectID, message, fix string) {
	d := m.deleted[id]
	d.by.Add(check.StillNeeded.Block(id, d.Cause+" "+message, fix+". If that is seen to, {option}.", check.StillNeeded.Allow()))
}

// checkPods looks for the pods that name a deleted Secret, ConfigMap or ServiceAccount.
func (m *merge) checkPods() {
	var staying []model.Object
	for _, u := range m.where(func(u *unit) bool { return u.known }) {
		for _, w := range u.Writes {
			if !w.Hook && w.When == deployer.Always {
				staying = append(staying, w.Object)
			}
		}
	}
	needed := pods.Needed(staying)
	for _, d := range m.deletions {
		if workload, found := needed[d.ID]; found && m.gone(d.ID) && !m.gone(workload) {
			m.stillNeeded(d.ID, fmt.Sprintf("The pods of %s name it, and could not start again.", workload), d.Fix)
		}
	}
}

// afterwards returns an object as the change leaves it, or nil.
func (m *merge) afterwards(live *unstructured.Unstructured) *unstructured.Unstructured {
	id := model.IDOf(live)
	if m.gone(id) {
		return nil
	}
	if claims := m.claims[id]; len(claims) > 0 && !claims[0].Same && claims[0].When == deployer.Always {
		return claims[0].Body
	}
	return live
}

// checkWebhooks looks for the callers of the deleted Services.
func (m *merge) checkWebhooks() {
	at := slices.IndexFunc(m.deletions, func(d *deletion) bool { return model.Is(d.ID, model.Service) && m.gone(d.ID) })
	if at < 0 {
		return
	}
	callers, err := m.Ask.List(model.MutatingWebhooks, model.ValidatingWebhooks, model.CRD)
	if err != nil && !m.offline {
		m.deletions[at].by.unreadable(m.deletions[at].ID, fmt.Errorf("listing the webhooks that may call it: %w", err))
	}
	for _, live := range callers {
		caller := m.afterwards(live)
		if caller == nil {
			continue
		}
		for _, service := range model.WebhookServices(model.MustAnswer(caller)) {
			switch {
			case !m.gone(service):
			case !model.Is(model.IDOf(caller), model.CRD):
				m.stillNeeded(service, fmt.Sprintf("%s stays and calls it, so the writes that it intercepts would be refused.", model.IDOf(caller)), "remove that configuration first")
			case m.mayHaveObjects(caller):
				m.stillNeeded(service, fmt.Sprintf("The CRD %s stays and converts its objects through it, so they could become unreadable.", caller.GetName()),
					"first run `"+model.Command("refit", "migrate", caller.GetName())+"` and switch its conversion off, or delete its objects")
			}
		}
	}
}

func (m *merge) mayHaveObjects(definition *unstructured.Unstructured) bool {
	kind := model.KindOf(definition).GroupKind
	heads, err := m.Ask.Heads(facts.Query{Kind: kind})
	return err != nil || slices.ContainsFunc(heads, func(head *metav1.PartialObjectMetadata) bool {
		return !m.gone(model.NewID(kind, head.Namespace, head.Name))
	})
}

// lastOfItsImage reports whether a workload goes, and no other that the change writes runs the same program.
func (m *merge) lastOfItsImage(id model.ObjectID) bool {
	live := m.live[id].Value
	if !model.RollsPods(id) || !m.gone(id) || live == nil {
		return false
	}
	for other, claims := range m.claims {
		if model.RollsPods(other) && !claims[0].Same && (claims[0].unit == m.deleted[id].by || pods.Program(claims[0].Body) == pods.Program(live)) {
			return false
		}
	}
	return true
}

// checkFinalizers finds the objects that wait for an operator which a unit removes.
func (m *merge) checkFinalizers(u *unit, workload model.ObjectID) {
	var waiting []model.ObjectID
	finalizers := sets.New[string]()
	for _, kind := range m.kindsRunBy(u) {
		heads, err := m.Ask.Heads(facts.Query{Kind: kind})
		if err != nil {
			u.unreadable(workload, fmt.Errorf("listing the %s that may have its finalizers: %w", model.Plural(kind.Kind), err))
		}
		for _, head := range heads {
			own := slices.DeleteFunc(head.Finalizers, func(name string) bool {
				return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
			})
			if id := model.NewID(kind, head.Namespace, head.Name); len(own) > 0 && !m.gone(id) {
				waiting = append(waiting, id)
				finalizers.Insert(own...)
			}
		}
	}
	if len(waiting) > 0 {
		m.stillNeeded(workload, fmt.Sprintf("With no operator to finish %s, %s could never be deleted: %s.", model.Few(sets.List(finalizers)), count(waiting), model.FewPaths(waiting)),
			"delete those objects first, while it still runs")
	}
}

// kindsRunBy returns the custom kinds that stay, and that a unit has shipped or whose status its deleted roles may write.
func (m *merge) kindsRunBy(u *unit) (kinds []schema.GroupKind) {
	names := sets.New[string]()
	for _, o := range u.before().Objects {
		if model.Is(o.ID, model.CRD) {
			names.Insert(o.ID.Name)
		}
		if role := m.live[o.ID].Value; role != nil && model.Is(o.ID, model.Role, model.ClusterRole) && m.gone(o.ID) {
			names.Insert(reportsOn(role)...)
		}
	}
	for _, kind := range m.next.Kinds {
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
