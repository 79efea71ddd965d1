package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

func knowing(values ...string) *Secrets {
	data := map[string]any{}
	for i, value := range values {
		data[fmt.Sprint("k", i)] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	var s Secrets
	s.Learn(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": data}})
	return &s
}

var encodings = map[string]func(string) string{
	"json": func(text string) string { out, _ := json.Marshal(text); return string(out) },
	"yaml": func(text string) string {
		out, _ := yaml.Marshal(map[string]string{strings.Repeat("k", 70): text}) // which folds it
		return string(out)
	},
	"%q": strconv.Quote, "%+q": strconv.QuoteToASCII, "query": url.QueryEscape, "path": url.PathEscape, "html": html.EscapeString,
	"base64":     func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"raw base64": func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
	"indented":   func(text string) string { return strings.ReplaceAll(text, "\n", "\n    ") },
}

// Two values that differ only in their middle must leave texts that tell nothing of it.
func TestNoEncodingShowsAValue(t *testing.T) {
	names := []string{"json", "yaml", "%q", "%+q", "query", "path", "html", "base64", "raw base64", "indented"}
	piece := rapid.SampledFrom([]string{"a", "Z9", " ", `"`, "'", `\`, `\n`, "&", "<", "/", "+", "%41", "é", "😀", "\n", ": ", "#", "?>~", "=", "\t"})
	rapid.Check(t, func(t *rapid.T) {
		half := rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
		start, end := "open"+half.Draw(t, "start"), half.Draw(t, "end")+"shut"
		before := strings.Repeat("x", rapid.IntRange(0, 3).Draw(t, "alignment"))
		chain := rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "encodings")
		shown := func(middle string) string {
			text := before + start + middle + end + "."
			for _, name := range chain {
				text = encodings[name](text)
			}
			return knowing(start + middle + end).Text("see " + text + " there")
		}
		if a, b := shown("one"), shown("two"); a != b || !strings.Contains(a, Hidden) || !strings.HasPrefix(a, "see ") || !strings.HasSuffix(a, " there") {
			t.Fatalf("got %q and %q", a, b)
		}
	})
}

func TestPartsOfValues(t *testing.T) {
	const pem = "-----BEGIN KEY-----\nMIIEvQIBADANBg\n++kqhkiG9w0BAQ\nAoIBAQ==\n-----END KEY-----\n"
	const config = "global:\n  enabled: true\n  timeout: 5m\n  region: eu-central-1\n  password: correct horse\n  pass: abc\n  id: 4f9a8c7e6d5b4a39\n  group:\n  - default\n"
	s := knowing(pem, config, "abcdef-123", "123-uvwxyz", "a long passphrase of words", "\xff\x00binary\x01", "1234", "first\nsecondline",
		`{"auths":{"r.test":{"username":"deployer","auth":"dXNlcjpzd29yZGZpc2g=","token":"to\u0026ken1"}}}`,
		"postgres://admin:p%40ssword@db.test:5432/orders?sslmode=require", "host=db.test password=opensesame port=1", "aW5uZXItdmFsdWU=")
	for text, want := range map[string]string{
		"1 MIIEvQIBADANBg\n2 ++kqhkiG9w0BAQ\n3 AoIBAQ==\n":   "1 (hidden)\n2 (hidden)\n3 (hidden)\n",
		"k: |\n  " + strings.ReplaceAll(pem, "\n", "\r\n  "): "k: |\n  (hidden)\r\n  ",
		"\n++kqhkiG9w0BAQ":                             "\n(hidden)",
		"log: secondline":                              "log: (hidden)",
		"log: pass: abc":                               "log: (hidden)",
		"correct horse, 4f9a8c7e6d5b4a39":              "(hidden), (hidden)",
		"swordfish to&ken1":                            "(hidden) (hidden)",
		"p@ssword opensesame inner-value":              "(hidden) (hidden) (hidden)",
		"abcdef-123-uvwxyz":                            "(hidden)",
		"got a long passph...":                         "got (hidden)...",
		`"\xff\x00binary\x01"`:                         `"(hidden)"`,
		`{"k6":"MTIzNA==","k6":"1234"} 1234`:           "{(hidden),(hidden)} 1234",
		"YSBsb25nIHBh\n  c3NwaHJhc2Ug\n  b2Ygd29yZHM=": "(hidden)",
	} {
		if got := s.Text(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	const ordinary = "-----BEGIN KEY-----\nother\n-----END KEY-----\nglobal:\n  enabled: true\n  timeout: 5m\n  - default\n" +
		"eu-central-1 deployer db.test orders require postgres://db.test a long way, password: username"
	if got := s.Text(ordinary); got != ordinary {
		t.Errorf("garbled as %q", got)
	}
}

func TestValuesAreLearntFromSlips(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: visible\n"
	for text, isSecret := range map[string]bool{
		head + "stringData:\npassword: 31415926":                                       true,
		head + "stringdata: {a: 31415926}":                                             true,
		head + "Data: {a: MzE0MTU5MjY=}":                                               true,
		head + "spec: {data: [{a: '31415926'}]}":                                       true,
		head + "  stringData: {a: '31415926'}":                                         true,
		head + "  labels:\n    stringData:\n    a: '31415926'":                         true,
		head + "stringData: {a: '31415926', b: 1}":                                     true,
		head + "stringData: {'a:31415926'}":                                            true,
		head + "type: {a: 31415926}":                                                   true,
		"{apiVersion: v1, kind: secret, metadata: {}, a: 31415926}":                    true,
		"{apiVersion: v1, kind: Secrets, metadata: {}, a: 31415926}":                   true,
		"{apiVersion: v1, kind: Secert, metadata: {}, a: 31415926}":                    true,
		"{apiVersion: core/v1, kind: Secret, metadata: {}, a: 31415926}":               true,
		"{apiVersion: k8s.io/v1, kind: Secret, data: {a: MzE0MTU5MjY=}}":               true,
		"{kind: List, items: [{kind: Secret, data: {a: MzE0MTU5MjY=}}]}":               true,
		"{apiVersion: v1, kind: Service, data: {a: MzE0MTU5MjY=}}":                     true,
		"{apiVersion: v1, kind: ConfigMap, stringData: {a: 31415926}}":                 true,
		head + "  labels: {a: '31415926'}":                                             false,
		"{apiVersion: v1, kind: ConfigMap, data: {a: '31415926'}}":                     false,
		"{apiVersion: a.test/v1, kind: Secret, metadata: {}, spec: {a: 31415926}}":     false,
		"{apiVersion: a.test/v1, kind: Widget, ref: {kind: Secret, name: '31415926'}}": false,
	} {
		var obj map[string]any
		if err := yaml.Unmarshal([]byte(text), &obj); err != nil {
			t.Fatal(err)
		}
		var s Secrets
		s.Learn(&unstructured.Unstructured{Object: obj})
		if got := s.Text("visible 31415926"); got != map[bool]string{true: "visible (hidden)", false: "visible 31415926"}[isSecret] {
			t.Errorf("%s\ngot %q", text, got)
		}
	}
}

func TestShortValuesAsTheServerQuotesThem(t *testing.T) {
	var s Secrets
	s.Learn(&unstructured.Unstructured{Object: map[string]any{"kind": "Secret", "stringData": map[string]any{"a:xyz": "", "b": "xy!"}, "pin": int64(789)}})
	const text = `data[a:xyz]: Invalid value: "a:xyz": why; Invalid value: "xy!": why; {\"pin\":789}`
	if got := s.Text(text); got != "data(hidden): Invalid value: (hidden): why; (hidden): why; {(hidden)}" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkManyLargeSecrets(b *testing.B) {
	values := make([]string, 100)
	for i := range values {
		var value strings.Builder
		for line := range 10_000 {
			fmt.Fprintf(&value, "setting_%d: \"the value number %d of file %d\"\n", line, line, i)
		}
		values[i] = value.String()
	}
	text := strings.Repeat(`{"setting_1": "the value number 1\n", "image": "registry.test/some/operator%20name"}`+"\n", 12_000)
	for b.Loop() {
		knowing(values...).Text(text)
	}
}
