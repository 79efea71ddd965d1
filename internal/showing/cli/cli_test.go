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
	code = Run(t.Context(), args, strings.NewReader(""), &out, &errs)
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
	manual := doc(t, "commands.md")
	for _, cmd := range clusterCommands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(manual, "--"+f.Name) && !strings.HasPrefix(f.Name, "kube-") {
				t.Errorf("docs/commands.md lacks %s --%s", cmd.Name(), f.Name)
			}
		})
	}
}

func TestMistakesGetOneMessage(t *testing.T) {
	for line, want := range map[string]string{
		"apply op":                       "usage: refit apply RELEASE SOURCE",
		"apply op . --wait-for-jobs":     "does not take Helm's --wait-for-jobs: make the Job",
		"install op . -g":                "does not take Helm's --generate-name",
		"apply op . --nonsense":          "unknown flag: --nonsense; see `refit apply --help`",
		"apply op . --wait=maybe":        "use false, hookOnly, legacy, true, watcher",
		"apply op . -o yaml":             "use text, json, markdown",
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
