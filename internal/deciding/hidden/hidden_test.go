package hidden

import (
	"encoding/base64"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// parse reads ? as the placeholder.
func parse(t *testing.T, text string) (node map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "?", Value)+"}"), &node); err != nil {
		t.Fatal(err)
	}
	return node
}

func TestWhatBecomesOfValues(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(map[string]any) map[string]any
		give, want string
	}{
		"a shape has only keys, types and switches": {
			func(values map[string]any) map[string]any { return Shape(values).(map[string]any) },
			`db: {password: hunter2, port: 5432, tls: true, empty: "", none: null, hosts: [a, b]}`, `db: {password: "?", port: 1, tls: true, empty: "", none: null, hosts: ["?", "?"]}`,
		},
		"SOPS":            {Decrypted, `kind: Secret, data: {a: "ENC[AES256_GCM,data:x]", b: plain}, sops: {mac: x}`, `kind: Secret, data: {a: "?", b: plain}`},
		"a secrets store": {Unresolved, `a: "ref+vault://db#/password", b: "ref+vault"`, `a: "?", b: "ref+vault"`},
		"a diff":          {Shown, `url: "https://?/path", port: 1`, `url: "https://` + Text(Value) + `/path", port: 1`},
	} {
		if got := c.change(parse(t, c.give)); !reflect.DeepEqual(got, parse(t, c.want)) {
			t.Errorf("%s: got %v", name, got)
		}
	}
	if got := Texts(parse(t, "a: [x, 1, {b: z}]")); !reflect.DeepEqual(got, []string{"x", "z"}) {
		t.Error(got)
	}
}

func TestIn(t *testing.T) {
	for text, want := range map[string]bool{
		`a: [{b: "x-?"}]`: true, `"?": 1`: true, "a: " + strings.ToUpper(Value): true, "a: " + base64.StdEncoding.EncodeToString([]byte("user:"+Value)): true,
		"a: [hidden, 1, null]": false, "a: " + base64.StdEncoding.EncodeToString([]byte("a long text that hides nothing")): false,
	} {
		if In(parse(t, text)) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}

func TestFill(t *testing.T) {
	for _, c := range []struct{ rule, give, present, want string }{
		{"a whole value takes any type", `replicas: "?"`, "replicas: 3", "replicas: 3"},
		{"a part must match", `a: "www.?", b: "api.?"`, "a: www.example.org, b: www.example.org", `a: www.example.org, b: "api.?"`},
		{"a dot is no wildcard", `a: "www.?"`, "a: wwwexample", `a: "www.?"`},
		{"a key", `hosts: {"www.?": 2}`, "hosts: {other: 0, www.example.org: 1}", "hosts: {www.example.org: 2}"},
		{"items go by name", `env: [{name: NEW, value: "?"}, {name: OLD, value: "?"}]`, "env: [{name: OLD, value: x}]", `env: [{name: NEW, value: "?"}, {name: OLD, value: x}]`},
		{"or else by place", `args: [a, "--key=?", "?"]`, "args: [b, --key=x]", `args: [a, --key=x, "?"]`},
	} {
		if got := Fill(parse(t, c.give), parse(t, c.present)); !reflect.DeepEqual(got, parse(t, c.want)) {
			t.Errorf("%s: got %v", c.rule, got)
		}
	}
}

func TestRebase(t *testing.T) {
	for _, c := range []struct{ rule, before, after, present, want string }{
		{"what both renders agree on stays", "sum: x, image: a", "sum: x, image: b", "sum: real, image: a", "sum: real, image: b"},
		{"what a hidden value brought stays", "a: 1", "a: 2", "a: 1, extra: 1", "a: 2, extra: 1"},
		{"what a hidden value left out stays out", "a: 1, extra: 1", "a: 2, extra: 1", "a: 1", "a: 2"},
		{"what the change drops goes", "a: 1, b: 1", "a: 1", "a: 5, b: 5", "a: 5"},
		{
			"items go by name", "env: [{name: A, value: x}, {name: B}]", "env: [{name: C}, {name: A, value: x}]",
			"env: [{name: H}, {name: B}, {name: A, value: real}]", "env: [{name: C}, {name: A, value: real}, {name: H}]",
		},
		{"or else by place", "args: [x, a]", "args: [x, b]", "args: [real, a]", "args: [real, b]"},
		{"unless the places have shifted", "args: [x]", "args: [b, x]", "args: [real]", "args: [b, x]"},
	} {
		if got := Rebase(parse(t, c.before), parse(t, c.after), parse(t, c.present)); !reflect.DeepEqual(got, parse(t, c.want)) {
			t.Errorf("%s: got %v", c.rule, got)
		}
	}
}
