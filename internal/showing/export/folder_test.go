package export

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func write(dir string, files map[string]string) (*Written, error) {
	r := &Result{Title: "crds", Files: Files{}}
	for name, text := range files {
		r.Files[name] = []byte(text)
	}
	return r.Write(dir)
}

func mustWrite(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	w, err := write(dir, files)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%+v", *w)
}

// listing reads "name=text " for each file but the inventory, and "name/ " for each folder.
func listing(t *testing.T, dir string) string {
	t.Helper()
	var b strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || name == inventoryFile {
			return err
		}
		if !entry.Type().IsRegular() {
			b.WriteString(name + "/ ")
			return nil
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		fmt.Fprintf(&b, "%s=%s ", name, data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return "[" + strings.TrimSuffix(b.String(), " ") + "]"
}

func TestWritingAgain(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, dir, map[string]string{"same": "1\n", "changed": "1", "old/deep/gone": "1", "edited": "1"})
	writeFiles(t, dir, map[string]string{"same": "1\r\n", "edited": "mine", "own": "mine"})
	expect(t, mustWrite(t, dir, map[string]string{"same": "1\n", "changed": "2", "new": "2"}),
		"{Changed:[changed new] Unchanged:[same] Removed:[old/deep/gone] Left:[edited]}")
	expect(t, listing(t, dir), "[changed=2 edited=mine new=2 own=mine same=1\r\n]")
}

func TestAFileInTheWayStopsAll(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, dir, map[string]string{"a": "1", "gone": "1"})
	writeFiles(t, dir, map[string]string{"z": "mine"})
	_, err := write(dir, map[string]string{"a": "2", "z": "2"})
	expect(t, err, "nothing was written", "now in z;")
	expect(t, listing(t, dir), "[a=1 gone=1 z=mine]")
}

func TestARunThatWasCutShort(t *testing.T) {
	dir := t.TempDir()
	mustWrite(t, dir, map[string]string{"a": "1", "b": "1"})
	writeFiles(t, dir, map[string]string{"a": "2", "c": "2"})
	mustWrite(t, dir, map[string]string{"a": "2", "b": "2", "c": "2"})
	mustWrite(t, dir, map[string]string{"b": "3"})
	expect(t, listing(t, dir), "[b=3]")
}

func TestNothingLeavesTheFolder(t *testing.T) {
	parent := writeFiles(t, t.TempDir(), map[string]string{"outside/kept": "1", "out/own": "1"})
	dir := filepath.Join(parent, "out")
	for link, target := range map[string]string{"folder": "../outside", "file": "../outside/kept"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	before := listing(t, parent)
	for _, name := range []string{"../outside/new", filepath.Join(parent, "new"), `..\new`, "a\nb", "folder/new", "file"} {
		if _, err := write(dir, map[string]string{name: "2"}); err == nil {
			t.Errorf("%q was written", name)
		}
	}
	expect(t, listing(t, parent), before)

	for _, name := range []string{"../outside/kept", "folder/kept"} {
		writeFiles(t, dir, map[string]string{inventoryFile: titlePrefix + "crds\n" + digest([]byte("1")) + "  " + name + "\n"})
		_, err := write(dir, map[string]string{"a": "1"})
		expect(t, err, "nothing was written")
		expect(t, listing(t, parent), "outside/kept=1")
	}
}
