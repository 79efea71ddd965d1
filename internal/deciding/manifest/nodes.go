package manifest

import "fmt"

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
