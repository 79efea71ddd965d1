package export

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// GitPath returns the way from the root of a Git repository to dir, which need
// not exist yet. A given way is checked and used in place of the search.
func GitPath(dir, given string) (string, error) {
	if given != "" {
		if !filepath.IsLocal(given) {
			return "", fmt.Errorf("--path %s must lead from the Git repository's root to a folder within it", given)
		}
		return path.Clean(filepath.ToSlash(given)), nil
	}
	full, err := resolve(dir)
	if err != nil {
		return "", err
	}
	for root := full; ; root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			way, err := filepath.Rel(root, full)
			return filepath.ToSlash(way), err
		}
		if root == filepath.Dir(root) {
			break
		}
	}
	// With no repository yet, the working directory is the likeliest root.
	if !filepath.IsLocal(dir) {
		return "", fmt.Errorf("%s is in no Git repository; pass --path with the place that it will have in one", dir)
	}
	return path.Clean(filepath.ToSlash(dir)), nil
}

// CheckOutside refuses to write into a source's own folder, where the next
// export would read this one as part of the source.
func CheckOutside(dir, ref string) error {
	if info, err := os.Stat(ref); err != nil || !info.IsDir() {
		return nil //nolint:nilerr // it is no local folder
	}
	source, err := resolve(ref)
	out, outErr := resolve(dir)
	if err := cmp.Or(err, outErr); err != nil {
		return err
	}
	if way, err := filepath.Rel(source, out); err == nil && filepath.IsLocal(way) {
		return fmt.Errorf("--out %s is within the source %s; choose a folder outside it", dir, ref)
	}
	return nil
}

// resolve returns an absolute path without links, as far as it exists.
func resolve(name string) (string, error) {
	full, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(full); err == nil {
		return resolved, nil
	}
	if full == filepath.Dir(full) {
		return full, nil
	}
	parent, err := resolve(filepath.Dir(full))
	return filepath.Join(parent, filepath.Base(full)), err
}
