package export_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shell runs programs in a folder that is also their home.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) shell {
	dir := t.TempDir()
	return shell{t, dir, environment(dir)}
}

// try returns standard output and standard error together.
func (s shell) try(program string, args ...string) (string, error) {
	if hasTool(program) {
		program = filepath.Join(binDir, program)
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(s.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, &output, &output
	err := cmd.Run()
	return output.String(), err
}

func (s shell) run(program string, args ...string) string {
	s.Helper()
	output, err := s.try(program, args...)
	if err != nil {
		s.Fatalf("%s %s: %v\n%.4000s", program, strings.Join(args, " "), err, output)
	}
	return output
}

func (s shell) contains(output, want string) {
	s.Helper()
	if !strings.Contains(output, want) {
		s.Errorf("%q is missing from:\n%.4000s", want, output)
	}
}

func (s shell) read(name string) string {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.Fatal(err)
	}
	return string(data)
}

func (s shell) write(name, text string) {
	s.Helper()
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}
