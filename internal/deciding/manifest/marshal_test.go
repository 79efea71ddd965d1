package manifest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLargeValuesAreWrittenAsSmallOnes(t *testing.T) {
	leaf := rapid.SampledFrom([]any{nil, 1.0, "a", "a\n\n  b\n", "- a\nb", noValue, map[string]any{}, []any{}, []any{[]any{"x\ny"}}})
	var draw func(t *rapid.T, depth int) any
	draw = func(t *rapid.T, depth int) any {
		width := rapid.SampledFrom([]int{1, 2, batch/2 + 1, batch + 1}).Draw(t, "width")
		filler, list, table := leaf.Draw(t, "filler"), make([]any, width), map[string]any{}
		for i := range list {
			list[i] = filler
		}
		if depth > 0 {
			list[rapid.IntRange(0, width-1).Draw(t, "place")] = draw(t, depth-1)
		}
		if rapid.Bool().Draw(t, "list") {
			return list
		}
		for i, item := range list {
			table[fmt.Sprint("k", i)] = item
		}
		return table
	}
	rapid.Check(t, func(t *rapid.T) {
		value := draw(t, 2)
		if got, want := Marshal(value)+"\n", encode(nodeOf(value)); got != want {
			t.Fatalf("got\n%.2000s\nwant\n%.2000s", got, want)
		}
	})
}

func TestOddKeysOfLargeValues(t *testing.T) {
	list := make([]any, batch+1)
	for _, key := range []string{"", "null", "a\nb\n", strings.Repeat("k", 200)} {
		want, got := map[string]any{key: list, "z": []any{map[string]any{key: map[string]any{key: list}}}}, map[string]any{}
		if repeats, err := Values(got, "f", Marshal(want)); err != nil || repeats != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %v", key, err)
		}
	}
}
