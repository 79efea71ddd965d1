// Package observe answers a plan's questions about the cluster, concurrently.
// A failed read is an answer too.
package observe

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/dependents"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/doing/workloads"
)

// Observer reads one cluster. Its client bounds the requests in flight.
type Observer struct {
	Client *cluster.Client
	Store  storage.Store

	// admin reports whether the user may do everything.
	admin func() (bool, error)
}

// New returns an Observer for one plan, which ctx bounds.
func New(ctx context.Context, client *cluster.Client, store storage.Store) Observer {
	return Observer{client, store, sync.OnceValues(func() (bool, error) {
		return client.Can(ctx, permission{Verb: "*", Group: "*", Resource: "*"})
	})}
}

// Answer answers all the questions at once.
func (o Observer) Answer(ctx context.Context, questions []facts.Question) {
	var group sync.WaitGroup
	if slices.ContainsFunc(questions, createsOnTrial) { // then a review of permissions follows, and need not wait
		group.Go(func() { _, _ = o.admin() })
	}
	listed := o.listingsFor(ctx, questions)
	for _, q := range questions {
		group.Go(func() {
			if listed.lack(q) {
				q.Fail(nil)
			} else {
				o.answer(ctx, q)
			}
		})
	}
	group.Wait()
}

func createsOnTrial(q facts.Question) bool {
	run, ok := q.(*facts.DryRun)
	return ok && run.Write.Live == nil
}

func (o Observer) answer(ctx context.Context, question facts.Question) {
	switch q := question.(type) {
	case *facts.Object:
		q.Answer(o.Client.Get(ctx, q.ID, q.Version))
	case *facts.Each:
		q.Fail(o.Client.Each(ctx, q.Query, infallible(q.Visit)))
	case *facts.Heads:
		if q.Stored {
			q.Fail(o.Client.EachStored(ctx, q.Query, func(_ schema.GroupVersionKind, head *metav1.PartialObjectMetadata) { q.Visit(head) }))
		} else {
			q.Fail(o.Client.EachHead(ctx, q.Query, infallible(q.Visit)))
		}
	case *facts.Scan:
		q.Fail(o.scan(ctx, q))
	case *facts.Release:
		q.Answer(o.history(ctx, q))
	case *facts.Snapshot:
		q.Answer(o.Store.Snapshot(ctx, q.Release, q.Name))
	case *facts.ReleaseList:
		ids, heads, err := o.Store.Releases(ctx, q.Namespace)
		q.Heads = heads
		q.Answer(ids, err)
	case *facts.Users:
		q.Answer(o.users(ctx, q.Kinds))
	case *facts.Orphans:
		q.Answer(workloads.Orphans(ctx, o.Client, q.Workload))
	case *facts.Ordinals:
		q.Answer(workloads.Ordinals(ctx, o.Client, q.StatefulSet))
	case *facts.Dependents:
		q.Answer(dependents.Find(ctx, o.Client, *q))
	case *facts.Endpoints:
		q.Answer(o.backend(ctx, q.Service))
	case *facts.OneServer:
		q.Answer(o.Client.OneServer(ctx), nil)
	case *facts.DryRun:
		q.Fail(o.dryRun(ctx, q))
	case *facts.DryDelete:
		q.Fail(o.Client.DryRun().Delete(ctx, q.ID, "", metav1.Preconditions{}, metav1.DeletePropagationBackground))
	case *facts.Access:
		q.Answer(o.missing(ctx, q.Needed))
	}
}

func infallible[T any](visit func(T)) func(T) error {
	return func(obj T) error {
		visit(obj)
		return nil
	}
}

const rereadEvery = 100

// scan visits one page's objects while the next page is on its way.
func (o Observer) scan(ctx context.Context, q *facts.Scan) error {
	var visits errgroup.Group
	visits.SetLimit(runtime.GOMAXPROCS(0))
	seen := 0
	err := o.Client.Each(ctx, q.Query, func(obj *unstructured.Unstructured) error {
		// The server may list from its cache, converted long ago. It reads a single
		// object from storage, and so shows whether the webhook is up now.
		seen++
		if q.Converted && seen%rereadEvery == 1 {
			if _, err := o.Client.Get(ctx, model.IDOf(obj), q.Version); apierr.ConversionDown(err) {
				return err
			}
		}
		visits.Go(func() error { return infallible(q.Visit)(obj) })
		return nil
	})
	return cmp.Or(visits.Wait(), err)
}

func (o Observer) history(ctx context.Context, q *facts.Release) (*model.History, error) {
	history, err := o.Store.Read(ctx, q.ID, q.Heads)
	if err != nil || !history.Living() {
		_, history, err = o.Store.Find(ctx, q.ID)
	}
	if err == nil && !q.Unparsed {
		err = release.ReadObjects(history.Current, o.Client.Catalog, nil)
	}
	if err != nil {
		return nil, err
	}
	return history, nil
}

func (o Observer) users(ctx context.Context, kinds []schema.GroupVersionKind) (map[schema.GroupVersionKind][]model.ReleaseID, error) {
	users := map[schema.GroupVersionKind][]model.ReleaseID{}
	return users, o.Store.EachDeployed(ctx, func(r *model.Record) (err error) {
		for _, kind := range kinds {
			if strings.Contains(r.Manifest, kind.GroupVersion().String()) { // parsing is slow
				err = release.ReadObjects([]*model.Record{r}, o.Client.Catalog, nil)
			}
			if slices.ContainsFunc(r.Objects, func(o model.Object) bool { return o.Body.GroupVersionKind() == kind }) && !slices.Contains(users[kind], r.ID()) {
				users[kind] = append(users[kind], r.ID())
			}
		}
		return err
	})
}

func (o Observer) backend(ctx context.Context, id model.ObjectID) (facts.Backend, error) {
	service, err := o.Client.Get(ctx, id, "")
	switch {
	case err != nil || service == nil:
		return facts.Backend{}, err
	case model.Text(service.Object, "spec", "type") == "ExternalName":
		return facts.Backend{Exists: true, Ready: true}, nil
	case len(model.ServiceSelector(service)) > 0:
		pods, err := workloads.Pods(ctx, o.Client, service)
		return facts.Backend{Exists: true, Ready: slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return ready.PodReady(&pod) })}, err
	}
	q := cluster.Query{Kind: schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}, Namespace: id.Namespace, Labels: "kubernetes.io/service-name=" + id.Name}
	endpoints, err := o.Client.List(ctx, q)
	return facts.Backend{Exists: true, Ready: slices.ContainsFunc(endpoints, func(slice *unstructured.Unstructured) bool {
		return len(model.Maps(slice.Object, "endpoints")) > 0
	})}, err
}

type permission = authorizationv1.ResourceAttributes

// missing returns the RBAC permissions that the user lacks.
func (o Observer) missing(ctx context.Context, needed []permission) ([]permission, error) {
	if admin, err := o.admin(); admin || err != nil {
		return nil, err
	}
	var group errgroup.Group
	denied := make([]permission, len(needed))
	for i, p := range needed {
		group.Go(func() error {
			if p.Resource == "namespaces" {
				p.Namespace = p.Name // as the server sees a request for one
			}
			allowed, err := o.Client.Can(ctx, p)
			if !allowed && err == nil {
				denied[i] = needed[i]
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(denied, func(p permission) bool { return p.Verb == "" }), err
}
