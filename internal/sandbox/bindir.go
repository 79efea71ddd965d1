package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
)

// BinDir returns the absolute path of the folder that holds the control plane's
// programs: $REFIT_SANDBOX_BIN if it is set, else the .tools/bin beside the
// executable's folder, else the nearest one at or above the working directory.
func BinDir() (string, error) {
	if dir := os.Getenv("REFIT_SANDBOX_BIN"); dir != "" {
		dir, err := checkBinDir(dir)
		if err != nil {
			return "", fmt.Errorf("REFIT_SANDBOX_BIN: %w", err)
		}
		return dir, nil
	}
	for _, root := range checkoutCandidates() {
		dir := filepath.Join(root, ".tools", "bin")
		if _, err := os.Stat(dir); err == nil {
			return checkBinDir(dir)
		}
	}
	return "", errors.New("found no .tools/bin folder: run `make tools` in refit's checkout, or set REFIT_SANDBOX_BIN")
}

func resolveBinDir(dir string) (string, error) {
	if dir == "" {
		return BinDir()
	}
	return checkBinDir(dir)
}

// checkoutCandidates leaves out a starting point that cannot be told, as the other may do.
func checkoutCandidates() []string {
	var roots []string
	if exe, err := os.Executable(); err == nil {
		roots = append(roots, filepath.Dir(filepath.Dir(exe)))
	}
	dir, err := os.Getwd()
	if err != nil {
		return roots
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		roots = append(roots, dir)
	}
	return append(roots, dir)
}

func checkBinDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, program := range []string{etcd, apiServer, controllerManager} {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err != nil {
			return "", fmt.Errorf("%s holds no executable %s: run `make tools`", dir, program)
		}
	}
	return dir, nil
}

func resolvePrograms(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	if !Isolated() {
		return "", ErrNoIsolation
	}
	if _, err := os.ReadDir(dir); err != nil {
		return "", fmt.Errorf("the programs' folder: %w", err)
	}
	return filepath.Abs(dir)
}
