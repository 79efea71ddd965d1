package guard

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Guards are a cluster's policies and bindings, by the group in their names.
type Guards map[string][]*unstructured.Unstructured

// Read finds none on a cluster that is too old for them.
func Read(cluster facts.Cluster) (Guards, error) {
	all := Guards{}
	if !Available(cluster.Catalog) {
		return all, cluster.Catalog.GroupError(Policy.Group)
	}
	objects, err := cluster.Ask.List(Policy, Binding)
	if err != nil {
		return all, err
	}
	for _, obj := range objects {
		if group, ours := strings.CutPrefix(obj.GetName(), prefix); ours {
			all[group] = append(all[group], obj)
		}
	}
	return all, nil
}

// Groups are sorted, and include those whose guard is broken.
func (all Guards) Groups() []string { return slices.Sorted(maps.Keys(all)) }

// Live returns the counterpart of one of a group's Objects, or nil.
func (all Guards) Live(group string, want *unstructured.Unstructured) *unstructured.Unstructured {
	for _, live := range all[group] {
		if live.GetKind() == want.GetKind() {
			return live
		}
	}
	return nil
}

func (all Guards) intact(group string) bool {
	return !slices.ContainsFunc(Objects(group), func(want *unstructured.Unstructured) bool { return !Intact(want, all.Live(group, want)) })
}

// Over returns the widest intact guard that includes a group, or "".
func (all Guards) Over(group string) (widest string) {
	for ; group != ""; group = model.GroupOf(group) {
		if all[group] != nil && all.intact(group) {
			widest = group
		}
	}
	return widest
}

// Protect reports whether a CRD's deletion would be refused.
func (all Guards) Protect(crd metav1.Object) bool {
	return all.Over(model.GroupOf(crd.GetName())) != "" && crd.GetDeletionTimestamp() == nil && !Exempted(crd)
}

// Survey lists the intact guards with the CRDs that they protect, and has a blocker for each flaw.
func Survey[CRD metav1.Object](all Guards, crds []CRD) (list []model.GuardedGroup, flaws []model.Finding) {
	for _, group := range all.Groups() {
		mend := model.Command("refit", "guard", group)
		if !all.intact(group) {
			flaws = append(flaws, check.GuardBroken.Block(model.NewID(Policy, "", prefix+group),
				"The policy or its binding is missing or was changed, so "+group+" does not count as guarded.", mend))
			continue
		}
		entry := model.GuardedGroup{Group: group, CRDs: []string{}}
		for _, crd := range crds {
			switch {
			case !model.InGroup(model.GroupOf(crd.GetName()), group) || crd.GetDeletionTimestamp() != nil:
			case Exempted(crd):
				flaws = append(flaws, check.GuardBroken.Block(model.NewID(model.CRD, "", crd.GetName()),
					"It is exempt from the guard of "+group+", as after a purge that was stopped.", mend))
			default:
				entry.CRDs = append(entry.CRDs, crd.GetName())
			}
		}
		slices.Sort(entry.CRDs)
		list = append(list, entry)
	}
	return list, flaws
}
