package observe

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Memory is for a command that writes nothing. It reads each object once, and many of a kind with one listing. It is safe for concurrent use.
type Memory struct {
	Ask facts.Ask

	inner   facts.Ask
	catalog *model.Catalog
	mu      sync.Mutex
	objects map[versioned]facts.Live
	// whole are the kinds of which objects has all.
	whole map[schema.GroupVersionKind]bool
}

type versioned struct {
	model.ObjectID
	version string
}

// Remember returns an empty Memory.
func Remember(ask facts.Ask, catalog *model.Catalog) *Memory {
	m := &Memory{inner: ask, catalog: catalog, objects: map[versioned]facts.Live{}, whole: map[schema.GroupVersionKind]bool{}}
	m.Ask = m.answer
	return m
}

func (m *Memory) kindOf(kind schema.GroupKind, version string) schema.GroupVersionKind {
	return kind.WithVersion(cmp.Or(version, cmp.Or(m.catalog.Kinds[kind].Versions...)))
}

// List returns all the objects of some kinds, in the same order.
func (m *Memory) List(kinds ...schema.GroupKind) []facts.Fact[[]*unstructured.Unstructured] {
	return m.list(model.Map(kinds, func(kind schema.GroupKind) schema.GroupVersionKind { return m.kindOf(kind, "") }))
}

func (m *Memory) list(kinds []schema.GroupVersionKind) []facts.Fact[[]*unstructured.Unstructured] {
	listings := make([]facts.Fact[[]*unstructured.Unstructured], len(kinds))
	questions := make([]facts.Question, len(kinds))
	for i, kind := range kinds {
		questions[i] = &facts.Each{Query: facts.Query{Kind: kind.GroupKind(), Version: kind.Version}, Visit: func(obj *unstructured.Unstructured) {
			listings[i].Value = append(listings[i].Value, obj)
		}}
	}
	m.inner(questions...)
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, kind := range kinds {
		listings[i].Fail(questions[i].Err())
		m.whole[kind] = questions[i].Err() == nil
		for _, obj := range listings[i].Value {
			var live facts.Live
			live.Answer(obj, nil)
			m.objects[versioned{model.IDOf(obj), kind.Version}] = live
		}
	}
	return listings
}

// many is how many objects of a kind are quicker to list than to read.
const many = 32

func (m *Memory) answer(questions ...facts.Question) {
	rest := m.recall(questions)
	counts := map[schema.GroupVersionKind]int{}
	var kinds []schema.GroupVersionKind
	for _, question := range rest {
		if q, ok := question.(*facts.Object); ok && !model.Is(q.ID, model.CRD, model.Secret, model.ConfigMap) { // which can be large
			kind := m.kindOf(q.ID.GroupKind(), q.Version)
			counts[kind]++
			if counts[kind] == many {
				kinds = append(kinds, kind)
			}
		}
	}
	m.list(kinds)
	rest = m.recall(rest)
	m.inner(rest...)
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, question := range rest {
		if q, ok := question.(*facts.Object); ok {
			m.objects[versioned{q.ID, m.kindOf(q.ID.GroupKind(), q.Version).Version}] = q.Live
		}
	}
}

// recall answers what it can, and returns the other questions.
func (m *Memory) recall(questions []facts.Question) []facts.Question {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(questions), func(question facts.Question) bool {
		q, ok := question.(*facts.Object)
		if !ok {
			return false
		}
		kind := m.kindOf(q.ID.GroupKind(), q.Version)
		live, known := m.objects[versioned{q.ID, kind.Version}]
		if known {
			q.Live = live
		} else if m.whole[kind] {
			q.Answer(nil, nil)
		}
		return known || m.whole[kind]
	})
}
