package model

import (
	"strings"
	"testing"
)

func TestGroups(t *testing.T) {
	for names, want := range map[string]string{
		"b.io a.io b.io":                "a.io b.io",
		"sub.a.io a.io nota.io":         "a.io nota.io",
		"":                              "error",
		"apps":                          "error",
		"a.io/v1":                       "error",
		"A.io":                          "error",
		"a.io')||true||('":              "error",
		strings.Repeat("a.", 120) + "b": "error",
	} {
		groups, err := Groups(strings.Fields(names))
		got := strings.Join(groups, " ")
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
}
