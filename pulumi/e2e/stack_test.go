package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A stack is one test's Pulumi project, with a home and a backend of its own.
type stack struct {
	t *testing.T
	// name is the project's, and stands for NAME in programs and commands.
	name      string
	dir, home string
	// kubeconfig is what KUBECONFIG names.
	kubeconfig string
}

func newStack(t *testing.T, name string) *stack {
	t.Helper()
	s := &stack{t: t, name: name, dir: t.TempDir(), home: t.TempDir(), kubeconfig: shared.Kubeconfig}
	s.must(os.CopyFS(filepath.Join(s.dir, "widgets"), os.DirFS("testdata/widgets")))
	s.edit("widgets/values.yaml", "group: example.com", "group: NAME.example.com")
	s.program("")
	s.run("pulumi stack init test")
	return s
}

func (s *stack) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stack) expand(text string) string { return strings.ReplaceAll(text, "NAME", s.name) }

func (s *stack) read(file string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, file))
	s.must(err)
	return string(data)
}

func (s *stack) write(file, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, file)
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(text), 0o600))
}

func (s *stack) edit(file, old, next string) {
	s.t.Helper()
	text := s.read(file)
	s.has(text, old)
	s.write(file, strings.ReplaceAll(text, s.expand(old), s.expand(next)))
}

func (s *stack) program(body string) {
	s.t.Helper()
	s.write("Pulumi.yaml", s.expand("name: NAME\nruntime: yaml\n"+body))
}

// change edits the program.
func (s *stack) change(old, next string) {
	s.t.Helper()
	s.edit("Pulumi.yaml", old, next)
}

// command splits a line at spaces, and passes on nothing of the user's environment.
func (s *stack) command(line string) *exec.Cmd {
	args := strings.Fields(s.expand(line))
	dir := toolsDir
	if args[0] == "pulumi" {
		dir, args = pulumiDir, append(args, "--non-interactive", "--color=never")
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, filepath.Join(dir, args[0]), args[1:]...)
	cmd.Dir = s.dir
	cmd.Env = []string{
		"PATH=" + pulumiDir, "HOME=" + s.home, "TMPDIR=" + os.TempDir(), "USER=test", "KUBECONFIG=" + s.kubeconfig,
		"PULUMI_HOME=" + filepath.Join(s.home, "pulumi"), "PULUMI_BACKEND_URL=file://" + s.home, "PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true", "PULUMI_DISABLE_REGISTRY_RESOLVE=true",
	}
	return cmd
}

// run returns all that a command prints, which must succeed and print each of want.
func (s *stack) run(line string, want ...string) string {
	s.t.Helper()
	out, err := s.command(line).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	s.t.Logf("%s\n%.4000s", line, out)
	s.has(string(out), want...)
	return string(out)
}

// fails is run for a command that must fail.
func (s *stack) fails(line string, want ...string) string {
	s.t.Helper()
	out, err := s.command(line).CombinedOutput()
	if err == nil {
		s.t.Fatalf("%s succeeded:\n%s", line, out)
	}
	s.t.Logf("%s\n%.4000s", line, out)
	s.has(string(out), want...)
	return string(out)
}

func (s *stack) has(text string, want ...string) {
	s.t.Helper()
	for _, part := range want {
		if !strings.Contains(text, s.expand(part)) {
			s.t.Fatalf("%q is missing from:\n%s", s.expand(part), text)
		}
	}
}

func (s *stack) lacks(text string, unwanted ...string) {
	s.t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, s.expand(part)) {
			s.t.Fatalf("%q is in:\n%s", s.expand(part), text)
		}
	}
}

// prints checks the whole of a command's output, as words.
func (s *stack) prints(line, want string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.run(line)), " "); got != s.expand(want) {
		s.t.Fatalf("%s printed %q, want %q", line, got, s.expand(want))
	}
}

// up previews and updates.
func (s *stack) up(want ...string) string {
	s.t.Helper()
	return s.run("pulumi up --yes", want...)
}

// settled checks that another `up` shows no change.
func (s *stack) settled() {
	s.t.Helper()
	s.run("pulumi up --yes --skip-preview --expect-no-changes")
}

type outputs struct {
	Name, Namespace, Status, ChartVersion, AppVersion string
	Revision                                          int
	CRDs, Drift                                       []string
}

// releases returns the outputs of the stack's releases, none of which may be secret.
func (s *stack) releases() []outputs {
	s.t.Helper()
	data, err := s.command("pulumi stack export").Output()
	s.must(err)
	var export struct {
		Deployment struct {
			Resources []struct {
				Type    string
				Outputs json.RawMessage
			}
		}
	}
	s.must(json.Unmarshal(data, &export))
	var all []outputs
	for _, r := range export.Deployment.Resources {
		if strings.HasPrefix(r.Type, "refit:") {
			var out outputs
			s.must(json.Unmarshal(r.Outputs, &out))
			all = append(all, out)
		}
	}
	return all
}

func (s *stack) release() outputs {
	s.t.Helper()
	all := s.releases()
	if len(all) != 1 {
		s.t.Fatalf("the stack has %d releases, want 1: %+v", len(all), all)
	}
	return all[0]
}
