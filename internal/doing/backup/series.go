package backup

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Series is the archives of one command, and what they hold. It keeps only a
// hash of each object, and is safe for concurrent use.
type Series struct {
	// Off makes every object count as archived.
	Off bool
	// File is where the first archive goes. If it is empty, the user's state folder is used.
	File   string
	Header Header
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

func (s states) add(obj *unstructured.Unstructured) {
	s[hash(model.StateOf(obj.GroupVersionKind().GroupKind(), obj))] = unique.Make(obj.GetAPIVersion())
}

// Archives returns those that are finished.
func (s *Series) Archives() []model.Archive {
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
	return s.held[hash(model.StateOf(obj.GroupVersionKind().GroupKind(), obj))] == unique.Make(obj.GetAPIVersion()) || s.Off
}

// Excuse makes one state of an object count as archived.
func (s *Series) Excuse(obj *unstructured.Unstructured) {
	one := states{}
	one.add(obj)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold(one)
}

func (s *Series) hold(more states) {
	if s.held == nil {
		s.held = more
	} else {
		maps.Copy(s.held, more)
	}
}

// Round is one archive of a series. It has no file until it is opened or added to.
type Round struct {
	series *Series
	writer func() (*Writer, error)

	mu     sync.Mutex
	opened *Writer
	asked  map[uint64]bool
	held   states
	counts map[string]int
}

// Next starts a round.
func (s *Series) Next() *Round {
	r := &Round{series: s, asked: map[uint64]bool{}, held: states{}, counts: map[string]int{}}
	r.writer = sync.OnceValues(func() (w *Writer, err error) {
		s.mu.Lock()
		header, file := s.Header, s.File
		s.rounds++
		header.Round = s.rounds
		s.mu.Unlock()
		if file == "" {
			if file, err = DefaultPath(header); err != nil {
				return nil, err
			}
			if len(s.Recipients) > 0 {
				file += ageEnding
			}
		}
		r.opened, err = Create(file, header, s.Recipients...)
		return r.opened, err
	})
	return r
}

// Open has the round write an archive even if nothing is added.
func (r *Round) Open() error {
	_, err := r.writer()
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
	w, err := r.writer()
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.held.add(obj)
	r.counts[model.IDOf(obj).GroupKind().String()]++
	r.mu.Unlock()
	return w.Add(obj)
}

// Commit finishes the archive. It returns the zero Archive if the round has none.
func (r *Round) Commit() (model.Archive, error) {
	if r.opened == nil {
		return model.Archive{}, nil
	}
	s := r.series
	s.mu.Lock() // which also keeps two rounds from choosing one name
	defer s.mu.Unlock()
	path, err := r.opened.Commit()
	if err != nil {
		return model.Archive{}, err
	}
	archive := model.Archive{Path: path, Objects: r.counts, Encrypted: len(s.Recipients) > 0}
	s.archives = append(s.archives, archive)
	s.hold(r.held)
	return archive, nil
}

// Discard removes an archive that was not committed.
func (r *Round) Discard() {
	if r.opened != nil {
		r.opened.Discard()
	}
}
