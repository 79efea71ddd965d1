//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience only keeps a broken test from hanging; nothing is asserted about speed.
const patience = 2 * time.Minute

// A program is one run of refit-sandbox, with a temporary folder of its own.
type program struct {
	*exec.Cmd
	t      *testing.T
	tmp    string
	stdout *bufio.Reader
	stderr strings.Builder
}

func newProgram(t *testing.T, args ...string) *program {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	// The name tries the quoting of the printed path.
	p := &program{Cmd: exec.CommandContext(ctx, os.Args[0], args...), t: t, tmp: filepath.Join(t.TempDir(), "it's here")}
	p.check(os.Mkdir(p.tmp, 0o700))
	p.Env = append(os.Environ(), "BE_REFIT_SANDBOX=1", "TMPDIR="+p.tmp)
	p.Stderr = &p.stderr
	// Away from any terminal that the tests run in.
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return p
}

func (p *program) start() {
	stdout, err := p.StdoutPipe()
	p.check(err)
	p.stdout = bufio.NewReader(stdout)
	p.check(p.Start())
}

func (p *program) line() string {
	p.t.Helper()
	line, err := p.stdout.ReadString('\n')
	if err != nil {
		p.t.Fatalf("ended without a line (%v):\n%s", p.Wait(), &p.stderr)
	}
	return line
}

func (p *program) signal(sig os.Signal) { p.check(p.Process.Signal(sig)) }

// finish checks the exit code and that nothing is left, and returns the rest of stdout.
func (p *program) finish(code int) string {
	p.t.Helper()
	out, err := io.ReadAll(p.stdout)
	p.check(err)
	if err := p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Errorf("ended with %v, want exit code %d:\n%s", err, code, &p.stderr)
	}
	if files, _ := os.ReadDir(p.tmp); len(files) > 0 {
		p.t.Errorf("files are left: %v", files)
	}
	if processes := p.processes(); len(processes) > 0 {
		p.t.Errorf("processes are left: %v", processes)
	}
	return string(out)
}

// processes finds those that work under the temporary folder. It finds none outside Linux.
func (p *program) processes() []string {
	var found []string
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); strings.HasPrefix(cwd, p.tmp) {
			found = append(found, filepath.Dir(link))
		}
	}
	return found
}

func (p *program) until(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (p *program) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
