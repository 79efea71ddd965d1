package backup

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Source is one archive, which can be read again and again.
type Source struct {
	// Name is how a message calls it.
	Name string
	open func() (io.ReadCloser, error)
}

// FromBytes returns an archive that is in memory.
func FromBytes(name string, data []byte) Source {
	return Source{name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// FromFile returns the archive at a path. A pipe can be read only once, so that is kept in memory, never on a disk.
func FromFile(path string) (Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Source{}, err
	}
	if info.Mode().IsRegular() {
		return Source{path, func() (io.ReadCloser, error) { return os.Open(path) }}, nil
	}
	data, err := os.ReadFile(path)
	return FromBytes(path, data), err
}

// Set is some archives, read as one.
type Set struct {
	// Members are in order, the newest first.
	Members    []Member
	identities []Identity
}

// Member is one archive of a Set.
type Member struct {
	Source
	Header Header
}

// Open orders archives by what they say of themselves: a shell lists
// NAME-2.tar.gz before NAME.tar.gz. Of two alike, the last is the newer.
func Open(sources []Source, identities ...Identity) (Set, error) {
	set := Set{identities: identities}
	for _, source := range slices.Backward(sources) {
		r, err := source.open()
		if err != nil {
			return set, err
		}
		header, _, _, err := start(r, identities)
		if err := errors.Join(err, r.Close()); err != nil {
			return set, damaged(source.Name, err)
		}
		set.Members = append(set.Members, Member{source, header})
	}
	slices.SortStableFunc(set.Members, func(a, b Member) int {
		return cmp.Or(b.Header.Created.Compare(a.Header.Created), cmp.Compare(b.Header.Round, a.Header.Round))
	})
	return set, nil
}

// Each streams the objects to visit. Of one that several archives hold, it shows only the newest copy.
// Only a nil error says that all were whole, so read them once before acting on any.
func (s Set) Each(visit func(*unstructured.Unstructured) error) error {
	seen := map[model.ObjectID]bool{}
	for i, member := range s.Members {
		err := member.each(s.identities, func(obj *unstructured.Unstructured) error {
			id := model.IDOf(obj)
			if seen[id] {
				return nil
			}
			if i < len(s.Members)-1 { // the oldest is usually the large one
				seen[id] = true
			}
			return visit(obj)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s Source) each(identities []Identity, visit func(*unstructured.Unstructured) error) error {
	r, err := s.open()
	if err != nil {
		return err
	}
	defer r.Close()
	var failure error
	err = read(r, func(obj *unstructured.Unstructured) bool {
		failure = visit(obj)
		return failure == nil
	}, identities...)
	if err != nil {
		return damaged(s.Name, err)
	}
	return failure
}
