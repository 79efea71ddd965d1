package source

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/cli/values"
)

func valuesOf(t *testing.T, text string, flags values.Options) (map[string]any, error) {
	t.Helper()
	flags.ValueFiles = append(flags.ValueFiles, "v.yml")
	out, err := render(t, map[string]string{"c/Chart.yaml": chartFile, "v.yml": text}, Spec{Ref: "c", Flags: flags})
	if err != nil {
		return nil, err
	}
	return out.Values, nil
}

func TestFormsOfValues(t *testing.T) {
	want := map[string]any{"a": map[string]any{"n": 1.0, "s": "😀/ \n"}, "b": nil}
	const block = "b: null\na:\n  \"n\": 1\n  s: |\n    😀/ \n"
	for name, text := range map[string]string{
		"clean":            block,
		"crlf":             strings.ReplaceAll(block, "\n", "\r\n"),
		"carriage returns": strings.ReplaceAll("b: 1\n---\n"+block, "\n", "\r"),
		"empty documents":  "---\n# a comment\n---\n" + block + "---\n",
		"end marker":       "b: 1\n... # the end\n" + block,
		"joined with boms": "\ufeffa: {\"n\": 1}\n\ufeffb:\n---\na: {s: \"😀/ \\n\"}",
		"json":             "{\n\t\"a\": {\"n\": 1.0, \"s\": \"\\ud83d\\ude00\\/ \\n\"},\n\t\"b\": null\n}",
		"anchors":          "b: ~\na: {<<: &m {\"n\": 1, s: other}, s: \"😀/ \\n\"}",
	} {
		if got, err := valuesOf(t, text, values.Options{}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestFlagsLieOverFiles(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(utf16LE("web: café\nlist: [{a: 0}]\n")))
	}))
	defer server.Close()
	const text = "\ufefflist: [{a: 1}]\r\n"
	got, err := valuesOf(t, text, values.Options{ValueFiles: []string{server.URL}, Values: []string{"list[0].b=2"}, FileValues: []string{"raw=v.yml"}})
	if want := (map[string]any{"web": "café", "list": []any{map[string]any{"a": 1.0, "b": int64(2)}}, "raw": text}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadValuesNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		text  string
		flags values.Options
		want  string
	}{
		{text: "  a: 1\nb: hunter2\n", want: "v.yml:1: invalid YAML: more text follows"},
		{text: "# c\n---\n- hunter2\n", want: "v.yml:3: values must be a map"},
		{text: "a: *hunter2\n", want: "unknown anchor"},
		{text: utf16LE("a: hunter2\n")[2:], want: "v.yml is not UTF-8"},
		{flags: values.Options{JSONValues: []string{`a={"b": hunter2}`}}, want: "--set-json is neither"},
		{flags: values.Options{StringValues: []string{"a=x,hunter2"}}, want: "--set-string has a key with no value"},
	} {
		if _, err := valuesOf(t, c.text, c.flags); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestRepeatedKeyInValuesWarns(t *testing.T) {
	for text, want := range map[string]string{
		"---\na:\n  b: hunter2\nc: 1\na: {d: 2}\n": `v.yml:5: the key "a" is already set on line 2`,
		"{\"a\": 1,\n\"a\": \"hunter2\"}":          `v.yml:2: the key "a" is already set on line 1`,
		"a: 1\n---\nb:\n  c: 1\n  c: hunter2\n":    `v.yml:5: the key "c" is already set on line 4`,
	} {
		flags := values.Options{ValueFiles: []string{"v.yml"}}
		out, err := render(t, map[string]string{"c/Chart.yaml": chartFile, "v.yml": text}, Spec{Ref: "c", Flags: flags})
		if err != nil {
			t.Fatal(err)
		}
		if helms, err := flags.MergeValues(nil); err != nil || !reflect.DeepEqual(out.Values, helms) {
			t.Errorf("got %v, and Helm %v (%v)", out.Values, helms, err)
		}
		if f := out.Findings; len(f) != 1 || f[0].Check != "duplicate-key" || f[0].Severity != "warning" || f[0].Message != want+". The last one wins." {
			t.Errorf("got %v, want %s", f, want)
		}
	}
}

func TestValuesAreWhatHelmMakesOfThem(t *testing.T) {
	const text = "a: {n1: 1, big: 12345678901234567890, f: 1.5, l: [1, {b: 2}], gone: 1}\nm: {x: 1}\n---\na: {gone: null, more: {c: 3}}\nm: 2\n---\nm: {z: &z {k: 1}, w: *z}\n---\nm: {w: {k: 2}}"
	flags := values.Options{
		JSONValues: []string{` {"a": {"j": 1}, "o": 0}`, `a.l[1].k=[2],o=1,p=1`}, Values: []string{"p=2,q=2,a.l[0]=7"},
		StringValues: []string{"q=3,r=3"}, FileValues: []string{"r=v.yml,s=v.yml"}, LiteralValues: []string{"s=4,5"},
	}
	got, err := valuesOf(t, text, flags)
	flags.ValueFiles = []string{"v.yml"}
	if want, helmErr := flags.MergeValues(nil); err != nil || helmErr != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (%v), want %v (%v)", got, err, want, helmErr)
	}
}
