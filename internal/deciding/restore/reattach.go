package restore

import (
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// fewNamespaces is how many are searched one by one, which needs fewer permissions than searching all.
const fewNamespaces = 4

// reattachments are for the objects outside an archive that are detached from an
// owner in it: what holds data, and what an earlier restore brought back without its owner.
func reattachments(cluster facts.Cluster, catalog *model.Catalog, report *review.Report, entries sortedEntries) (steps []plan.Step) {
	found := map[model.ObjectID]plan.Reattach{}
	var mu sync.Mutex
	var listings []*facts.Heads
	for _, q := range searches(cluster.Catalog, entries) {
		listings = append(listings, &facts.Heads{Query: q, Visit: func(head *metav1.PartialObjectMetadata) {
			step := plan.Reattach{ID: model.NewID(q.Kind, head.Namespace, head.Name)}
			for _, ref := range Detached(head) {
				if owner := OwnerID(catalog, ref, head.Namespace); entries.find(owner) != nil && !adopted(head, ref) {
					step.Owners = append(step.Owners, owner)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if len(step.Owners) > 0 && head.DeletionTimestamp == nil {
				found[step.ID] = step
			}
		}})
	}
	cluster.Ask(facts.Many(listings)...)
	for _, listing := range listings {
		// Only who may list a kind can have restored its objects, but anyone's deletion may have detached what holds data.
		if err := listing.Err(); err != nil && !apierr.Outdated(err) && (!apierr.Denied(err) || listing.Kind == model.PVC) {
			report.Skip(model.Plural(listing.Kind.Kind) + " could not be listed, so any that are detached from a restored owner stay so")
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(found), model.CompareIDs) {
		own := entries.find(id)
		if own == nil || slices.ContainsFunc(found[id].Owners, func(owner model.ObjectID) bool { return !slices.Contains(own.owners, owner) }) {
			steps = append(steps, found[id])
		}
	}
	return steps
}

// searches list the detached objects that the entries can own. One in a namespace owns only what is in the same.
func searches(catalog *model.Catalog, entries sortedEntries) (queries []facts.Query) {
	namespaces := sets.New[string]()
	for _, e := range entries {
		namespaces.Insert(e.ID.Namespace)
	}
	if namespaces.Has("") || len(namespaces) > fewNamespaces {
		namespaces = sets.New("")
	}
	for _, kind := range catalog.StoredKinds() {
		for namespace := range namespaces {
			if namespace == "" || catalog.Kinds[kind].Namespaced {
				queries = append(queries, facts.Query{Kind: kind, Namespace: namespace, Labels: detachedLabel})
			}
		}
	}
	return queries
}
