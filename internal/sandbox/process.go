package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
)

// spawn starts a program that is killed when the sandbox ends, and that ends
// the sandbox if it exits first. envtest is not used for this: it has no way to
// tie a child's life to its parent's, nor to abandon a start.
func (s *Sandbox) spawn(program string, args ...string) error {
	output := &programLog{name: program, log: s.log}
	cmd := exec.CommandContext(s.life, filepath.Join(s.binDir, program), args...)
	// Nothing is inherited: KUBECONFIG, ETCD_* and proxy settings would all
	// change what these programs do. GOGC trades memory for processor time.
	cmd.Env = []string{"HOME=" + s.Dir, "TMPDIR=" + s.Dir, "GOGC=200"}
	return s.start(cmd, output, func() { // a clean exit is as fatal
		s.end(fmt.Errorf("%s ended (%s); its last lines:\n%s", program, cmd.ProcessState, output.tail()))
	})
}

// start runs a program in the sandbox's folder, and calls ended once it has exited.
func (s *Sandbox) start(cmd *exec.Cmd, output io.Writer, ended func()) error {
	cmd.Dir = s.Dir
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = processAttributes()
	started := make(chan error)
	s.running.Go(func() {
		// Linux sends the parent-death signal when the starting thread ends, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState tells the same.
			ended()
		}
	})
	return <-started
}

const tailLines = 10

// programLog passes whole lines on under the program's name, and keeps the last few.
type programLog struct {
	name    string
	log     io.Writer
	partial []byte
	last    [][]byte
}

func (p *programLog) Write(data []byte) (int, error) {
	p.partial = append(p.partial, data...)
	for {
		line, rest, found := bytes.Cut(p.partial, []byte("\n"))
		if !found {
			return len(data), nil
		}
		// A broken log must not break the program's pipe.
		fmt.Fprintf(p.log, "%s: %s\n", p.name, line)
		p.last = append(p.last[max(0, len(p.last)+1-tailLines):], line)
		p.partial = rest
	}
}

func (p *programLog) tail() []byte {
	return bytes.TrimSpace(bytes.Join(append(p.last, p.partial), []byte("\n")))
}

// lockedWriter lets the programs and the stand-in share a writer that is not safe for that.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(data)
}
