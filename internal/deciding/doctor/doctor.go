// Package doctor finds trouble with CRDs and releases in a survey of a cluster,
// and plans the repairs that can lose nothing. It does no I/O.
package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Survey is what was read of a cluster.
type Survey struct {
	Catalog                    *model.Catalog
	Now                        time.Time
	CRDs, Webhooks, Namespaces []*unstructured.Unstructured
	// Releases has an empty history for one that is gone, and none for one that could not be read.
	Releases map[model.ReleaseID]*model.History
	Tallies  map[*unstructured.Unstructured]*Tally
	Services map[model.ObjectID]Backend
	Unseen   map[string]error
}

// Miss notes that something could not be read, unless err is nil.
func (s *Survey) Miss(what string, err error) {
	if err != nil {
		s.Unseen[what] = err
	}
}

// Backend is what stands behind a Service that a webhook calls.
type Backend struct {
	Exists, Ready bool
	Err           error
}

// Tally sums up the objects of one CRD.
type Tally struct {
	Err error

	defined       []string
	count, strays int
	stuck         []*metav1.PartialObjectMetadata
}

// NewTally starts the tally of a CRD's objects.
func NewTally(crd *unstructured.Unstructured) *Tally {
	t := &Tally{}
	for _, v := range model.Maps(crd.Object, "spec", "versions") {
		t.defined = append(t.defined, model.Text(v, "name"))
	}
	return t
}

// Add counts one object.
func (t *Tally) Add(head *metav1.PartialObjectMetadata) {
	t.count++
	if slices.ContainsFunc(head.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return !slices.Contains(t.defined, path.Base(e.APIVersion)) }) {
		t.strays++
	}
	if head.DeletionTimestamp != nil && len(head.Finalizers) > 0 {
		t.stuck = append(t.stuck, head)
	}
}

// Diagnosis is what a survey shows.
type Diagnosis struct {
	Operators []model.Operator
	Findings  []model.Finding
	// Repairs and Changes mend what can be mended without loss, but for the
	// CRDs in Migrate, whose migration needs a plan of its own.
	Repairs model.Stages
	Changes []model.Change
	Migrate []string
}

type examination struct {
	*Survey
	Diagnosis
	allow check.Allowances
}

const fixCommand = "refit doctor --fix"

// Diagnose reads a survey.
func Diagnose(s *Survey, allow check.Allowances) Diagnosis {
	e := &examination{Survey: s, allow: allow}
	for _, h := range e.living() {
		e.examineRelease(h)
	}
	for _, crd := range s.CRDs {
		e.examineOwners(crd)
		e.examineStorage(crd)
		e.examineDeletions(crd)
	}
	for _, caller := range slices.Concat(s.CRDs, s.Webhooks) {
		e.examineWebhooks(caller)
	}
	for _, namespace := range s.Namespaces {
		e.examineNamespace(namespace)
	}
	e.examineAPIs()
	for _, what := range slices.Sorted(maps.Keys(s.Unseen)) {
		e.add(check.Unchecked.Warn(model.ObjectID{}, fmt.Sprintf("%s could not be read: %v.", what, s.Unseen[what]), ""))
	}
	e.listOperators()
	return e.Diagnosis
}

func (e *examination) add(finding model.Finding) { e.Findings = append(e.Findings, finding) }

func (e *examination) living() []*model.History {
	all := slices.DeleteFunc(slices.Collect(maps.Values(e.Releases)), func(h *model.History) bool { return !h.Living() })
	slices.SortFunc(all, func(a, b *model.History) int { return strings.Compare(a.Release.String(), b.Release.String()) })
	return all
}

// objects reads "3 Widgets", or says that their number is unknown.
func (e *examination) objects(crd *unstructured.Unstructured) string {
	kind := model.KindOf(crd).Kind
	if tally := e.Tallies[crd]; tally.Err == nil {
		return model.Count(tally.count, kind)
	}
	return "an unknown number of " + model.Plural(kind)
}

// listOperators groups the CRDs by owner or, where they have none, by API group.
func (e *examination) listOperators() {
	byOwner := map[string]*model.Operator{}
	for _, crd := range e.CRDs {
		kind, owner := model.KindOf(crd), e.ownerOf(crd)
		key := cmp.Or(owner.Release, "~"+owner.Owner+kind.Group)
		if byOwner[key] == nil {
			byOwner[key] = &owner
		}
		definition := model.Definition{Name: crd.GetName(), Versions: kind.Versions}
		if tally := e.Tallies[crd]; tally.Err == nil {
			definition.Objects = &tally.count
		}
		byOwner[key].CRDs = append(byOwner[key].CRDs, definition)
	}
	for _, key := range slices.Sorted(maps.Keys(byOwner)) {
		e.Operators = append(e.Operators, *byOwner[key])
	}
}

func (e *examination) ownerOf(crd *unstructured.Unstructured) model.Operator {
	if h := e.Releases[release.Marked(crd)]; h.Living() {
		chart := h.Latest().Chart.Metadata
		return model.Operator{Release: h.Release.String(), Chart: chart.Name, ChartVersion: chart.Version}
	}
	return model.Operator{Owner: release.OtherOwner(crd)}
}
