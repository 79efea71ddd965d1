package export

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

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
	for _, name := range r.Files.names() {
		switch data, found, err := f.read(name); {
		case err != nil:
			return nil, err
		case found && digest(data) == digest(r.Files[name]):
			w.Unchanged = append(w.Unchanged, name)
		case !found || digest(data) == before[name]:
			w.Changed = append(w.Changed, name)
		default:
			foreign = append(foreign, name)
		}
	}
	if len(foreign) > 0 {
		return nil, fmt.Errorf("refit did not write what is now in %s; move or delete that, and export again", model.Few(foreign))
	}
	return w, f.findStale(before, r.Files, w)
}

func (f folder) findStale(before inventory, files Files, w *Written) error {
	for _, name := range before.names() {
		if _, wanted := files[name]; wanted {
			continue
		}
		switch data, found, err := f.read(name); {
		case err != nil:
			return err
		case found && digest(data) == before[name]:
			w.Removed = append(w.Removed, name)
		case found:
			w.Left = append(w.Left, name)
		}
	}
	return nil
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
