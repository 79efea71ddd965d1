// Package observe answers a draft's questions about the cluster, concurrently,
// with plain data. A failed read is an answer too: nothing here returns an error.
package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/storage"
)

// Observer reads one cluster. Its client bounds the requests in flight.
type Observer struct {
	Client *cluster.Client
	Store  storage.Store
}

// gather answers for every key at once.
func gather[K comparable, V any](keys []K, answer func(K) V) map[K]V {
	values := make([]V, len(keys))
	var group sync.WaitGroup
	for i, key := range keys {
		group.Go(func() { values[i] = answer(key) })
	}
	group.Wait()
	answers := make(map[K]V, len(keys))
	for i, key := range keys {
		answers[key] = values[i]
	}
	return answers
}

// Read looks at the objects, and then at the releases that they are marked for.
func (o Observer) Read(ctx context.Context, reads planner.Reads) planner.Observed {
	var seen planner.Observed
	seen.Objects = gather(slices.Collect(maps.Keys(reads.Objects)), func(id model.ObjectID) planner.Sighting {
		obj, err := o.Client.Get(ctx, id, reads.Objects[id])
		return planner.Sighting{Object: obj, Err: err}
	})
	seen.Orphans = gather(reads.Orphans, func(id model.ObjectID) planner.Listing {
		orphans, err := o.Client.Orphans(ctx, id)
		return planner.Listing{Objects: orphans, Err: err}
	})
	var others []model.ReleaseID
	for _, id := range reads.Claimed {
		if live := seen.Objects[id].Object; live != nil {
			if owner := release.Marked(live); owner.Name != "" && !slices.Contains(reads.Known, owner) && !slices.Contains(others, owner) {
				others = append(others, owner)
			}
		}
	}
	seen.Owners = gather(others, func(id model.ReleaseID) planner.Owner {
		_, history, err := o.Store.Find(ctx, id)
		if err == nil {
			err = release.ReadObjects(history.Current, o.Client.Catalog, nil)
		}
		return planner.Owner{History: history, Err: err}
	})
	if reads.Webhooks {
		mutating, mutatingErr := o.Client.List(ctx, cluster.Query{Kind: model.MutatingWebhooks})
		validating, err := o.Client.List(ctx, cluster.Query{Kind: model.ValidatingWebhooks})
		seen.Webhooks = planner.Listing{Objects: append(mutating, validating...), Err: cmp.Or(mutatingErr, err)}
	}
	if reads.Converted {
		seen.Converted.Err = o.Client.Each(ctx, cluster.Query{Kind: model.CRD}, func(crd *unstructured.Unstructured) error {
			if model.Text(crd.Object, "spec", "conversion", "strategy") == "Webhook" {
				seen.Converted.Objects = append(seen.Converted.Objects, crd)
			}
			return nil
		})
	}
	return seen
}

// Review finds out which of the rights the user lacks.
func (o Observer) Review(ctx context.Context, rights []planner.Right) planner.Review {
	type answer struct {
		allowed bool
		err     error
	}
	ask := func(r planner.Right) answer {
		if r.Resource == "namespaces" {
			r.Namespace = r.Name // as the server sees a request for one
		}
		resource, subresource, _ := strings.Cut(r.Resource, "/")
		allowed, err := o.Client.Can(ctx, authorizationv1.ResourceAttributes{
			Verb: r.Verb, Group: r.Group, Resource: resource, Subresource: subresource, Namespace: r.Namespace, Name: r.Name,
		})
		return answer{allowed, err}
	}
	var review planner.Review
	if len(rights) == 0 {
		return review
	}
	if admin := ask(planner.Right{Verb: "*", Group: "*", Resource: "*"}); admin.allowed || admin.err != nil {
		return planner.Review{Err: admin.err}
	}
	for right, a := range gather(rights, ask) {
		if a.err != nil {
			review.Err = a.err
		} else if !a.allowed {
			review.Missing = append(review.Missing, right)
		}
	}
	return review
}
