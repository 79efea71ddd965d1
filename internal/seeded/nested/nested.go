// Package nested edits the documents of generated tests. Only tests import it.
package nested

import (
	"slices"
	"strconv"
)

// Set puts a value at a path of a decoded document, in place, and returns the document.
// In a path a number is an index, and "-" appends. A nil value removes.
func Set(node any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	list, _ := node.([]any)
	if path[0] == "-" {
		return append(list, value)
	}
	if i, err := strconv.Atoi(path[0]); err == nil {
		if i >= len(list) {
			return node
		}
		list[i] = Set(list[i], path[1:], value)
		return slices.DeleteFunc(list, func(item any) bool { return item == nil })
	}
	table, ok := node.(map[string]any)
	if !ok {
		table = map[string]any{}
	}
	table[path[0]] = Set(table[path[0]], path[1:], value)
	if table[path[0]] == nil {
		delete(table, path[0])
	}
	return table
}
