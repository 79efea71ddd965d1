package cluster

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// misread are the characters that JSON leaves as they are, and that YAML refuses
// or takes for a line break or a byte order mark.
var misread = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// marshalAsYAML returns JSON that means the same to a YAML parser, which is what reads a server-side apply.
func marshalAsYAML(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || !slices.ContainsFunc(data, func(b byte) bool { return b >= 0x7f }) {
		return data, err
	}
	return misread.ReplaceAllFunc(data, func(char []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(char))[0])
	}), nil
}
