package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the reports in testdata/reports")

// upgrades has the corpus's releases that Kubernetes still takes, in the order in which they are upgraded.
// A project with one upgrade has its report in its own scenario, under testdata/alone.
var upgrades = map[string][]string{
	"cert-manager": {"v1.5.5", "v1.7.3", "v1.12.3", "v1.14.7", "v1.15.5", "v1.17.4", "v1.19.6", "v1.21.1"},
	"gateway-api":  {"v0.6.2-standard", "v1.0.0-standard", "v1.1.0-standard", "v1.2.0-standard"},
}

// TestCorpusReports plans each upgrade, and the leap from a project's first release to its last.
func TestCorpusReports(t *testing.T) {
	if os.Getenv("REFIT_CORPUS") == "" {
		t.Skip("REFIT_CORPUS is not set")
	}
	all := map[string]string{}
	for project, versions := range upgrades {
		plan := func(from, to string) string {
			return fmt.Sprintf("refit plan %[1]s $CORPUS/%[1]s/%[3]s\nreport %[1]s_%[2]s_%[3]s.txt\n", project, from, to)
		}
		last := len(versions) - 1
		for i, version := range versions[:last] {
			all[project] += fmt.Sprintf("refit apply %[1]s $CORPUS/%[1]s/%[2]s --no-hooks --wait=false\n", project, version) + plan(version, versions[i+1])
			if i == 0 && last > 1 {
				all[project] += plan(version, versions[last])
			}
		}
	}
	runScripts(t, scripts(t, all), startCluster(t))
}

// falseAlarm matches the warnings that no upgrade of the corpus deserves.
var falseAlarm = regexp.MustCompile(`(?m)^\S (values-dropped|unknown-value|render-differs|role-missing)\b`)

// report FILE wants the last output to fit a screen and, on the Kubernetes that it was recorded with, to be that file of testdata/reports.
func compareReport(ts *testscript.TestScript, _ bool, args []string) {
	got, file := ts.ReadFile("stdout"), filepath.Join("testdata", "reports", args[0])
	if n := strings.Count(got, "\n"); n > 50 {
		ts.Fatalf("the report has %d lines", n)
	}
	for line := range strings.SplitSeq(got, "\n") {
		if utf8.RuneCountInString(line) > 120 {
			ts.Fatalf("this line has more than 120 columns:\n%s", line)
		}
	}
	if alarm := falseAlarm.FindString(got); alarm != "" {
		ts.Fatalf("a false alarm: %s", alarm)
	}
	server, err := serverVersion()
	if ts.Check(err); server.Minor() != 34 { // the server's defaults and warnings are part of a report
		return
	}
	if *update {
		ts.Check(os.WriteFile(file, []byte(got), 0o644))
	}
	want, err := os.ReadFile(file)
	if ts.Check(err); string(want) != got {
		ts.Fatalf("if this is right, run the test with -update:\n%s", diff.Diff(file, want, "got", []byte(got)))
	}
}
