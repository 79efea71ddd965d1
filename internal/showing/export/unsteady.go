package export

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// warnOfUnsteady names what a chart cannot keep under Argo CD, which renders
// it anew for each comparison, with no cluster and always as an install.
func (a argo) warnOfUnsteady(ctx context.Context) error {
	if !a.source.IsChart() {
		return nil
	}
	sought := map[string]bool{}
	target := a.target
	target.Sought = func(kind, namespace, name string) {
		sought[strings.TrimSpace(kind+" "+strings.Trim(namespace+"/"+name, "/"))] = true
	}
	a.source.Values = a.values
	last, err := a.source.Render(ctx, target)
	if err != nil {
		return err
	}
	if len(sought) > 0 {
		a.warn("The chart calls lookup for %s. Argo CD renders with no cluster, so that always finds nothing. "+
			"Pass what it would find as a value.", model.Few(slices.Sorted(maps.Keys(sought))))
	}
	if changing := unsteady(a.rendering, last); len(changing) > 0 {
		a.warn("The chart renders %s differently each time, as with a random password or a new CA. Argo CD will write a new one at each sync. "+
			"Have the chart use an existing Secret, or add ignoreDifferences and RespectIgnoreDifferences=true to the Application %s.",
			model.FewIDs(changing), a.Name)
	}
	return nil
}

// unsteady returns those of the release's objects that two renders of the same values disagree on.
// Of the hooks only Secrets count, since the others are meant to be made anew.
func unsteady(twice rendering, release *model.Rendered) (ids []model.ObjectID) {
	texts := func(r *model.Rendered) map[model.ObjectID]string {
		all := textsOf(r)
		for _, o := range contents(r) {
			if model.Is(o.ID, model.Secret) {
				all[o.ID] = string(encode(o.Body.Object))
			}
		}
		return all
	}
	first := texts(twice.Rendered)
	second := texts(twice.again)
	for id := range texts(release) {
		if text, found := first[id]; !found || text != second[id] {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, model.CompareIDs)
	return ids
}
