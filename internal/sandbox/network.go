package sandbox

import (
	"errors"
	"net"
	"slices"
)

// ErrNoIsolation says that no network namespace of its own could be had.
var ErrNoIsolation = errors.New("programs listen on every address, so they run only in a network namespace that has nothing but loopback")

// Isolated reports whether no interface but loopback is up.
func Isolated() bool {
	interfaces, err := net.Interfaces()
	return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool {
		return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0
	})
}
