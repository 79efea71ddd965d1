package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Checkout is a folder with a repository's files.
type Checkout struct {
	Top string
	// Git says that Top is the top level of a Git checkout.
	Git bool
}

// FindCheckout returns the Git checkout that a path is in, and the way there from its top. Outside one,
// the top is the working directory if that is above the path, and otherwise the path's own folder.
func FindCheckout(name string) (_ Checkout, way string, _ error) {
	full, err := filepath.Abs(name)
	if err != nil {
		return Checkout{}, "", err
	}
	full, err = resolve(full)
	if err != nil {
		return Checkout{}, "", err
	}
	c := Checkout{Top: GitTop(full), Git: true}
	if c.Top == "" {
		c = Checkout{Top: full}
		here, _ := filepath.Abs(".")
		here, _ = filepath.EvalSymlinks(here)
		if rel, err := filepath.Rel(here, full); err == nil && filepath.IsLocal(rel) {
			c.Top = here
		} else if info, err := os.Stat(full); err == nil && !info.IsDir() {
			c.Top = filepath.Dir(full)
		}
	}
	way, err = filepath.Rel(c.Top, full)
	return c, filepath.ToSlash(way), err
}

// resolve follows the links on the way to a checkout, and leaves those within it to Copy.
func resolve(full string) (string, error) {
	if _, err := os.Lstat(full); err != nil {
		return "", err
	}
	top := GitTop(full)
	if top == "" {
		return filepath.EvalSymlinks(full)
	}
	resolved, err := filepath.EvalSymlinks(top)
	return filepath.Join(resolved, full[len(top):]), err
}

// GitTop returns the top level of the Git checkout that an absolute path is in, or "".
func GitTop(full string) string {
	for ; ; full = filepath.Dir(full) {
		if _, err := os.Lstat(filepath.Join(full, ".git")); err == nil {
			return full
		}
		if full == filepath.Dir(full) {
			return ""
		}
	}
}

// mostFiles is refit's limit for an artifact, which also ends a loop of links.
const mostFiles = 200_000

// nowhere is what a link that may not be followed is made to point at, so that reading it fails and names it.
const nowhere = "/nonexistent/refit"

// ErrLink is in the error for a file that was not copied.
var ErrLink = errors.New("is a link that leads out of the repository or nowhere, or it is larger than refit's limit")

// ReadFile reads a file of an artifact.
func ReadFile(file string) ([]byte, error) {
	if target, _ := os.Readlink(file); target == nowhere {
		return nil, fmt.Errorf("%s %w", file, ErrLink)
	}
	return os.ReadFile(file)
}

// Copy returns a checkout's files, less Git's own and those that Git ignores.
func (s *Store) Copy(ctx context.Context, c Checkout) (Files, error) {
	return Once(s, c, func() (Files, error) {
		to, err := s.NewFiles()
		if err != nil {
			return to, err
		}
		to.Origin = func(name string) string { return name }
		to.top = c.Top
		names := []string{"."}
		if c.Git {
			listed, err := git(ctx, c.Top, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
			if err != nil {
				return to, err
			}
			names = strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 })
		}
		return to, (&copier{top: c.Top, to: to, left: mostFiles}).copy(names)
	})
}

// copier copies what links point at in their place, if that is within top.
type copier struct {
	top  string
	to   Files
	left int
}

func (c *copier) copy(names []string) error {
	for _, name := range names {
		c.left--
		if c.left < 0 {
			return fmt.Errorf("the repository has more than %d files, which is refit's limit", mostFiles)
		}
		if err := c.one(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) one(name string) error {
	file := filepath.Join(c.top, name)
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) || path.Base(name) == ".git" {
		return nil // Git lists it, and it was deleted
	}
	target, info := c.follow(file)
	switch {
	case info != nil && info.IsDir():
		entries, err := os.ReadDir(target)
		if err != nil {
			return err
		}
		return c.copy(model.Map(entries, func(entry fs.DirEntry) string { return path.Join(name, entry.Name()) }))
	case info != nil && info.Mode().IsRegular() && info.Size() <= source.Largest:
		data, err := os.ReadFile(target)
		if err != nil {
			return err
		}
		return c.to.Write(name, data)
	}
	return c.to.refuse(name)
}

func (f Files) refuse(name string) error {
	file, err := f.create(name)
	if err != nil {
		return err
	}
	return os.Symlink(nowhere, file)
}

// follow returns nil for a link that leads out of the checkout, into Git's own files, or to a folder above itself.
func (c *copier) follow(file string) (string, fs.FileInfo) {
	target, err := filepath.EvalSymlinks(file)
	way, _ := filepath.Rel(c.top, target)
	parent, _ := filepath.EvalSymlinks(filepath.Dir(file))
	back, _ := filepath.Rel(target, parent)
	inGit := slices.ContainsFunc(strings.Split(filepath.ToSlash(way), "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
	if err != nil || !filepath.IsLocal(way) || inGit || filepath.IsLocal(back) {
		return "", nil
	}
	info, _ := os.Stat(target)
	return target, info
}

// Folder returns where a folder is. One that is empty in the checkout counts, though Git does not list it.
func (f Files) Folder(name string) (string, error) {
	dir, err := f.Path(name)
	if err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(filepath.Join(f.top, dir[len(f.Dir):])); f.top != "" && err == nil && len(entries) == 0 {
		return dir, os.MkdirAll(dir, 0o700)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s", name)
	}
	return dir, nil
}

// Within returns the path from the top for an absolute one that leads into the copy, or into the checkout itself.
func (f Files) Within(absolute string) string {
	way, _ := filepath.Rel(f.Dir, absolute) // both are absolute
	if !filepath.IsLocal(way) {
		folder, _ := filepath.EvalSymlinks(filepath.Dir(absolute))
		way, _ = filepath.Rel(f.top, filepath.Join(folder, filepath.Base(absolute)))
	}
	return filepath.ToSlash(cmp.Or(way, ".."))
}

// Outside returns where a path that leads out of the checkout ends.
func (f Files) Outside(name string) string { return filepath.Join(f.top, name) }

// Has reports whether there is any of some files in a folder.
func (f Files) Has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		file, err := f.Path(path.Join(dir, name))
		if err == nil {
			_, err = os.Lstat(file)
		}
		return err == nil
	})
}

// Walk visits the files below a folder of an artifact, by their paths from its top.
func (f Files) Walk(dir string, visit func(name string) error) error {
	start, err := f.Path(dir)
	if err != nil {
		return err
	}
	return filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(filepath.ToSlash(file[len(f.Dir)+1:]))
	})
}

// Link gives an artifact another's file.
func (f Files) Link(name string, from Files, original string) error {
	file, err := f.create(name)
	if err != nil {
		return err
	}
	return os.Link(filepath.Join(from.Dir, original), file)
}

// Ignoring returns what Flux's source-controller makes an artifact of. ignore is a source's spec.ignore.
func (s *Store) Ignoring(all Files, ignore string) (Files, error) {
	return Once(s, [2]string{all.Dir, ignore}, func() (Files, error) {
		patterns, err := sourceignore.LoadIgnorePatterns(all.Dir, nil)
		if err != nil {
			return Files{}, err
		}
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(ignore), nil)...)
		matcher := sourceignore.NewDefaultMatcher(patterns, nil)
		if len(patterns) > 0 {
			matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
		}
		some, err := s.NewFiles()
		if err != nil {
			return some, err
		}
		some.Origin = all.Origin
		some.top = all.top
		return some, all.Walk(".", func(name string) error {
			if matcher.Match(strings.Split(name, "/"), false) {
				return nil
			}
			return some.Link(name, all, name)
		})
	})
}
