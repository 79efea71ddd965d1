package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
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
