//go:build !linux

package sandbox

import (
	"fmt"
	"os/exec"
)

// Isolate fails, since only Linux has network namespaces.
func Isolate() (*exec.Cmd, error) { return nil, fmt.Errorf("%w: that takes Linux", ErrNoIsolation) }
