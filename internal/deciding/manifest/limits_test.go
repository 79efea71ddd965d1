package manifest

import (
	"errors"
	"strings"
	"testing"
)

func TestNestingLimit(t *testing.T) {
	for levels, want := range map[int]error{deepest: nil, deepest + 1: errTooDeep, 20_000: errTooDeep} {
		lists := strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1)
		for _, text := range []string{plain + "x: " + lists, `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "x": ` + lists + "}"} {
			_, err := read(text)
			_, valuesErr := Values(map[string]any{}, "f.yaml", text)
			if !errors.Is(err, want) || !errors.Is(valuesErr, want) {
				t.Errorf("%d levels: got %v and %v", levels, err, valuesErr)
			}
		}
	}
}

func TestAliasLimit(t *testing.T) {
	// Each alias stands for exactly 1 MiB.
	uses := func(n int) string {
		return plain + "a: &a " + strings.Repeat("x", 1<<20-nodeSize) + "\nb:\n" + strings.Repeat("- *a\n", n)
	}
	for _, c := range []struct{ name, text, want string }{
		{"at the limit", uses(16), ""},
		{"past it", uses(17), "f.yaml:27: "},
		{"in two documents", uses(9) + "---\n" + uses(9), "f.yaml:38: "},
		{"in its own anchor", plain + "a: &a [*a]", "f.yaml:9: "},
		{"no aliases at all", plain + "a: cat &a *a\n", ""},
	} {
		if _, err := read(c.text); (c.want == "") != (err == nil) || err != nil && err.Error() != c.want+ErrAliases.Error() {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}

// A release record is older than the limits, or was written by Helm.
func TestStoredManifestsHaveNoLimit(t *testing.T) {
	if got, err := (Parser{}).Stored(plain + "x: " + strings.Repeat("[", 2*deepest) + strings.Repeat("]", 2*deepest)); err != nil || len(got) != 1 {
		t.Errorf("got %v", err)
	}
}
