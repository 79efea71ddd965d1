package observe

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// listings show that several objects of a kind are absent, with one request in place of one for each.
type listings map[cluster.Query]func() (names sets.Set[string], whole bool)

// listingsFor has none where the reads would all be in flight at once anyway, and none for the
// kinds that cost the server much more to list than to read.
func (o Observer) listingsFor(ctx context.Context, questions []facts.Question) listings {
	all := listings{}
	seen := map[cluster.Query]bool{}
	for _, question := range questions {
		q, ok := question.(*facts.Object)
		if !ok || !q.Unlikely || len(questions) <= o.Client.Concurrency() || model.Custom(q.ID) || model.Is(q.ID, model.CRD, model.Secret) {
			continue
		}
		query := queryOf(q)
		if seen[query] {
			all[query] = sync.OnceValues(func() (sets.Set[string], bool) { return o.Client.FirstNames(ctx, query) })
		}
		seen[query] = true
	}
	return all
}

func queryOf(q *facts.Object) cluster.Query {
	return cluster.Query{Kind: q.ID.GroupKind(), Version: q.Version, Namespace: q.ID.Namespace}
}

// lack reports whether a question is for an object that a whole listing does not have.
func (all listings) lack(question facts.Question) bool {
	q, ok := question.(*facts.Object)
	if !ok || all[queryOf(q)] == nil {
		return false
	}
	names, whole := all[queryOf(q)]()
	return whole && !names.Has(q.ID.Name)
}
