package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/refit-k8s/refit/internal/sandbox"
)

func runCommand(opts sandbox.Options, folder string, args []string) (err error) {
	if opts.Programs != "" {
		if again, err := sandbox.Isolate(); err != nil {
			return err
		} else if again != nil {
			return runIsolated(again)
		}
	}
	opts.BinDir, err = putFirstOnPath(opts.BinDir)
	if err != nil {
		return err
	}
	// A mistyped command is not worth a control plane.
	if _, err := exec.LookPath(args[0]); err != nil {
		return cannotRun(err)
	}
	return withSandbox(opts, func(s *sandbox.Sandbox, signals <-chan os.Signal) error {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Stdin = os.Stdin
		cmd.Stdout = os.Stdout
		cmd.Stderr = os.Stderr
		cmd.Env = environment(s)
		if err := moveInto(cmd, s, folder); err != nil {
			return err
		}
		cmd.SysProcAttr = commandAttributes()
		err := supervise(cmd, signals)
		if broken := s.Err(); broken != nil {
			fmt.Fprintln(os.Stderr, "refit-sandbox:", broken)
		}
		return err
	})
}

// moveInto has cmd run in a workspace with a copy of folder, unless that is empty.
func moveInto(cmd *exec.Cmd, s *sandbox.Sandbox, folder string) error {
	if folder == "" {
		return nil
	}
	space, err := s.NewWorkspace(folder)
	if err != nil {
		return err
	}
	cmd.Dir = space.Dir
	cmd.Env = append(cmd.Env, space.Env...)
	cmd.Path, err = filepath.Abs(cmd.Path)
	return err
}

// runIsolated leaves the work to a copy of this process in a network namespace of its own.
func runIsolated(again *exec.Cmd) error {
	err := supervise(again, catchSignals())
	if exit := (exitError{}); again.Process == nil && errors.As(err, &exit) {
		return fmt.Errorf("%w: %w", sandbox.ErrNoIsolation, exit.cause)
	}
	return err
}

// putFirstOnPath changes our own PATH, because that is where exec looks for the command.
func putFirstOnPath(binDir string) (string, error) {
	var err error
	if binDir == "" {
		binDir, err = sandbox.BinDir()
	} else {
		binDir, err = filepath.Abs(binDir)
	}
	if err != nil {
		return "", err
	}
	path := append([]string{binDir}, filepath.SplitList(os.Getenv("PATH"))...)
	return binDir, os.Setenv("PATH", strings.Join(path, string(os.PathListSeparator)))
}

// environment drops Helm's variables that outrank a kubeconfig and could lead to a real cluster.
func environment(s *sandbox.Sandbox) []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_KUBE") || strings.HasPrefix(variable, "HELM_NAMESPACE=")
	})
	// Clients cache discovery by port, so each sandbox would leave a folder in ~/.kube/cache.
	return append(env, "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "cache"))
}

// supervise runs cmd to its end and passes signals on to it.
func supervise(cmd *exec.Cmd, signals <-chan os.Signal) error {
	// Linux sends the parent-death signal when the starting thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return cannotRun(err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return outcome(err)
		case sig := <-signals:
			if !sentByTerminal(sig) {
				_ = cmd.Process.Signal(sig) // It fails only if the command has just ended.
			}
		}
	}
}

// sentByTerminal reports whether the command has had the signal already: a
// terminal signals its whole foreground group, and to many programs a second
// Ctrl-C means "skip the clean-up".
func sentByTerminal(sig os.Signal) bool {
	return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && inForeground()
}

func outcome(err error) error {
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return killedBy(status.Signal())
	}
	return exitError{code: exit.ExitCode()}
}

func cannotRun(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return exitError{code: exitNotFound, cause: err}
	}
	return exitError{code: exitCannotRun, cause: err}
}
