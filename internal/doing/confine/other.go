//go:build !linux

package confine

import (
	"errors"
	"os/exec"
)

// Run refuses, since only Linux has the means.
func Run(*exec.Cmd, Rules) error {
	return errors.New("a program can be confined only on Linux")
}
