//go:build linux

package confine

import (
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Run runs a command under the kernel's Landlock, or fails if there is none. Landlock's own library would confine all of refit.
func Run(cmd *exec.Cmd, rules Rules) error {
	done := make(chan error)
	go func() {
		// A thread's children inherit its confinement. This one is never unlocked, so it ends with the goroutine.
		runtime.LockOSThread()
		if err := restrictThread(rules); err != nil {
			done <- fmt.Errorf("confining %s needs the kernel's Landlock: %w", filepath.Base(cmd.Path), err)
			return
		}
		done <- cmd.Run()
	}()
	return <-done
}

const (
	readFile = unix.LANDLOCK_ACCESS_FS_READ_FILE
	read     = readFile | unix.LANDLOCK_ACCESS_FS_READ_DIR
	execute  = readFile | unix.LANDLOCK_ACCESS_FS_EXECUTE
	// everything is all that the first version of Landlock can refuse.
	everything = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
)

func restrictThread(rules Rules) error {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return errno
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: everything}
	if version >= 3 {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version >= 4 {
		handled.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for name, access := range rules.access(handled.Handled_access_fs) {
		if err := allow(ruleset, name, access); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// access adds what a Go program that is linked dynamically needs in order to start.
func (r Rules) access(all uint64) map[string]uint64 {
	access := map[string]uint64{os.DevNull: readFile | unix.LANDLOCK_ACCESS_FS_WRITE_FILE}
	for _, pattern := range []string{"/etc/ld.so.cache", "/lib*/libc.so*", "/lib*/*/libc.so*", "/lib*/libresolv.so*", "/lib*/*/libresolv.so*", "/lib*/*/libpthread.so*", "/lib*/*/libdl.so*"} {
		names, _ := filepath.Glob(pattern) // the pattern is valid
		for _, name := range names {
			access[name] = readFile
		}
	}
	for _, program := range r.Run {
		access[program] = execute
		if loader := loaderOf(program); loader != "" {
			access[loader] = execute
		}
	}
	for _, dir := range r.Read {
		access[dir] = read
	}
	for _, dir := range r.Write {
		access[dir] = all &^ unix.LANDLOCK_ACCESS_FS_EXECUTE
	}
	return access
}

func allow(ruleset uintptr, name string, access uint64) error {
	fd, err := unix.Open(name, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// loaderOf returns the dynamic loader that an executable names, or "".
func loaderOf(program string) string {
	file, err := elf.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open()) // the kernel refuses one that is damaged
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}
