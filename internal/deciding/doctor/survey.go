package doctor

import (
	"maps"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// survey is what was read of a cluster.
type survey struct {
	facts.Cluster
	crds, webhooks, namespaces []*unstructured.Unstructured
	releases                   facts.Releases
	guards                     guard.Guards
	tallies                    map[*unstructured.Unstructured]*tally
	services                   map[model.ObjectID]*facts.Endpoints
}

// tally sums up the objects of one CRD.
type tally struct {
	facts.Heads
	count, strays int
	stuck         []*metav1.PartialObjectMetadata
}

// takeSurvey tells miss what it could not read.
func takeSurvey(cluster facts.Cluster, namespace string, miss func(what string, err error)) survey {
	list := func(kind schema.GroupKind) []*unstructured.Unstructured {
		objects, err := cluster.Ask.List(kind)
		miss(model.Plural(kind.Kind), err)
		return objects
	}
	s := survey{
		Cluster: cluster, crds: list(model.CRD), namespaces: list(model.Namespace), webhooks: append(list(model.MutatingWebhooks), list(model.ValidatingWebhooks)...),
		tallies: map[*unstructured.Unstructured]*tally{}, services: map[model.ObjectID]*facts.Endpoints{},
	}
	var err error
	s.guards, err = guard.Read(cluster)
	miss("The guards", err)
	releases := &facts.ReleaseList{}
	if s.Ask(releases); releases.Err() != nil {
		miss("Helm's records in all namespaces", releases.Err())
		releases = &facts.ReleaseList{Namespace: namespace}
		s.Ask(releases)
		miss("Helm's records in namespace "+namespace, releases.Err())
	}
	for _, crd := range s.crds { // a release that is marked and not found is gone, or unreadable
		releases.Value, s.tallies[crd] = append(releases.Value, release.Marked(crd)), newTally(crd)
	}
	s.releases = s.Ask.Releases(releases.Value...)
	for _, id := range slices.SortedFunc(maps.Keys(s.releases), model.CompareReleases) {
		miss("The records of release "+id.String(), s.releases[id].Err())
	}
	var questions []facts.Question
	for _, caller := range slices.Concat(s.crds, s.webhooks) {
		if t := s.tallies[caller]; t != nil {
			questions = append(questions, &t.Heads)
		}
		for _, id := range model.WebhookServices(caller) {
			s.services[id] = &facts.Endpoints{Service: id}
		}
	}
	s.Ask(append(questions, facts.Many(slices.Collect(maps.Values(s.services)))...)...)
	for _, id := range slices.SortedFunc(maps.Keys(s.services), model.CompareIDs) {
		miss(id.String(), s.services[id].Err())
	}
	return s
}

func newTally(crd *unstructured.Unstructured) *tally {
	defined := func(entry metav1.ManagedFieldsEntry) bool {
		return slices.ContainsFunc(model.Maps(crd.Object, "spec", "versions"), func(v map[string]any) bool { return v["name"] == path.Base(entry.APIVersion) })
	}
	t, kind := &tally{}, model.Readable(crd)
	t.Query, t.Visit = facts.Query{Kind: kind.GroupKind(), Version: kind.Version}, func(head *metav1.PartialObjectMetadata) {
		t.count++
		if slices.ContainsFunc(head.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return !defined(e) }) {
			t.strays++
		}
		if head.DeletionTimestamp != nil && len(head.Finalizers) > 0 {
			t.stuck = append(t.stuck, head)
		}
	}
	return t
}

// living has each release once, though one of Flux's is found both by its records and by its marks.
func (s survey) living() (all []*model.History) {
	for _, id := range slices.SortedFunc(maps.Keys(s.releases), model.CompareReleases) {
		if h := s.releases[id].Value; h.Living() && !slices.ContainsFunc(all, func(known *model.History) bool { return known.Stored() == h.Stored() }) {
			all = append(all, h)
		}
	}
	return all
}
