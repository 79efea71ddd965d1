package cli

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/sandbox"
)

var (
	flagLine  = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[\w-]+)(?: (\w+)(\[=\S+\])?)?  `)
	aliasLine = regexp.MustCompile(`Aliases:\n  (.*)`)
)

// sample is a value that Helm takes for a flag.
func sample(flag, kind string) string {
	for _, key := range []string{flag, kind} {
		if value, ok := map[string]string{
			"--dry-run": "server", "--wait": "legacy", "duration": "1m", "int": "1", "float32": "1.5", "stringToString": "a=b",
		}[key]; ok {
			return value
		}
	}
	return "word"
}

// spellings are the ways to write a flag of which Helm's help has this match of flagLine.
func spellings(match []string) (all [][]string) {
	short, long, kind, optional := match[1], match[2], match[3], match[4] != ""
	for _, name := range slices.DeleteFunc([]string{short, long}, func(name string) bool { return name == "" }) {
		switch {
		case kind == "":
			all = append(all, []string{name}, []string{name + "=false"})
		case optional:
			all = append(all, []string{name}, []string{name + "=" + sample(long, kind)})
		default:
			all = append(all, []string{name, sample(long, kind)})
		}
	}
	return all
}

func TestEveryFlagOfHelmIsTaken(t *testing.T) {
	bin, err := sandbox.BinDir()
	if err != nil {
		t.Fatal(err)
	}
	for _, helm := range []string{"helm3", "helm4"} {
		for _, verb := range []string{"install", "upgrade", "rollback", "uninstall"} {
			cmd := exec.CommandContext(t.Context(), filepath.Join(bin, helm), verb, "--help")
			cmd.Env = []string{"HOME=" + t.TempDir()}
			out, err := cmd.Output()
			_, help, _ := strings.Cut(string(out), "\nUsage:")
			flags := flagLine.FindAllStringSubmatch(help, -1)
			if lines := regexp.MustCompile(`(?m)^ {2,6}-`).FindAllString(help, -1); err != nil || len(flags) < 20 || len(flags) != len(lines) {
				t.Fatalf("%s %s --help: %v, and %d of %d flags were understood", helm, verb, err, len(flags), len(lines))
			}
			for _, match := range flags {
				for _, flag := range spellings(match) {
					checkTaken(t, verb, slices.Concat([]string{verb}, flag, []string{"op"}))
					if strings.Index(help, match[0]) > strings.Index(help, "Global Flags:") {
						checkTaken(t, verb, slices.Concat(flag, []string{verb, "op"}))
					}
				}
			}
			if match := aliasLine.FindStringSubmatch(help); match != nil {
				for alias := range strings.SplitSeq(match[1], ", ") {
					checkTaken(t, verb, []string{alias, "op"})
				}
			}
		}
	}
}

// checkTaken wants a line to reach refit's command, with op as its one argument.
func checkTaken(t *testing.T, verb string, line []string) {
	t.Helper()
	cmd, rest, err := newRoot().Find(line)
	if err == nil {
		cmd.InitDefaultHelpFlag()
		err = cmd.ParseFlags(rest)
	}
	if args := cmd.Flags().Args(); err != nil || cmd.Name() != verb || !slices.Equal(args, []string{"op"}) {
		t.Errorf("%q: reached %s with %q: %v", line, cmd.Name(), args, err)
	}
}

func TestLibraryLacksHelmsCommands(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "github.com/refit-k8s/refit").Output()
	if linked := strings.Fields(string(out)); err != nil || !slices.Contains(linked, "helm.sh/helm/v4/pkg/engine") || slices.Contains(linked, "helm.sh/helm/v4/pkg/cmd") {
		t.Errorf("%v: the library links\n%s", err, out)
	}
}
