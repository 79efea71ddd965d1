package manifest

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

func TestNodeLimit(t *testing.T) {
	var nodes Nodes
	if err := errors.Join(nodes.Add("a", strings.Repeat(",", mostNodes-2)), nodes.Add("b", "well-known: -1.5")); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := nodes.Add("c", "- x"); !errors.Is(err, ErrNodes) || !strings.HasPrefix(err.Error(), "c: ") {
		t.Errorf("past it: %v", err)
	}
	half := plain + "x: '" + strings.Repeat(",", mostNodes/2) + "'\n---\n"
	if _, err := read(half + half); !errors.Is(err, ErrNodes) {
		t.Errorf("in two documents: %v", err)
	}
	if got, err := (Parser{}).Stored(half + half); err != nil || len(got) != 2 {
		t.Errorf("in a record: %v", err)
	}
}

func TestNodesAreNotUndercountedMuch(t *testing.T) {
	pieces := []string{"a", "a: ", "- ", "-\n", "-\u2028", "? ", ",", "[", "]", "{", "}", "{a}", "[a]", "\n", "  ", "\n---\n", "\n...\n", `"a":`}
	var count func(*yaml.Node) int
	count = func(node *yaml.Node) int {
		n := 1
		for _, child := range node.Content {
			n += count(child)
		}
		return n
	}
	rapid.Check(t, func(t *rapid.T) {
		unit := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 3).Draw(t, "unit"), "")
		for _, around := range []string{"%", "[%]", "{%}"} {
			text := strings.Replace(around, "%", strings.Repeat(unit, 20), 1)
			roots, _ := trees(Doc{Text: text})
			var nodes Nodes
			_ = nodes.Add("f", text)
			// A map's key without a colon has a null for its value.
			if parsed := count(&yaml.Node{Content: roots}) - 1 - len(roots); parsed > 2*nodes.count+1 {
				t.Fatalf("%q has %d nodes, counted as %d", text, parsed, nodes.count)
			}
		}
	})
}
