package main

import "syscall"

// commandAttributes has the kernel kill the command if we are killed.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
