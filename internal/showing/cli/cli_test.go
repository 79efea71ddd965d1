package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func run(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", os.DevNull)
	var out, errs strings.Builder
	code = execute(t.Context(), newRoot(), args, strings.NewReader(""), &out, &errs)
	return code, out.String(), errs.String()
}

func doc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualHasEveryCheck(t *testing.T) {
	if _, checks, _ := run(t, "explain", "-o", "markdown"); !strings.HasSuffix(doc(t, "checks.md"), checks) {
		t.Error("docs/checks.md must end with the output of: refit explain -o markdown")
	}
}

func TestManualHasEveryFlag(t *testing.T) {
	manual := doc(t, "commands.md") + doc(t, "helm-cli.md")
	for _, cmd := range append(clusterCommands(), newDiffUpgrade()) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(manual, "--"+f.Name) && !strings.HasPrefix(f.Name, "kube-") {
				t.Errorf("the manual lacks %s --%s", cmd.Name(), f.Name)
			}
		})
	}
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
