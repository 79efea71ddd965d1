package manifest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const plain = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    one\n    two\n"

func read(text string) ([]model.Object, error) {
	objects, err := Parser{Strict: true}.Parse(Split("f.yaml", text))
	return slices.Concat(objects...), err
}

func TestFormsOfOneObject(t *testing.T) {
	want, _ := read(plain)
	for name, text := range map[string]string{
		"crlf":       strings.ReplaceAll(plain, "\n", "\r\n"),
		"separators": "---\n# a comment\n---\n\n--- # another\n" + plain + "---\n",
		"end marker": plain + "...\n",
		"directive":  "%YAML 1.1\n---\n" + plain,
		"json":       "{\n\t\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"a\"}, \"data\": {\"text\": \"one\\ntwo\\n\"}\n}",
		"list":       "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(plain, "\n", "\n  "),
		"indented":   "  " + strings.ReplaceAll(plain, "\n", "\n  "),
		"anchors":    "apiVersion: v1\nkind: ConfigMap\nmetadata: {<<: &m {name: b}, name: a}\ndata: {text: \"one\\ntwo\\n\"}",
		"exported":   strings.Replace(plain, "name: a", "name: a\n  uid: x\n  resourceVersion: \"7\"\n  managedFields: [{}]", 1) + "status: {a: b}\n",
	} {
		got, err := read(text)
		if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Body, want[0].Body) {
			t.Errorf("%s: got %v, %v", name, got, err)
			continue
		}
		if stored, err := (Parser{}).Stored(Join(got)); err != nil || !reflect.DeepEqual(stored[0].Body, want[0].Body) {
			t.Errorf("%s: stored as %v, %v", name, stored, err)
		}
	}
}

// A document that went unread would be pruned.
func TestNoDocumentIsLost(t *testing.T) {
	second := strings.Replace(plain, "name: a", "name: b", 1)
	object := func(name string) string {
		return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
	}
	for name, text := range map[string]string{
		"carriage returns":  strings.ReplaceAll(plain+"---\n"+second, "\n", "\r"),
		"end marker":        plain + "...\n" + second,
		"json lines":        object("a") + "\n" + object("b") + "\n",
		"json on one line":  object("a") + object("b"),
		"marker and more":   plain + "... # the end\n" + second,
		"bom and separator": plain + "\ufeff---\n" + second,
		"joined with boms":  plain + "---\n\ufeff" + second,
	} {
		if got, err := read(text); err != nil || model.FewPaths(model.IDs(got)) != "a, b" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadInputNamesItsPlace(t *testing.T) {
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	for text, want := range map[string]string{
		plain + "---\n\nkind: [":                        "f.yaml:11: invalid YAML",
		plain + "kind: Secret\n":                        `f.yaml:9: the key "kind" is already set on line 2`,
		plain + "x: {<<: {a: 1}, b: 1, b: 2}\n":         `f.yaml:9: the key "b" is already set on line 9`,
		"{\"a\": 1,\n\"a\": 2}":                         `f.yaml:2: the key "a" is already set on line 1`,
		"{a: b}\n{c: d}":                                "f.yaml:1: invalid YAML: more text follows",
		"%YAML 1.1\n" + plain:                           "invalid YAML",
		"# c\n---\njust text":                           "f.yaml:3: this is not a Kubernetes object",
		"```yaml\n" + plain:                             "remove the Markdown fence",
		strings.ReplaceAll(plain, "  ", "\t"):           "f.yaml:4: invalid YAML: found character that cannot start any token; indent with spaces",
		strings.Replace(plain, " ", "\u00a0", 1):        "no-break space",
		"{\n// why\n\"a\": 1}":                          "starts with #, not //",
		plain + "x: {on: 1, yes: 2}":                    "f.yaml:9: invalid YAML: key true already set",
		"replicas: 3":                                   "it needs an apiVersion and a kind",
		"apiVersion: v1\nkind: Pod":                     "Pod has no metadata.name",
		strings.Replace(plain, "name: a", "name: 1", 1): "metadata.name must be a string",
		strings.Replace(plain, ": a", ": ../a", 1):      `metadata.name "../a" may not contain '/'`,
		secret + "data: {k: hunter2!}":                  "data.k is not base64",
		secret + "stringData: {k: *hunter2}":            "unknown anchor",
		secret + "stringData: {k: !!int hunter2}":       "cannot decode",
		secret + "stringData: {k: {{hunter2}}}":         "invalid map key",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestProtect(t *testing.T) {
	const head, tail = "apiVersion: v1\nkind: Namespace\n", "spec:\n  # a comment\n  finalizers: [a]"
	for metadata, keepsLayout := range map[string]bool{
		"metadata:\n  name: a\n":                                                     true,
		"metadata: {name: a, annotations: {x: \"1\"}}\n":                             true,
		"metadata:\n\n  # c\n  name: a\n  annotations:\n":                            true,
		"metadata:\n  name: a\n  annotations: {" + Policy + ": delete}\n":            true,
		"metadata:\n  name: &n a\nother: *n\n":                                       false,
		"metadata:\n  name: a\u2028other: 1\n":                                       false,
		"metadata: {\nname: a}\n":                                                    false,
		"\"metadata\": {name: a}\n":                                                  false,
		"metadata:\n  name: a\n  annotations:\n    x: |+\n      text\n\n\nmore: 1\n": false,
	} {
		objects, err := read(head + metadata + tail)
		if err != nil {
			t.Fatal(err)
		}
		got := Protect(objects[0])
		again, err := read(got.Text)
		if err != nil || !Keeps(got.Body) || !reflect.DeepEqual(again[0].Body, got.Body) || Keeps(objects[0].Body) {
			t.Errorf("%q: became\n%s\n(%v)", metadata, got.Text, err)
		}
		if keepsLayout && !strings.HasSuffix(got.Text, tail) {
			t.Errorf("%q: the rest was written anew:\n%s", metadata, got.Text)
		}
	}
	if objects, _ := read(plain); Keeps(Protect(objects[0]).Body) {
		t.Error("a ConfigMap was marked for keeping")
	}
}

// Whatever text an object holds, it is the same after a trip through a stored manifest.
func TestStoredTextStaysText(t *testing.T) {
	pieces := []string{"---", "\n", " ", "# Source: x", "|+", "=", "yes", "0o7", "{{ a }}", "é", "\t", "...", "metadata:", "\r", "&a", "'"}
	text := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		var objects []model.Object
		for _, value := range rapid.SliceOfN(text, 1, 3).Draw(t, "values") {
			body := &unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "Namespace", "zeta": value,
				"metadata": map[string]any{"name": "a", "annotations": map[string]any{"note": value}},
			}}
			objects = append(objects, Protect(With(model.Object{ID: model.IDOf(body), Path: "p"}, body)))
		}
		stored, err := Parser{}.Stored(Join(objects))
		if err != nil || !slices.EqualFunc(stored, objects, func(a, b model.Object) bool { return reflect.DeepEqual(a.Body, b.Body) }) {
			t.Fatalf("stored as\n%s\n(%v)", Join(objects), err)
		}
	})
}
