//go:build !linux

package flux

import "syscall"

var withParent *syscall.SysProcAttr
