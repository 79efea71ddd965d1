package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// noValue is erased by Helm from all that a template prints.
const noValue = "<no value>"

// encode returns a value's JSON form as YAML with sorted keys, which YAML 1.1
// and 1.2 parsers read alike. The value must be made of what JSON can hold.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	must(encoder.Encode(nodeOf(plain(value))))
	must(encoder.Close())
	// The phrase occurs only between double quotes, where an escape can stand in.
	return bytes.ReplaceAll(out.Bytes(), []byte(noValue), []byte(`\x3C`+noValue[1:]))
}

// documents encodes a YAML stream.
func documents[T any](values ...T) []byte {
	var out []byte
	for _, value := range values {
		out = append(append(out, "---\n"...), encode(value)...)
	}
	return out
}

func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("JSON data does not encode: %v", err))
	}
}

func plain(value any) (decoded any) {
	data, err := json.Marshal(value)
	must(err)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	must(decoder.Decode(&decoded))
	return decoded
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
		node.Tag, node.Value = "!!str", value
		if needsQuotes(value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case json.Number:
		node.Value = withoutExponent(value)
	case bool:
		node.Value = strconv.FormatBool(value)
	default:
		node.Value = "null"
	}
	return node
}

// otherType matches what some YAML parser takes for a boolean, a number, a
// time, a merge key or YAML 1.1's "value" type.
var otherType = regexp.MustCompile(`^(?i:=|<<|y|n|yes|no|on|off|[-+.]*[0-9_][-+0-9a-f_.:xotz ]*)$`)

// needsQuotes also keeps out of block scalars the text that they carry badly:
// space at either end, and line breaks other than \n.
func needsQuotes(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return otherType.MatchString(text) || body == "" || body != strings.TrimSpace(body) ||
		strings.Contains(text, noValue) || strings.ContainsAny(text, "\r\u0085\u2028\u2029")
}

// withoutExponent is for YAML 1.1, where 1e+21 is a string.
func withoutExponent(n json.Number) string {
	if f, err := n.Float64(); err == nil && strings.ContainsAny(n.String(), "eE") {
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
	return n.String()
}
