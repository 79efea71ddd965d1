package export

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// inventoryFile has no ending that would make a tool read it as a manifest.
	inventoryFile = ".refit-export"
	titlePrefix   = "# Files written by refit export "
)

// inventory maps the files of the export before to their digests.
type inventory map[string]string

func (i inventory) names() []string { return slices.Sorted(maps.Keys(i)) }

func (f folder) inventory(title string) (inventory, error) {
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
	files := inventory{}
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
