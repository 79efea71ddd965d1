package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// largestEntry is well above the 1.5 MiB that etcd stores by default, as YAML.
const largestEntry = 32 << 20

func damaged(file string, err error) error {
	if errors.Is(err, errNoIdentity) || errors.Is(err, errWrongIdentity) {
		return fmt.Errorf("%s: %w", file, err)
	}
	return fmt.Errorf("%s is not a whole refit backup: %w", file, err)
}

// start reads an archive's header.
func start(r io.Reader, identities []Identity) (header Header, zipped *gzip.Reader, archive *tar.Reader, err error) {
	r, err = decrypting(r, identities)
	if err != nil {
		return header, nil, nil, err
	}
	zipped, err = gzip.NewReader(r)
	if err != nil {
		return header, nil, nil, err
	}
	archive = tar.NewReader(zipped)
	if name, err := next(archive, func(string) any { return &header }); err != nil || name != headerName || header.Format < 1 {
		return header, nil, nil, errors.Join(errors.New("it does not start with "+headerName), err)
	}
	if header.Format > Format {
		return header, nil, nil, fmt.Errorf("a newer refit wrote it (format %d); upgrade refit", header.Format)
	}
	return header, zipped, archive, nil
}

func read(r io.Reader, yield func(*unstructured.Unstructured) bool, identities ...Identity) error {
	_, zipped, archive, err := start(r, identities)
	if err != nil {
		return err
	}
	for objects := 0; ; objects++ {
		var end footer
		obj := &unstructured.Unstructured{}
		name, err := next(archive, func(name string) any {
			if name == footerName {
				return &end
			}
			return obj
		})
		switch {
		case err != nil:
			return err
		case name == footerName && end.Objects != objects:
			return fmt.Errorf("it holds %d objects, and should hold %d", objects, end.Objects)
		case name == footerName:
			_, err := io.Copy(io.Discard, io.LimitReader(zipped, largestEntry)) // gzip's checksum is at the very end
			return err
		case obj.GetName() == "":
			return fmt.Errorf("%s has no name", name)
		case !yield(obj):
			return nil
		}
	}
}

// next decodes the next file into the value that target picks for its name.
func next(archive *tar.Reader, target func(name string) any) (string, error) {
	entry, err := archive.Next()
	if errors.Is(err, io.EOF) {
		return "", errors.New("it ends before " + footerName)
	}
	if err != nil {
		return "", err
	}
	if entry.Size > largestEntry {
		return "", fmt.Errorf("%s is larger than %d MiB", entry.Name, largestEntry>>20)
	}
	data, err := io.ReadAll(archive)
	if err != nil {
		return "", err
	}
	// UTF-16 would hide aliases from the count, and refit writes neither.
	if !utf8.Valid(data) {
		return "", manifest.NotText(entry.Name)
	}
	if err := new(manifest.Aliases).Add(manifest.Doc{Path: entry.Name, Line: 1, Text: string(data)}); errors.Is(err, manifest.ErrAliases) {
		return "", err
	}
	if yaml.Unmarshal(data, target(entry.Name)) != nil {
		return "", fmt.Errorf("%s is damaged", entry.Name) // the reader's own words could quote a Secret
	}
	return entry.Name, nil
}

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
