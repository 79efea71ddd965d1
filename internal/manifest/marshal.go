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
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	must(encoder.Encode(nodeOf(value)))
	must(encoder.Close())
	// The phrase occurs only between double quotes, where an escape can stand in.
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), noValue, `\x3C`+noValue[1:])
}

func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("JSON data does not encode: %v", err))
	}
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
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
		node.Tag, node.Value = "!!str", strings.ToValidUTF8(value, "\ufffd")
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
	default:
		return nodeOf(decoded(value))
	}
	return node
}

// decoded returns a typed value as decoded JSON.
func decoded(value any) (out any) {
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
