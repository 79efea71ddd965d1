// Package differential_test runs generated sequences of commands under Helm 3,
// Helm 4 and refit. With refit's own verbs it compares the objects that each
// leaves. With Helm's verbs it goes on through failures, and also compares exit
// codes, histories, standard output and error texts with Helm 4's.
//
// REFIT_SEQUENCES says how many sequences to run, and REFIT_SEED is the first
// one's seed. A seed gives the same sequence every time. REFIT_HELM_OUTCOMES
// names a folder that keeps Helm's outcomes, so that the next run plays only refit.
package differential_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/sandbox"
)

const sample = 8

func TestMain(m *testing.M) {
	// Much of a sequence is waiting for hooks. The command line still overrides this.
	_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
	os.Exit(m.Run())
}

// lab is what all sequences share.
type lab struct {
	kubeconfig string
	cache      string // of discovery
	typed      kubernetes.Interface
	dynamic    dynamic.Interface
	programs   map[tool]string
}

func startLab(t *testing.T) *lab {
	t.Helper()
	binDir, err := sandbox.BinDir()
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{cache: t.TempDir(), programs: map[tool]string{
		helm3: filepath.Join(binDir, "helm3"), helm4: filepath.Join(binDir, "helm4"), refit: filepath.Join(t.TempDir(), "refit"),
	}}
	l.programs[standIn] = filepath.Join(t.TempDir(), "helm")
	if err := os.Symlink(l.programs[refit], l.programs[standIn]); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("go", "build", "-o", l.programs[refit], "../../cmd/refit").CombinedOutput(); err != nil {
		t.Fatalf("building refit: %v\n%s", err, out)
	}
	sb, err := sandbox.Start(t.Context(), sandbox.Options{BinDir: binDir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sb.Stop() })
	l.kubeconfig, l.typed, l.dynamic = sb.Kubeconfig, kubernetes.NewForConfigOrDie(sb.Config), dynamic.NewForConfigOrDie(sb.Config)
	l.playHooks(t)
	return l
}

func setting(t *testing.T, name string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

func TestSequences(t *testing.T) {
	first, count := setting(t, "REFIT_SEED", 1), setting(t, "REFIT_SEQUENCES", sample)
	l := startLab(t)
	var own, verbs tally
	t.Cleanup(func() {
		t.Logf("refit's verbs: %s\nHelm's verbs: %s", &own, &verbs)
		// Or a generator whose charts no Helm takes would pass.
		for _, sum := range []*tally{&own, &verbs} {
			if sum.begun >= sample && sum.counts[compared] < 2*sum.begun {
				t.Errorf("only %d commands of %d sequences were compared", sum.counts[compared], sum.begun)
			}
		}
	})
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			s := generate(seed)
			newest := l.reference(t, helm4, s)
			t.Run("apply", func(t *testing.T) { l.play(t, s.opening(), newest, &own) })
			t.Run("as-helm", func(t *testing.T) { l.playVerbs(t, s, newest, &verbs) })
		})
	}
}
