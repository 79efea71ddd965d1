// Command peak runs a program and writes what it cost to a file, as
// nanoseconds elapsed, nanoseconds of CPU and bytes of memory.
//
// Linux starts a child's peak memory at its parent's size, so the parent has to
// be a program as small as this one.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	started := time.Now()
	err := cmd.Run()
	if state := cmd.ProcessState; state != nil {
		cost := fmt.Sprintln(time.Since(started).Nanoseconds(), (state.UserTime() + state.SystemTime()).Nanoseconds(), state.SysUsage().(*syscall.Rusage).Maxrss<<10)
		err = os.WriteFile(os.Args[1], []byte(cost), 0o600)
		if err == nil {
			os.Exit(state.ExitCode())
		}
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
