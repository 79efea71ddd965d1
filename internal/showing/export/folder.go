package export

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Written says what became of a folder's files.
type Written struct {
	Changed, Unchanged, Removed []string
	// Left are files that the export no longer has, and that someone has edited.
	Left []string
}

// Write makes dir hold the export. It changes or removes a file only if an
// earlier export wrote it and nobody has edited it since; if another is in the
// way, it writes nothing. No path or link leads it out of dir.
func (r *Result) Write(dir string) (*Written, error) {
	for _, name := range r.Files.names() {
		if !isLocal(name) {
			return nil, fmt.Errorf("the source has a file named %q, which cannot be written below %s", name, dir)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f := folder{root}
	written, err := f.compare(r)
	if err != nil {
		return nil, fmt.Errorf("nothing was written to %s: %w", dir, err)
	}
	if err := f.update(r, written); err != nil {
		return nil, fmt.Errorf("writing to %s: %w", dir, err)
	}
	return written, nil
}

type folder struct{ *os.Root }

// read refuses a link, which replacing the file would destroy.
func (f folder) read(name string) (data []byte, found bool, err error) {
	info, err := f.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, nil
	case err != nil:
		return nil, false, err
	case !info.Mode().IsRegular():
		return nil, false, fmt.Errorf("%s is in the way, and is not a plain file", name)
	}
	data, err = f.ReadFile(name)
	return data, true, err
}

func (f folder) compare(r *Result) (*Written, error) {
	before, err := f.inventory(r.Title)
	if err != nil {
		return nil, err
	}
	w := &Written{}
	var foreign []string
	for _, name := range sets.List(sets.KeySet(r.Files).Union(sets.KeySet(before))) {
		next, wanted := r.Files[name]
		data, found, err := f.read(name)
		unedited := found && digest(data) == before[name]
		switch {
		case err != nil:
			return nil, err
		case !wanted && unedited:
			w.Removed = append(w.Removed, name)
		case !wanted && found:
			w.Left = append(w.Left, name)
		case !wanted:
		case found && digest(data) == digest(next):
			w.Unchanged = append(w.Unchanged, name)
		case !found || unedited:
			w.Changed = append(w.Changed, name)
		default:
			foreign = append(foreign, name)
		}
	}
	if len(foreign) > 0 {
		return nil, fmt.Errorf("refit did not write what is now in %s; move or delete that, and export again", model.Few(foreign))
	}
	return w, nil
}

// update writes the inventory last, so that the same command finishes a run that was cut short.
func (f folder) update(r *Result, w *Written) error {
	for _, name := range w.Removed {
		if err := f.Remove(name); err != nil {
			return err
		}
		f.removeEmpty(path.Dir(name))
	}
	for _, name := range w.Changed {
		if err := f.replace(name, r.Files[name]); err != nil {
			return err
		}
	}
	listing := listingOf(r)
	if old, _, err := f.read(inventoryFile); err != nil || bytes.Equal(unixLines(old), listing) {
		return err
	}
	return f.replace(inventoryFile, listing)
}

// removeEmpty stops at the first folder that holds something.
func (f folder) removeEmpty(dir string) {
	for dir != "." {
		if info, err := f.Lstat(dir); err != nil || !info.IsDir() || f.Remove(dir) != nil {
			return
		}
		dir = path.Dir(dir)
	}
}

func (f folder) replace(name string, data []byte) error {
	if err := f.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), ".refit-"+rand.Text())
	err := f.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = f.Rename(temporary, name)
	}
	if err != nil {
		_ = f.Remove(temporary) // it may not exist, and err says what went wrong
	}
	return err
}

const (
	// inventoryFile has no ending that would make a tool read it as a manifest.
	inventoryFile = ".refit-export"
	titlePrefix   = "# Files written by refit export "
)

// inventory maps the files of the export before to their digests.
func (f folder) inventory(title string) (map[string]string, error) {
	data, found, err := f.read(inventoryFile)
	if !found || err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(string(unixLines(data)), "\n"), "\n")
	if other, titled := strings.CutPrefix(lines[0], titlePrefix); titled && other != title {
		return nil, fmt.Errorf("it holds another export (%s); give each export a folder of its own", other)
	} else if !titled {
		return nil, damaged(1)
	}
	files := map[string]string{}
	for i, line := range lines[1:] {
		sum, name, _ := strings.Cut(line, "  ")
		if len(sum) != 2*sha256.Size || !isLocal(name) {
			return nil, damaged(i + 2)
		}
		files[name] = sum
	}
	return files, nil
}

func damaged(line int) error {
	return fmt.Errorf("%s:%d is damaged; restore the file from Git, or export to a new folder", inventoryFile, line)
}

func listingOf(r *Result) []byte {
	listing := []byte(titlePrefix + r.Title + "\n")
	for _, name := range r.Files.names() {
		listing = fmt.Appendf(listing, "%s  %s\n", digest(r.Files[name]), name)
	}
	return listing
}

// digest ignores the line endings that Git may have put in.
func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(unixLines(data))) }

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

// isLocal reports whether name is a file below a folder, and fits on a line of the inventory.
func isLocal(name string) bool {
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsAny(name, "\\\r\n")
}
