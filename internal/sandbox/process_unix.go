//go:build unix && !linux

package sandbox

import "syscall"

// processAttributes keeps a terminal's Ctrl-C from the control plane, which an
// interrupted command still needs.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
