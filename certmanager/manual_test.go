package certmanager

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// repository serves the chart on loopback, as the Helm repository jetstack.
func serveRepository(ts *testscript.TestScript, _ bool, _ []string) {
	dir := ts.MkAbs(".repository")
	ts.Check(os.Mkdir(dir, 0o755))
	ts.Check(os.WriteFile(filepath.Join(dir, "chart.tgz"), []byte(ts.ReadFile(ts.Getenv("CHART"))), 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	ts.Defer(server.Close)
	ts.Check(ts.Exec("helm", "repo", "index", dir))
	ts.Check(ts.Exec("helm", "repo", "add", "jetstack", server.URL))
}

// blocks returns those in one language from the section of docs/cert-manager.md whose heading has some text.
func blocks(ts *testscript.TestScript, heading, language string) (all []string) {
	for _, section := range strings.Split(ts.ReadFile(filepath.Join(root, "docs", "cert-manager.md")), "\n## ") {
		if title, _, _ := strings.Cut(section, "\n"); strings.Contains(title, heading) {
			for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(section, -1) {
				all = append(all, match[1])
			}
		}
	}
	if len(all) == 0 {
		ts.Fatalf("the page has no %s block under %q", language, heading)
	}
	return all
}

// manual HEADING [FILE] runs a section's commands as they stand, with its YAML as FILE.
func runManual(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) > 1 {
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(blocks(ts, args[0], "yaml")[0]), 0o600))
	}
	program("bash")(ts, neg, []string{"-euc", strings.Join(blocks(ts, args[0], "sh"), "")})
}

// quoted HEADING wants the last command to have failed with a section's message, in which ... stands for any text.
func quoted(ts *testscript.TestScript, _ bool, args []string) {
	rest := strings.Join(strings.Fields(ts.ReadFile("stderr")), " ")
	for part := range strings.SplitSeq(blocks(ts, args[0], "text")[0], "...") {
		var found bool
		if _, rest, found = strings.Cut(rest, strings.Join(strings.Fields(part), " ")); !found {
			ts.Fatalf("the message lacks %q", part)
		}
	}
}
