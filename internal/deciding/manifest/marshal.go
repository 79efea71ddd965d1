package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
)

// noValue is erased by Helm from all that a template prints.
const noValue = "<no value>"

// Marshal returns a value's JSON form as YAML with sorted keys, which YAML 1.1
// and 1.2 parsers read alike. The value must be made of what JSON can hold.
func Marshal(value any) string {
	var out strings.Builder
	write(&out, plainData(value), "", "")
	return strings.TrimSuffix(out.String(), "\n")
}

// batch is the most nodes that one encoder gets. It keeps all that it has
// written, at a kilobyte a node.
const batch = 1000

// write puts first before a value's first line, and indent before the others.
func write(out *strings.Builder, value any, first, indent string) {
	lines := func(text string) {
		for line := range strings.Lines(text) {
			if line != "\n" {
				out.WriteString(first)
			}
			out.WriteString(line)
			first = indent
		}
	}
	if size(value, batch) <= batch {
		lines(encode(nodeOf(value)))
		return
	}
	table, isMap := value.(map[string]any)
	keys := slices.Sorted(maps.Keys(table))
	pending := &yaml.Node{Kind: yaml.SequenceNode}
	held := 0
	items, _ := value.([]any)
	if isMap {
		pending.Kind = yaml.MappingNode
	}
	flush := func() {
		if held > 0 {
			lines(encode(pending))
		}
		pending.Content = nil
		held = 0
	}
	for i := range len(keys) + len(items) {
		var item any
		var key []*yaml.Node
		if isMap {
			item = table[keys[i]]
			key = []*yaml.Node{nodeOf(keys[i])}
		} else {
			item = items[i]
		}
		item = plainData(item)
		n := size(item, batch)
		if held+n > batch {
			flush()
		}
		switch _, isList := item.([]any); {
		case n <= batch:
			pending.Content = append(append(pending.Content, key...), nodeOf(item))
			held += n
		case !isMap:
			write(out, item, first+"- ", indent+"  ")
			first = indent
		default:
			lines(strings.TrimSuffix(encode(nodeOf(map[string]any{keys[i]: nil})), " null\n") + "\n")
			if isList {
				write(out, item, indent, indent)
			} else {
				write(out, item, indent+"  ", indent+"  ")
			}
		}
	}
	flush()
}

// size counts a value's nodes, and gives up once they are more than most.
func size(value any, most int) int {
	n := 1
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if n <= most {
				n += size(item, most-n)
			}
		}
	case []any:
		for _, item := range value {
			if n <= most {
				n += size(item, most-n)
			}
		}
	}
	return n
}

func encode(node *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	must(encoder.Encode(node))
	must(encoder.Close())
	// The phrase occurs only between double quotes, where an escape can stand in.
	return strings.ReplaceAll(out.String(), noValue, `\x3C`+noValue[1:])
}

func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("JSON data does not encode: %v", err))
	}
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := plainData(value).(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	case string:
		node.Tag = "!!str"
		node.Value = strings.ToValidUTF8(value, "\ufffd")
		if needsQuotes(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case int64:
		node.Value = strconv.FormatInt(value, 10)
	case float64:
		node.Value = strconv.FormatFloat(value, 'f', -1, 64) // in YAML 1.1, 1e+21 is a string
	case bool:
		node.Value = strconv.FormatBool(value)
	case nil:
		node.Value = "null"
	}
	return node
}

// plainData returns a typed value as decoded JSON.
func plainData(value any) (out any) {
	switch value.(type) {
	case map[string]any, []any, string, int64, float64, bool, nil:
		return value
	}
	data, err := json.Marshal(value)
	must(err)
	must(kjson.UnmarshalCaseSensitivePreserveInts(data, &out))
	return out
}

// otherType matches what some YAML parser takes for a boolean, a number, a
// time, a merge key or YAML 1.1's "value" type.
var otherType = regexp.MustCompile(`^(?i:=|<<|y|n|yes|no|on|off|[-+.]*[0-9_][-+0-9a-f_.:xotz ]*)$`)

// needsQuotes also keeps out of block scalars the text that they carry badly:
// space at either end, and line breaks other than \n.
func needsQuotes(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return body == "" || body != strings.TrimSpace(body) || strings.Contains(text, noValue) ||
		strings.ContainsAny(text, "\r\u0085\u2028\u2029") || otherType.MatchString(text)
}
