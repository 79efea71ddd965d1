package plain

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// obeyed is what a runner or a terminal acts on.
var obeyed = regexp.MustCompile(`(?:^|[\n\r])[\s\pZ\x{85}]*::|##[a-z]*\[|[\x1b\x07\x{9b}\x{202e}]`)

var texts = map[string]string{
	"::error::x":                    `:\:error::x`,
	"a\n \t::add-mask::x\n::b::":    "a\n \t:\\:add-mask::x\n:\\:b::",
	"\u00a0\u3000::error::x":        "\u00a0\u3000:\\:error::x",
	"a\r::error::x":                 `a\r::error::x`,
	"a\r\n::error::x":               "a\r\n:\\:error::x",
	"\u0085::error::x":              `\u0085::error::x`,
	":::error::x":                   `:\::error::x`,
	"a ##[error]x ###[group]":       `a ##\[error]x ###\[group]`,
	"##vso[task.complete]":          `##vso\[task.complete]`,
	"##teamcity[message]":           `##teamcity\[message]`,
	"\x1b[2J\x1b]0;x\a\u009b\u202e": `\x1b[2J\x1b]0;x\a\u009b\u202e`,
	"host: ::1\n: : a::b":           "host: ::1\n: : a::b",
	"## Title [a] #[b] #a#[c]":      "## Title [a] #[b] #a#[c]",
}

func TestText(t *testing.T) {
	for text, want := range texts {
		if got := Text(text); got != want || obeyed.MatchString(got) || Text(got) != got {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got, want := Text("\x1b[1;31m::error::x\x1b[0m"), "\x1b[1;31m:\\:error::x\x1b[0m"; got != want {
		t.Errorf("colours: got %q, want %q", got, want)
	}
}

func TestMarksThatSpanWrites(t *testing.T) {
	for text := range texts {
		var out strings.Builder
		w := NewWriter(&out)
		for _, r := range text {
			if _, err := w.Write([]byte(string(r))); err != nil {
				t.Fatal(err)
			}
		}
		if obeyed.MatchString(out.String()) {
			t.Errorf("%q: got %q", text, out.String())
		}
	}
}

func TestDataKeepsItsMeaning(t *testing.T) {
	for text := range texts {
		want := map[string]any{"text": text, "lines": []any{"first\n" + text + "\n"}, text: "key"}
		var asJSON strings.Builder
		if err := json.NewEncoder(NewJSONWriter(&asJSON)).Encode(want); err != nil {
			t.Fatal(err)
		}
		raw, err := yaml.JSONToYAML([]byte(asJSON.String()))
		if err != nil {
			t.Fatal(err)
		}
		for _, printed := range []string{asJSON.String(), YAML("---\n" + string(raw))} {
			var got map[string]any
			if err := yaml.Unmarshal([]byte(printed), &got); err != nil || !reflect.DeepEqual(got, want) || obeyed.MatchString(printed) || Text(printed) != printed {
				t.Errorf("%q: %v in\n%s", text, err, printed)
			}
		}
	}
}

func TestYAMLChangesOnlyWhatItMust(t *testing.T) {
	const harmless = "---\n# Source: a.yaml\nb:   1 # kept\r\na: '::1'\n"
	got := YAML(harmless + "---\n# Source: b.yaml\nsize: 9007199254740993\ntext: |\n  ::error::x\n" + harmless + "---\n: [\n::error::x\n")
	want := harmless + "---\n# Source: b.yaml\n{\n  \"size\": 9007199254740993,\n  \"text\": \"::error::x\\n\"\n}\n" + harmless + "---\n: [\n:\\:error::x\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
