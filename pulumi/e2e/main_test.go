// Package e2e_test drives the real Pulumi CLI against the sandbox. It needs what
// `make test-pulumi` puts into the root's bin/.
package e2e_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// patience only keeps a broken test from hanging; nothing is asserted about speed.
const patience = 5 * time.Minute

var (
	pulumiDir, toolsDir string
	shared              *sandbox.Sandbox
)

func TestMain(m *testing.M) {
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if pulumiDir, err = filepath.Abs("../../bin"); err != nil {
		return 0, err
	}
	for _, program := range []string{"pulumi", "pulumi-language-yaml", "pulumi-resource-refit"} {
		if _, err := os.Stat(filepath.Join(pulumiDir, program)); err != nil {
			return 0, fmt.Errorf("%w; run `make test-pulumi`", err)
		}
	}
	if toolsDir, err = sandbox.BinDir(); err != nil {
		return 0, err
	}
	if shared, err = sandbox.Start(context.Background(), sandbox.Options{BinDir: toolsDir}); err != nil {
		return 0, err
	}
	code = m.Run()
	return code, shared.Stop()
}
