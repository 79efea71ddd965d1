package effects

import (
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Whatever differs between two objects shows in their digests or in their hidden fields, whose paths tell no value.
func TestHiddenHasWhatTheDigestLacks(t *testing.T) {
	const crd = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"
	for _, c := range []struct{ head, body, want string }{
		{secret, "data: {password: WORD, empty: null}", "data.password"},
		{secret, "stringData: {WORD: x}", "stringData"},
		{deployment, "spec: {args: [run, --password=WORD]}", "spec.args[1]"},
		{deployment, "spec: {env: [{name: COMMIT, value: 0123456789abcdef0123456789abcdefKEY}]}", "spec.env[0].value"},
		{deployment, "metadata: {annotations: {checksum/secret: KEY, team: x}}", "metadata.annotations.checksum/secret"},
		{crd, "spec: {conversion: {url: WORD}}", "spec"},
		{deployment, "spec: {image: op}", ""},
	} {
		hidden := func(word, key string) (paths, digests string) {
			secrets := &redact.Secrets{}
			secrets.Add(word)
			for _, field := range Hidden(change(t, c.head, "", strings.NewReplacer("WORD", word, "KEY", key).Replace(c.body)), secrets) {
				paths += field.Path()
				digests += KeyedDigest("uid", field.Value)
			}
			return paths, digests
		}
		paths, one := hidden("correct-horse", "a")
		_, other := hidden("battery-staple", "b")
		if paths != c.want || (one != other) != (c.want != "") {
			t.Errorf("%s: %q has the digests %q and %q", c.body, paths, one, other)
		}
	}
	if KeyedDigest("one", "guess") == KeyedDigest("other", "guess") {
		t.Error("a guess can be tried without the key")
	}
}
