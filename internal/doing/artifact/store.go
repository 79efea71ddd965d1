// Package artifact gets the files that a repository names: a checkout's own, another Git revision's, a chart, or an
// OCI artifact. Whoever names them is not trusted. So each is copied to a folder with nothing else in it and no link
// that leads anywhere, and credentials go only to the host that they are for, or to one that the caller vouches for.
package artifact

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"helm.sh/helm/v4/pkg/getter"

	"github.com/refit-k8s/refit/internal/doing/source"
)

// Store has the copies of one command, and makes each once.
type Store struct {
	dir string
	// spec has the user's credentials and Helm's settings.
	spec source.Spec
	done sync.Map
}

// Open returns an empty Store.
func Open(spec source.Spec) (*Store, error) {
	dir, err := os.MkdirTemp("", "refit-check-")
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	return &Store{dir: dir, spec: spec}, err
}

// Close deletes the copies.
func (s *Store) Close() error { return os.RemoveAll(s.dir) }

// Plain returns an error whose paths start at the top of their artifacts.
func (s *Store) Plain(err error) error {
	if err == nil || !strings.Contains(err.Error(), s.dir) {
		return err
	}
	copies := regexp.MustCompile(regexp.QuoteMeta(s.dir) + `[/\\]\d+[/\\]?`)
	return errors.New(copies.ReplaceAllString(err.Error(), ""))
}

// Once returns what create returned when it was first called with that key.
func Once[T any](s *Store, key any, create func() (T, error)) (T, error) {
	entry, _ := s.done.LoadOrStore(key, sync.OnceValues(create))
	return entry.(func() (T, error))()
}

// Files is a folder that holds one artifact.
type Files struct {
	Dir string
	// Origin returns the path that a file has in the checkout, or "". It is nil for files from elsewhere.
	Origin func(name string) string
	top    string // of the checkout that it is a copy of, or ""
}

// NewFiles returns an empty folder.
func (s *Store) NewFiles() (Files, error) {
	dir, err := os.MkdirTemp(s.dir, "")
	return Files{Dir: dir}, err
}

// Path returns where a file is, which a leading slash does not change. It refuses one outside the artifact.
func (f Files) Path(name string) (string, error) {
	local := filepath.FromSlash(path.Clean(strings.TrimLeft(name, "/")))
	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("the path %s leads out of the repository", name)
	}
	return filepath.Join(f.Dir, local), nil
}

// Read returns a file's contents.
func (f Files) Read(name string) ([]byte, error) {
	file, err := f.Path(name)
	if err != nil {
		return nil, err
	}
	return ReadFile(file)
}

// Write makes a file, in place of any of that name.
func (f Files) Write(name string, data []byte) error {
	file, err := f.create(name)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// create returns the path for a new file.
func (f Files) create(name string) (string, error) {
	file, err := f.Path(name)
	if err != nil {
		return "", err
	}
	if err := os.Remove(file); err != nil && !errors.Is(err, os.ErrNotExist) {
		return "", err
	}
	return file, os.MkdirAll(filepath.Dir(file), 0o700)
}

// Remote is where an artifact comes from.
type Remote struct {
	URL string
	// Trusted says that credentials which are not for one host alone may go there: the flags', and Git's.
	Trusted   bool
	PlainHTTP bool
}

var scpLike = regexp.MustCompile(`^([\w.-]+@)([\w.-]+):/?`)

// parse also takes Git's short form of an SSH address, and a registry's name with no scheme.
func parse(address string) (*url.URL, error) {
	address = scpLike.ReplaceAllString(address, "ssh://$1$2/")
	if !strings.Contains(address, "://") {
		address = "oci://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.Unwrap(err) // the URL may hold a password
	}
	return u, nil
}

// Host returns that of a URL, or "".
func Host(address string) string {
	u, err := parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Hostname())
}

// Identity is the same for all the URLs of one Git repository, whatever their scheme.
func Identity(address string) string {
	u, err := parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Hostname() + strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), ".git"))
}

// String leaves out a password.
func (r Remote) String() string {
	u, err := parse(r.URL)
	if err != nil {
		return "an invalid URL"
	}
	return u.Redacted()
}

// bounded gives one download the time that Helm gives it.
func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, getter.DefaultHTTPTimeout*time.Second)
}
