package backup

import (
	"context"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Round is the objects that are archived at one time. It has no archive until it is opened or added to.
type Round struct {
	series *Series
	start  func() (origin, error)

	mu     sync.Mutex
	drafts map[string]*filling // by namespace
	asked  map[uint64]bool
}

type origin struct {
	Place
	header Header
}

// filling is a draft, and what it holds.
type filling struct {
	draft
	held   states
	counts map[string]int
}

// Next starts a round.
func (s *Series) Next() *Round {
	return &Round{series: s, drafts: map[string]*filling{}, asked: map[uint64]bool{}, start: sync.OnceValues(func() (origin, error) {
		place, header, err := s.Start()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.rounds++
		header.Round = s.rounds
		return origin{place, header}, err
	})}
}

// Open has the round write an archive even if nothing is added.
func (r *Round) Open() error {
	_, err := r.take(nil)
	return err
}

// Claim reports whether this is the first time that the round is asked about an object.
func (r *Round) Claim(id model.ObjectID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := len(r.asked)
	r.asked[hash(id)] = true
	return len(r.asked) > before
}

// Add writes one object.
func (r *Round) Add(obj *unstructured.Unstructured) error {
	d, err := r.take(obj)
	if err != nil {
		return err
	}
	return d.Add(obj)
}

// take counts an object, which may be nil, and returns the draft that it goes into.
func (r *Round) take(obj *unstructured.Unstructured) (draft, error) {
	origin, err := r.start()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	namespace := origin.namespaceFor(obj)
	f := r.drafts[namespace]
	if f == nil {
		d, err := origin.start(namespace, origin.header, r.series.Recipients)
		if err != nil {
			return nil, err
		}
		f = &filling{d, states{}, map[string]int{}}
		r.drafts[namespace] = f
	}
	if obj != nil {
		f.held[stateHash(obj)] = unique.Make(obj.GetAPIVersion())
		f.counts[model.IDOf(obj).GroupKind().String()]++
	}
	return f.draft, nil
}

// Commit finishes the round's archives, and returns those that it could.
func (r *Round) Commit(ctx context.Context) (done []model.Archive, err error) {
	s := r.series
	for _, namespace := range slices.Sorted(maps.Keys(r.drafts)) {
		f := r.drafts[namespace]
		archive, err := f.commit(ctx, model.Archive{Objects: f.counts, Encrypted: len(s.Recipients) > 0})
		if err != nil {
			return done, err
		}
		s.finished(archive, f.held)
		done = append(done, archive)
	}
	return done, nil
}

// Discard removes the archives that were not committed.
func (r *Round) Discard() {
	for _, f := range r.drafts {
		f.discard()
	}
}
