package sandbox

import "syscall"

// processAttributes keeps a terminal's Ctrl-C from the control plane, which an
// interrupted command still needs, and has the kernel kill it if we are killed.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
