package doctor

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	crds "github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/lifecycle"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// listing sums up the objects of one CRD.
type listing struct {
	facts.Heads
	definition *crds.Definition
	scan       *crds.Scan
	stuck      []*metav1.PartialObjectMetadata
}

// readCluster lists the CRDs, namespaces, webhook configurations and guards.
func (e *examination) readCluster() {
	list := func(kind schema.GroupKind) []*unstructured.Unstructured {
		objects, err := e.Ask.List(kind)
		e.miss(model.Plural(kind.Kind), err)
		return objects
	}
	e.crdByID = map[model.ObjectID]*unstructured.Unstructured{}
	definitions := &facts.Each{Query: facts.Query{Kind: model.CRD}, Visit: func(crd *unstructured.Unstructured) {
		dropProperties(crd)
		e.crds = append(e.crds, crd)
		e.crdByID[model.IDOf(crd)] = crd
		if group := model.GroupOf(crd.GetName()); owner.Of(crd, nil) == (owner.Owner{}) && !slices.Contains(e.unmarkedGroups, group) {
			e.unmarkedGroups = append(e.unmarkedGroups, group)
		}
	}}
	e.Ask(definitions)
	e.miss(model.Plural(model.CRD.Kind), definitions.Err())
	e.namespaces = list(model.Namespace)
	e.webhooks = append(list(model.MutatingWebhooks), list(model.ValidatingWebhooks)...)
	var err error
	e.guards, err = guard.Read(e.Cluster)
	e.miss("The guards", err)
}

// listReleases returns those that have records or that a CRD is marked for, sorted.
func (e *examination) listReleases(namespace string) []facts.Release {
	releases := &facts.ReleaseList{}
	e.Ask(releases)
	if releases.Err() != nil {
		e.miss("Helm's records in all namespaces", releases.Err())
		releases = &facts.ReleaseList{Namespace: namespace}
		e.Ask(releases)
		e.miss("Helm's records in namespace "+namespace, releases.Err())
	}
	for _, crd := range e.crds { // a release that is marked and not found is gone, or unreadable
		releases.Value = append(releases.Value, owner.Of(crd, nil).Release)
	}
	questions := slices.DeleteFunc(releases.Questions(), func(q facts.Release) bool { return q.ID.Name == "" })
	for i := range questions {
		questions[i].Unparsed = true
	}
	return questions
}

// readObjectsOf parses those of a release's manifests that can matter. That takes longer than all else, and most cannot.
func (e *examination) readObjectsOf(h *model.History, to Upgrade) error {
	matters := func(r *model.Record) bool {
		kinds, evident := manifest.Kinds(r.Manifest)
		return !evident || slices.ContainsFunc(e.unmarkedGroups, func(group string) bool { return strings.Contains(r.Manifest, group) }) ||
			slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool {
				return kind.GroupKind() == model.CRD || !e.Catalog.Serves(kind) || to.Minor > 0 && lifecycle.RemovedIn(kind) > 0
			})
	}
	if !slices.ContainsFunc(h.Current, matters) {
		return nil
	}
	return release.ReadObjects(h.Current, e.Catalog, nil)
}

// readObjects lists the objects of each CRD, and the endpoints of each webhook.
func (e *examination) readObjects() {
	e.listings = map[*unstructured.Unstructured]*listing{}
	e.services = map[model.ObjectID]*facts.Endpoints{}
	var questions []facts.Question
	for _, crd := range e.crds {
		e.listings[crd] = newListing(crd)
		if e.listings[crd].Visit != nil {
			questions = append(questions, &e.listings[crd].Heads)
		}
	}
	for _, caller := range slices.Concat(e.crds, e.webhooks) {
		for _, id := range model.WebhookServices(caller) {
			e.services[id] = &facts.Endpoints{Service: id}
		}
	}
	e.Ask(append(questions, facts.Many(slices.Collect(maps.Values(e.services)))...)...)
	for _, id := range slices.SortedFunc(maps.Keys(e.services), model.CompareIDs) {
		e.miss(id.String(), e.services[id].Err())
	}
}

func newListing(crd *unstructured.Unstructured) *listing {
	definition, err := crds.Parse(crd)
	if err != nil {
		unread := &listing{definition: &crds.Definition{}, scan: &crds.Scan{}}
		unread.Fail(err)
		return unread
	}
	l := &listing{definition: definition, scan: crds.NewCount(definition)}
	kind := model.Readable(crd)
	l.Query = facts.Query{Kind: kind.GroupKind(), Version: kind.Version}
	l.Visit = func(head *metav1.PartialObjectMetadata) {
		l.scan.VisitMetadata(head)
		if head.DeletionTimestamp != nil && len(head.Finalizers) > 0 {
			l.stuck = append(l.stuck, head)
		}
	}
	return l
}

// dropProperties takes out nearly all of a CRD's bulk, which kubectl's annotation repeats.
func dropProperties(crd *unstructured.Unstructured) {
	unstructured.RemoveNestedField(crd.Object, "metadata", "annotations", manifest.LastApplied)
	for _, version := range model.Maps(crd.Object, "spec", "versions") {
		unstructured.RemoveNestedField(version, "schema", "openAPIV3Schema", "properties")
	}
}
