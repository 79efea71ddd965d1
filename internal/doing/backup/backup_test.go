package backup

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var objects = []*unstructured.Unstructured{
	{Object: map[string]any{
		"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": "s", "namespace": "n", "uid": "1"},
		"data": map[string]any{"key": "AP8QgA=="},
	}},
	{Object: map[string]any{
		"apiVersion": "b.c/v1", "kind": "A", "metadata": map[string]any{"name": "system:a"},
		"spec":   map[string]any{"big": int64(1<<62 + 1), "half": 0.5, "words": []any{"=", "no", "007", "1e3", "a\n\n", ""}},
		"status": map[string]any{"ready": true},
	}},
}

func write(t *testing.T, file string, recipients ...Recipient) string {
	t.Helper()
	d := sure(File(file).start("", Header{Action: "backup"}, recipients))
	defer d.discard()
	for _, obj := range objects {
		sure(0, d.Add(obj))
	}
	if unfinished := sure(os.ReadFile(d.(*fileDraft).file.Name())); len(recipients) > 0 && !strings.HasPrefix(string(unfinished), ageIntro) {
		t.Errorf("the file starts with %.30q", unfinished)
	}
	return sure(d.commit(t.Context(), model.Archive{})).Path
}

func readAll(file string, identities ...Identity) (all []*unstructured.Unstructured, err error) {
	set, err := Open([]Source{sure(FromFile(file))}, identities...)
	if err != nil {
		return nil, err
	}
	err = set.Each(func(obj *unstructured.Unstructured) error {
		all = append(all, obj)
		return nil
	})
	return all, err
}

// The fixture is what users have stored. It never changes.
func TestArchivesOpenWhole(t *testing.T) {
	for _, file := range []string{"testdata/format-1.tar.gz", write(t, filepath.Join(t.TempDir(), "new.tar.gz"))} {
		if got, err := readAll(file); err != nil || !reflect.DeepEqual(got, objects) {
			t.Errorf("%s: got %v, %v", file, got, err)
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "a.tar.gz"))
	whole, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for i := range whole {
		flipped := append([]byte{}, whole...)
		flipped[i] ^= 0x10
		for name, data := range map[string][]byte{"cut": whole[:i], "flipped": flipped} {
			if err := os.WriteFile(file, data, 0o600); err != nil {
				t.Fatal(err)
			}
			// Some bits, such as those of gzip's time stamp, say nothing of the content.
			if got, err := readAll(file); err == nil && (name == "cut" || !reflect.DeepEqual(got, objects)) {
				t.Errorf("%s at byte %d, it was read as whole", name, i)
			}
		}
	}
}

func TestNothingIsOverwrittenOrLeftHalfWritten(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "a.tar.gz")
	write(t, file)
	write(t, file)
	sure(File(file).start("", Header{}, nil)).discard()
	names, _ := filepath.Glob(filepath.Join(dir, "*"))
	if got := strings.ReplaceAll(strings.Join(names, " "), dir+string(filepath.Separator), ""); got != "a-2.tar.gz a.tar.gz" {
		t.Errorf("got %s", got)
	}
}

func TestFileAt(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_STATE_HOME", dir)
	header := Header{Action: "purge", Created: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Cluster: model.ClusterID{UID: "0123abcd-ffff"}}
	const name = "0123abcd_purge-20300102T030405Z.tar.gz"
	for path, want := range map[string]string{
		"":            filepath.Join(dir, "refit", name),
		dir:           filepath.Join(dir, name),
		dir + "/new/": filepath.Join(dir, "new", name),
		dir + "/new":  dir + "/new",
	} {
		if got := sure(FileAt(path, header, false)); string(got) != want {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}
