package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a document's shape, which docs/limits.md states.
const (
	deepest     = 256
	mostAliased = 16 << 20
	// nodeSize is what a value counts beyond its text, so that empty ones are not free.
	nodeSize = 16
)

var (
	errTooDeep = fmt.Errorf("it is nested more than %d levels deep, which is refit's limit", deepest)
	// ErrAliases says that Aliases has reached its limit.
	ErrAliases = fmt.Errorf("YAML aliases expand to more than %d MiB, which is refit's limit", mostAliased>>20)
)

// CheckNesting refuses a decoded value that is nested too deeply.
func CheckNesting(value any) error {
	if deeperThan(value, deepest) {
		return errTooDeep
	}
	return nil
}

func deeperThan(value any, levels int) (deeper bool) {
	switch value := value.(type) {
	case map[string]any:
		deeper = levels == 0
		for _, item := range value {
			deeper = deeper || deeperThan(item, levels-1)
		}
	case []any:
		deeper = levels == 0 || slices.ContainsFunc(value, func(item any) bool { return deeperThan(item, levels-1) })
	}
	return deeper
}

// Aliases adds up what the aliases of some texts expand to. The YAML readers'
// own guard counts values but not their lengths, and starts anew at each document.
type Aliases struct{ size int }

// Add counts a text of any number of documents, without expanding it.
func (a *Aliases) Add(doc Doc) error {
	if !mayAlias(doc.Text) {
		return nil
	}
	roots, err := trees(doc)
	sizes := map[*yaml.Node]int{}
	for _, root := range roots {
		if _, past := a.measure(root, sizes); past != nil {
			return fmt.Errorf("%s: %w", doc.within(past.Line).Where(), ErrAliases)
		}
	}
	return err
}

// measure returns a node's expanded size, or the alias that passes the limit.
func (a *Aliases) measure(node *yaml.Node, sizes map[*yaml.Node]int) (size int, past *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		size, closed := sizes[node.Alias] // one within its own anchor has no end
		a.size += size
		if !closed || a.size > mostAliased {
			return 0, node
		}
		return size, nil
	}
	size = nodeSize + len(node.Value)
	for _, child := range node.Content {
		more, past := a.measure(child, sizes)
		if past != nil {
			return 0, past
		}
		size += more
	}
	if node.Anchor != "" {
		sizes[node] = size
	}
	return size, nil
}

var anchor, alias = regexp.MustCompile(`&[\w-]+`), regexp.MustCompile(`\*[\w-]+`)

// mayAlias saves nearly every text a second parse.
func mayAlias(text string) bool {
	names := map[string]bool{}
	for _, name := range anchor.FindAllString(text, -1) {
		names[name[1:]] = true
	}
	return len(names) > 0 && slices.ContainsFunc(alias.FindAllString(text, -1), func(name string) bool { return names[name[1:]] })
}

// trees parses a text's documents, as far as they are well formed.
func trees(doc Doc) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(doc.Text + "\n")); ; {
		root := &yaml.Node{}
		if err := decoder.Decode(root); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, syntaxError(doc, err)
		}
		roots = append(roots, root)
	}
}

// mostNodes bounds the memory that parsing takes, which follows the number of
// keys and values, not of bytes: in a list of digits each byte costs 150.
const mostNodes = 3_000_000

// ErrNodes says that Nodes has reached its limit.
var ErrNodes = fmt.Errorf("the input has more than %d million keys and values, going by its punctuation, which is refit's limit", mostNodes/1_000_000)

// Nodes adds up the keys and values of some texts, without parsing them. It
// goes by the marks that can bring one in, and so counts those in strings too.
type Nodes struct{ count int }

// Add counts a text of any number of documents.
func (n *Nodes) Add(path, text string) error {
	for i := 0; i < len(text) && n.count <= mostNodes; i++ {
		switch text[i] {
		case ':', '?':
			n.count += 2
		case ',', '[', '{':
			n.count++
		case '-', '.':
			if startsItem(text[i:]) || (i == 0 || text[i-1] < ' ') && isMarker(text[i:]) {
				n.count++
			}
		}
	}
	if n.count > mostNodes {
		return fmt.Errorf("%s: %w", path, ErrNodes)
	}
	return nil
}

// startsItem allows for YAML's line breaks outside ASCII.
func startsItem(text string) bool {
	return text[0] == '-' && (len(text) == 1 || text[1] <= ' ' || text[1] > '~')
}

func isMarker(text string) bool { return len(text) >= 3 && (text[:3] == "---" || text[:3] == "...") }
