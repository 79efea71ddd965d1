package pass

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// CRDs are the metadata of CRDs.
type CRDs []*metav1.PartialObjectMetadata

func (all CRDs) In(groups ...string) CRDs {
	return slices.DeleteFunc(slices.Clone(all), func(crd *metav1.PartialObjectMetadata) bool {
		return !slices.ContainsFunc(groups, func(group string) bool { return model.InGroup(model.GroupOf(crd.Name), group) })
	})
}

// ByGroups gives some passes all the cluster's CRDs, and as their Source the identities of the groups' own.
func ByGroups(in Input, action string, groups []string, passes func(Env, CRDs) *plan.Plan) *plan.Plan {
	heads, err := in.Ask.Heads(facts.Query{Kind: model.CRD})
	crds := CRDs(heads)
	in.State = history.Read(&model.History{}, nil)
	in.Source = &model.Rendered{}
	for _, crd := range crds.In(groups...) {
		in.Source.Objects = append(in.Source.Objects, model.Object{ID: model.NewID(model.CRD, "", crd.Name)})
	}
	p := Command(in, action, func(e Env) *plan.Plan {
		if err != nil {
			Unlisted(e, model.CRD, err)
			return &plan.Plan{}
		}
		return passes(e, crds)
	})
	p.APIGroups = groups
	return p
}

// Unlisted reports a failed listing that the command cannot do without.
func Unlisted(e Env, kind schema.GroupKind, err error) {
	fix := "run this again once the API answers."
	if apierr.Denied(err) {
		fix = "get the RBAC permission to list them."
	}
	e.Add(check.Unreadable.Block(Whole, fmt.Sprintf("The %s could not be listed: %v.", model.Plural(kind.Kind), err), fix))
}

type verdict func(object model.ObjectID, message, fix string, options ...model.Option) model.Finding

// CheckGroups finds the groups that have no CRD. A CRD's name always blocks, since its guard would protect nothing.
func CheckGroups(e Env, crds CRDs, groups []string, say verdict, consequence string) {
	for _, group := range groups {
		switch {
		case len(crds.In(group)) > 0:
		case slices.ContainsFunc(crds, func(crd *metav1.PartialObjectMetadata) bool { return crd.Name == group }):
			e.Add(check.NoCRDs.Block(Whole, group+" is the name of a CRD, and no CRD has it as its group.", "name its group, "+model.GroupOf(group)+"."))
		default:
			e.Add(say(Whole, "The cluster has no CRD in the group "+group+". "+consequence, "check the spelling; `refit doctor` lists the groups."))
		}
	}
}
