package purge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// otherReleases returns the living releases but for the command's own. After an error it lacks some.
func otherReleases(e pass.Env) (others []owner.Footprint, err error) {
	list := &facts.ReleaseList{}
	errs := []error{e.Ask.One(list)}
	for h := range e.Ask.InTurn(list.Questions()) {
		switch {
		case h.Err() != nil:
			errs = append(errs, fmt.Errorf("release %s: %w", h.ID, h.Err()))
		case h.Value.Living() && h.Value.Stored() != e.History.Stored():
			others = append(others, owner.FootprintOf(h.Value))
		}
	}
	return others, errors.Join(errs...)
}

// crdsOfRelease returns those that belong to the command's release. others is called only if they matter.
func crdsOfRelease(e pass.Env, others func() ([]owner.Footprint, error)) []model.ObjectID {
	own := owner.FootprintOf(e.History)
	crds, err := e.Ask.Heads(facts.Query{Kind: model.CRD})
	if err != nil {
		e.Skip("CRDs could not be listed, so those that Helm installed from a sub-chart's crds/ were not looked for")
	}
	ids := own.Shipped.UnsortedList()
	for _, crd := range crds {
		if !own.MayHaveBrought(crd) || own.Shipped.Has(model.NewID(model.CRD, "", crd.Name)) {
			continue
		}
		releases, _ := others() // a backup may hold too much, and a purge blocks
		users := owner.Users(crd, append(slices.Clip(releases), own))
		if slices.ContainsFunc(users, func(f owner.Footprint) bool { return f.Stored == own.Stored }) {
			ids = append(ids, model.NewID(model.CRD, "", crd.Name))
		}
	}
	slices.SortFunc(ids, model.CompareIDs)
	return ids
}
