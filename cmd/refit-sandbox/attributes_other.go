//go:build !linux

package main

import "syscall"

func commandAttributes() *syscall.SysProcAttr { return nil }
