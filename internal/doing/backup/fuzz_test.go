package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

// pack makes an archive of entries that read "NAME\nTEXT", with a blank line between them.
func pack(entries string) io.Reader {
	var out bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&out, gzip.HuffmanOnly)
	w := &Writer{tar: tar.NewWriter(zipped)}
	for entry := range strings.SplitSeq(entries, "\n\n") {
		name, text, _ := strings.Cut(entry, "\n")
		_ = w.entry(name, text) // one that tar cannot name is left out
	}
	_ = errors.Join(w.tar.Close(), zipped.Close())
	return &out
}

const (
	head   = "backup.yaml\nformat: 1\naction: backup\n\n"
	secret = "objects/Secret/n/s.yaml\napiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  namespace: n1\ndata:\n  k: hunter2\n"
)

func FuzzRead(f *testing.F) {
	seeded.Fuzz(f, head+secret+"\nend.yaml\nobjects: 1", head+"end.yaml\nobjects: 0")
	f.Fuzz(func(t *testing.T, entries string) {
		_ = read(pack(entries), func(obj *unstructured.Unstructured) bool {
			if obj.GetName() == "" || obj.GetKind() == "" || !filepath.IsLocal(EntryName(model.IDOf(obj))) {
				t.Fatalf("got %v, named %s", obj, EntryName(model.IDOf(obj)))
			}
			return true
		})
	})
}

func TestBadEntries(t *testing.T) {
	for text, want := range map[string]string{
		"  j: *hunter2":                   "objects/Secret/n/s.yaml is damaged",
		"  j: &a [*a]":                    manifest.ErrAliases.Error(),
		strings.Repeat("#", largestEntry): "is larger than 32 MiB",
	} {
		err := read(pack(head+secret+text+"\n\nend.yaml\nobjects: 1"), func(*unstructured.Unstructured) bool { return true })
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoNameLeadsOutOfTheArchive(t *testing.T) {
	for _, name := range []string{"..", ".", "../../x", "/etc/x", `..\x`, "a\nb"} {
		got := EntryName(model.ObjectID{Kind: name, Namespace: name, Name: name})
		if !strings.HasPrefix(got, "objects/") || strings.Count(got, "/") != 3 || strings.ContainsAny(got, "\\\n") {
			t.Errorf("%q: got %q", name, got)
		}
	}
}
