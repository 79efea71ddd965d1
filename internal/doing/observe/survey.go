package observe

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/doctor"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Survey reads the whole cluster. Where records cannot be listed everywhere, it
// reads those of one namespace.
func (o Observer) Survey(ctx context.Context, namespace string) *doctor.Survey {
	s := &doctor.Survey{Catalog: o.Client.Catalog, Now: o.Client.Now(), Unseen: map[string]error{}}
	list := func(kind schema.GroupKind) []*unstructured.Unstructured {
		objects, err := o.Client.List(ctx, cluster.Query{Kind: kind})
		s.Miss(model.Plural(kind.Kind), err)
		return objects
	}
	s.CRDs, s.Namespaces = list(model.CRD), list(model.Namespace)
	s.Webhooks = append(list(model.MutatingWebhooks), list(model.ValidatingWebhooks)...)
	o.surveyReleases(ctx, s, namespace)

	s.Tallies = gather(s.CRDs, func(crd *unstructured.Unstructured) *doctor.Tally {
		tally, kind := doctor.NewTally(crd), model.Readable(crd)
		tally.Err = o.Client.EachHead(ctx, cluster.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(head *metav1.PartialObjectMetadata) error {
			tally.Add(head)
			return nil
		})
		return tally
	})
	services := map[model.ObjectID]bool{}
	for _, caller := range slices.Concat(s.CRDs, s.Webhooks) {
		for _, id := range model.WebhookServices(caller) {
			services[id] = true
		}
	}
	s.Services = gather(slices.Collect(maps.Keys(services)), func(id model.ObjectID) doctor.Backend { return o.backend(ctx, id) })
	return s
}

func (o Observer) surveyReleases(ctx context.Context, s *doctor.Survey, namespace string) {
	ids, err := o.Store.Releases(ctx, "")
	if s.Miss("Helm's records in all namespaces", err); err != nil {
		ids, err = o.Store.Releases(ctx, namespace)
		s.Miss("Helm's records in namespace "+namespace, err)
	}
	for _, crd := range s.CRDs { // a release that is marked and not found is gone, or unreadable
		if id := release.Marked(crd); id.Name != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	type found struct {
		history *model.History
		err     error
	}
	s.Releases = map[model.ReleaseID]*model.History{}
	for id, f := range gather(ids, func(id model.ReleaseID) found {
		_, history, err := o.Store.Find(ctx, id)
		if err == nil {
			err = release.ReadObjects(history.Current, o.Client.Catalog, nil)
		}
		return found{history, err}
	}) {
		if s.Miss("The records of release "+id.String(), f.err); f.err == nil {
			s.Releases[id] = f.history
		}
	}
}

// backend finds out whether anything stands behind a Service.
func (o Observer) backend(ctx context.Context, id model.ObjectID) doctor.Backend {
	service, err := o.Client.Get(ctx, id, "")
	switch {
	case err != nil || service == nil:
		return doctor.Backend{Err: err}
	case model.Text(service.Object, "spec", "type") == "ExternalName":
		return doctor.Backend{Exists: true, Ready: true}
	case len(model.ServiceSelector(service)) > 0:
		pods, err := o.Client.Pods(ctx, service)
		return doctor.Backend{Exists: true, Ready: slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return cluster.PodReady(&pod) }), Err: err}
	}
	q := cluster.Query{Kind: schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}, Namespace: id.Namespace, Labels: "kubernetes.io/service-name=" + id.Name}
	endpoints, err := o.Client.List(ctx, q)
	return doctor.Backend{Exists: true, Err: err, Ready: slices.ContainsFunc(endpoints, func(slice *unstructured.Unstructured) bool {
		return len(model.Maps(slice.Object, "endpoints")) > 0
	})}
}
