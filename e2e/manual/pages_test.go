// Package manual_test follows the manual's pages as a reader does, and holds them to what is printed.
package manual_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// root is the checkout.
const root = "../.."

// pages returns the paths of the manual's pages, from the root.
func pages(t *testing.T) (all []string) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		matches, err := fs.Glob(os.DirFS(root), pattern)
		if err != nil || len(matches) == 0 {
			t.Fatalf("found no %s: %v", pattern, err)
		}
		all = append(all, matches...)
	}
	return all
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
