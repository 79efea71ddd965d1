package manual_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/checks"
)

var (
	fenced      = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^):]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	pageInCode  = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
	override    = regexp.MustCompile(`--allow ([a-z-]+)`)
)

// resolves reports whether a path from the root exists, with its anchor as GitHub makes them.
func resolves(t *testing.T, target string) bool {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := os.Stat(path.Join(root, file)); err != nil || !hasAnchor {
		return err == nil
	}
	return slices.ContainsFunc(heading.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, file), ""), -1), func(match []string) bool {
		return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func TestLinks(t *testing.T) {
	linked := map[string]bool{"README.md": true}
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := path.Join(path.Dir(page), match[1])
			if strings.HasPrefix(match[1], "#") {
				target = page + match[1]
			}
			if !resolves(t, target) {
				t.Errorf("%s links to %s", page, match[1])
			}
			if page == "README.md" {
				file, _, _ := strings.Cut(target, "#")
				linked[file] = true
			}
		}
	}
	for _, page := range pages(t) {
		if !linked[page] {
			t.Errorf("the README does not lead to %s", page)
		}
	}
}

func TestPagesThatCodeNames(t *testing.T) {
	err := fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"bin", ".tools", ".git"}, entry.Name()):
			return fs.SkipDir
		case entry.Name() == "Makefile" || slices.Contains([]string{".go", ".sh", ".txtar"}, path.Ext(file)):
			for _, target := range pageInCode.FindAllString(read(t, file), -1) {
				if !resolves(t, target) {
					t.Errorf("%s names %s", file, target)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOverridesThatPagesName(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range override.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := checks.Allow(match[1:]); err != nil && page != "docs/commands.md" { // there it is followed by its type
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
