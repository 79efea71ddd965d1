package doctor

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	crds "github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// survey is what was read of a cluster, but for Helm's records. Its CRDs have no properties.
type survey struct {
	facts.Cluster
	crds, webhooks, namespaces []*unstructured.Unstructured
	crdByID                    map[model.ObjectID]*unstructured.Unstructured
	releaseIDs                 []model.ReleaseID // sorted
	guards                     guard.Guards
	tallies                    map[*unstructured.Unstructured]*tally
	services                   map[model.ObjectID]*facts.Endpoints
}

// tally sums up the objects of one CRD.
type tally struct {
	facts.Heads
	definition *crds.Definition
	scan       *crds.Scan
	stuck      []*metav1.PartialObjectMetadata
}

// takeSurvey tells miss what it could not read.
func takeSurvey(cluster facts.Cluster, namespace string, miss func(what string, err error)) survey {
	list := func(kind schema.GroupKind) []*unstructured.Unstructured {
		objects, err := cluster.Ask.List(kind)
		miss(model.Plural(kind.Kind), err)
		return objects
	}
	s := survey{
		Cluster: cluster, crdByID: map[model.ObjectID]*unstructured.Unstructured{},
		tallies: map[*unstructured.Unstructured]*tally{}, services: map[model.ObjectID]*facts.Endpoints{},
	}
	definitions := &facts.Each{Query: facts.Query{Kind: model.CRD}, Visit: func(crd *unstructured.Unstructured) {
		dropProperties(crd)
		s.crds = append(s.crds, crd)
		s.crdByID[model.IDOf(crd)] = crd
	}}
	s.Ask(definitions)
	miss(model.Plural(model.CRD.Kind), definitions.Err())
	s.namespaces = list(model.Namespace)
	s.webhooks = append(list(model.MutatingWebhooks), list(model.ValidatingWebhooks)...)
	var err error
	s.guards, err = guard.Read(cluster)
	miss("The guards", err)
	releases := &facts.ReleaseList{}
	s.Ask(releases)
	if releases.Err() != nil {
		miss("Helm's records in all namespaces", releases.Err())
		releases = &facts.ReleaseList{Namespace: namespace}
		s.Ask(releases)
		miss("Helm's records in namespace "+namespace, releases.Err())
	}
	for _, crd := range s.crds { // a release that is marked and not found is gone, or unreadable
		releases.Value = append(releases.Value, owner.Of(crd, nil).Release)
		s.tallies[crd] = newTally(crd)
	}
	s.releaseIDs = slices.Compact(slices.SortedFunc(slices.Values(releases.Value), model.CompareReleases))
	s.releaseIDs = slices.DeleteFunc(s.releaseIDs, func(id model.ReleaseID) bool { return id.Name == "" })
	var questions []facts.Question
	for _, caller := range slices.Concat(s.crds, s.webhooks) {
		if t := s.tallies[caller]; t != nil && t.Visit != nil {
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
	definition, err := crds.Parse(crd)
	if err != nil {
		unread := &tally{definition: &crds.Definition{}, scan: &crds.Scan{}}
		unread.Fail(err)
		return unread
	}
	t := &tally{definition: definition, scan: crds.NewCount(definition)}
	kind := model.Readable(crd)
	t.Query = facts.Query{Kind: kind.GroupKind(), Version: kind.Version}
	t.Visit = func(head *metav1.PartialObjectMetadata) {
		t.scan.VisitMetadata(head)
		if head.DeletionTimestamp != nil && len(head.Finalizers) > 0 {
			t.stuck = append(t.stuck, head)
		}
	}
	return t
}

// dropProperties takes out nearly all of a CRD's bulk, which kubectl's annotation repeats.
func dropProperties(crd *unstructured.Unstructured) {
	unstructured.RemoveNestedField(crd.Object, "metadata", "annotations", manifest.LastApplied)
	for _, version := range model.Maps(crd.Object, "spec", "versions") {
		unstructured.RemoveNestedField(version, "schema", "openAPIV3Schema", "properties")
	}
}
