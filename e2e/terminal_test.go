package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// tmux talks to the scenario's own server.
func tmux(ts *testscript.TestScript, args ...string) *exec.Cmd {
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", ts.Getenv("TERMINAL")}, args...)...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), []string{"SHELL=/bin/sh", "LANG=C.UTF-8", "PS1=$ "}
	for _, name := range []string{"PATH", "HOME", "KUBECONFIG", "XDG_STATE_HOME"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	return cmd
}

// type LINE enters a line into a terminal of 80 columns, in which a shell runs.
func typeLine(ts *testscript.TestScript, _ bool, args []string) {
	if ts.Getenv("TERMINAL") == "" {
		dir, err := os.MkdirTemp("", "tmux") // the work folder's path is too long for a socket
		ts.Check(err)
		ts.Setenv("TERMINAL", filepath.Join(dir, "socket"))
		ts.Check(tmux(ts, "new-session", "-d", "-x", "80", "-y", "60", "sh").Run())
		stop := tmux(ts, "kill-server")
		ts.Defer(func() { _, _ = stop.Run(), os.RemoveAll(dir) })
	}
	ts.Check(tmux(ts, "send-keys", args[0], "Enter").Run())
}

// screen PATTERN waits until the terminal shows a match, and prints all that it shows. Rows
// that the terminal had to wrap are joined, so that they show as lines of more than 80 columns.
func awaitScreen(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		out, err := tmux(ts, "capture-pane", "-p", "-J", "-S", "-").Output()
		ts.Check(err)
		text := strings.TrimRight(regexp.MustCompile(` +\n`).ReplaceAllString(string(out), "\n"), "\n") + "\n"
		if pattern.MatchString(text) {
			_, err = ts.Stdout().Write([]byte(text))
			ts.Check(err)
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("the terminal shows no %q:\n%s", args[0], text)
		}
	}
}
