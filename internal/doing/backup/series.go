package backup

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Place is where archives are kept: a File, or Secrets.
type Place interface {
	// namespaceFor says which of a round's archives takes an object or, for nil, which is its main one.
	namespaceFor(*unstructured.Unstructured) string
	start(namespace string, header Header, recipients []Recipient) (draft, error)
}

// draft is an archive that appears, whole, on commit. After that discard does nothing.
type draft interface {
	Add(*unstructured.Unstructured) error
	commit(context.Context, model.Archive) (model.Archive, error)
	discard()
}

// Series is the archives of one command, and what they hold. It keeps only a
// hash of each object, and is safe for concurrent use.
type Series struct {
	// Off makes every object count as archived.
	Off bool
	// Start says where the archives go, and what they start with. It is called for each round that has any.
	Start func() (Place, Header, error)
	// Recipients, if there are any, alone can read the archives.
	Recipients []Recipient

	mu       sync.Mutex
	archives []model.Archive
	rounds   int
	held     states
}

// states maps the hash of a model.State to the API version that it is archived in.
type states map[uint64]unique.Handle[string]

var seed = maphash.MakeSeed()

func hash[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }

func stateHash(obj *unstructured.Unstructured) uint64 {
	return hash(model.StateOf(obj.GroupVersionKind().GroupKind(), obj))
}

// Archives returns those that are finished.
func (s *Series) Archives() []model.Archive {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.archives)
}

// Has reports whether a finished archive holds that state of an object.
func (s *Series) Has(state model.State) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, held := s.held[hash(state)]
	return held || s.Off
}

// HasExactly is Has, and also wants the same API version: another may lack some fields.
func (s *Series) HasExactly(obj *unstructured.Unstructured) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held[stateHash(obj)] == unique.Make(obj.GetAPIVersion()) || s.Off
}

// MarkArchived makes one state of an object count as archived.
func (s *Series) MarkArchived(obj *unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(states{stateHash(obj): unique.Make(obj.GetAPIVersion())})
}

func (s *Series) hold(more states) {
	if s.held == nil {
		s.held = more
	} else {
		maps.Copy(s.held, more)
	}
}

func (s *Series) finished(archive model.Archive, held states) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(held)
	if !slices.ContainsFunc(s.archives, func(earlier model.Archive) bool { return earlier.String() == archive.String() }) {
		s.archives = append(s.archives, archive)
	}
}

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
