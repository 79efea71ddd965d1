package cli

import (
	"os"
	"strings"
	"testing"
)

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", os.DevNull)
	var out, errs strings.Builder
	code = execute(t.Context(), newRoot(), args, strings.NewReader(""), &out, &errs)
	return code, out.String(), errs.String()
}

func TestMistakesGetOneMessage(t *testing.T) {
	for line, want := range map[string]string{
		"apply op":                       "usage: refit apply RELEASE SOURCE",
		"install .":                      "usage: refit install RELEASE SOURCE",
		"apply op . --server-side=maybe": "use true, false, auto",
		"apply op . --color=red":         "use never, auto, always",
		"diff op .":                      "usage: refit diff upgrade RELEASE SOURCE",
		"apply op . --nonsense":          "unknown flag: --nonsense; see `refit apply --help`",
		"apply op . --wait=maybe":        "use false, hookOnly, legacy, true, watcher",
		"apply op . -o xml":              "use text, json, yaml, markdown",
		"apply op .":                     "no cluster is configured",
		"explain nonsense":               `no check named "nonsense"`,
		"check . --old . --kube-version": "needs an argument",
	} {
		code, stdout, stderr := run(t, strings.Fields(line)...)
		if code != exitError || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %q, %q", line, code, stdout, stderr)
		}
	}
}

func TestHelpHidesTheToken(t *testing.T) {
	t.Setenv("HELM_KUBETOKEN", "s3cret-token")
	if _, help, _ := run(t, "apply", "--help"); !strings.Contains(help, "--kube-token") || strings.Contains(help, "s3cret") {
		t.Errorf("got\n%s", help)
	}
}
