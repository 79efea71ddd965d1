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
