package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// File is the Place for archives on this machine. It is the path of the first, and later ones get numbers.
type File string

// FileAt returns the file at a path. For a folder it makes up a name, and for no path it takes the user's state folder.
func FileAt(path string, header Header, encrypted bool) (File, error) {
	if path == "" {
		state, err := stateFolder()
		return File(filepath.Join(state, "refit", fileName(header, encrypted))), err
	}
	if IsFolder(path) {
		return File(filepath.Join(path, fileName(header, encrypted))), nil
	}
	return File(path), nil
}

// IsFolder reports whether a path is that of a folder, or is written like one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

func stateFolder() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return state, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

func fileName(header Header, encrypted bool) string {
	parts := []string{fmt.Sprintf("%.8s", header.Cluster.UID), header.Namespace, header.Release, header.Action + "-" + header.Created.UTC().Format("20060102T150405Z")}
	name := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "_") + ".tar.gz"
	if encrypted {
		return name + ageEnding
	}
	return name
}

func (File) namespaceFor(*unstructured.Unstructured) string { return "" }

// start makes a file that only its owner can read, under a name that no restore would be given.
func (f File) start(_ string, header Header, recipients []Recipient) (draft, error) {
	folder := filepath.Dir(string(f))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	temp, err := os.CreateTemp(folder, ".refit-backup-*") // mode 0600
	if err != nil {
		return nil, err
	}
	d := &fileDraft{path: string(f), file: temp}
	d.Writer, err = newWriter(temp, header, recipients)
	if err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

type fileDraft struct {
	*Writer
	path string
	file *os.File
}

// naming keeps two archives of one process from choosing one name.
var naming sync.Mutex

// commit numbers a name that is taken, since an earlier backup may hold the only copy of something.
func (d *fileDraft) commit(_ context.Context, archive model.Archive) (model.Archive, error) {
	if err := errors.Join(d.close(), d.file.Sync(), d.file.Close()); err != nil {
		return archive, err
	}
	naming.Lock()
	defer naming.Unlock()
	for n := 1; ; n++ {
		archive.Path = numbered(d.path, n)
		_, err := os.Lstat(archive.Path)
		if errors.Is(err, fs.ErrNotExist) {
			return archive, os.Rename(d.file.Name(), archive.Path)
		}
		if err != nil {
			return archive, err
		}
	}
}

func numbered(file string, n int) string {
	if n == 1 {
		return file
	}
	if plain, encrypted := strings.CutSuffix(file, ageEnding); encrypted {
		return numbered(plain, n) + ageEnding
	}
	ext := filepath.Ext(file)
	if stem := file[:len(file)-len(ext)]; filepath.Ext(stem) == ".tar" {
		ext = ".tar" + ext
	}
	return fmt.Sprintf("%s-%d%s", file[:len(file)-len(ext)], n, ext)
}

func (d *fileDraft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}
