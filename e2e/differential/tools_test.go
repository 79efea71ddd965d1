package differential_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type tool string

const (
	helm3 tool = "helm3"
	helm4 tool = "helm4"
	refit tool = "refit"
	// standIn is refit under the name helm.
	standIn tool = "verbs"
)

// outcome is what one tool made of one step.
type outcome struct {
	Tool           tool
	Failed         bool
	Code           int
	Stdout, Stderr string
	Before, After  snapshot
}

// player runs a sequence with one tool, in a namespace of its own.
type player struct {
	*lab
	tool      tool
	namespace string
	dir       string
	outcomes  []outcome
}

func (l *lab) newPlayer(t *testing.T, name tool, seed uint64) *player {
	t.Helper()
	p := &player{lab: l, tool: name, namespace: fmt.Sprintf("seed-%d-%s", seed, name), dir: t.TempDir()}
	if err := p.prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *player) prepare(ctx context.Context) error {
	core, opts := p.typed.CoreV1(), metav1.CreateOptions{}
	if _, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.namespace}}, opts); err != nil {
		return err
	}
	// A hook's pod would be refused if it came before the controller that makes this.
	_, err := core.ServiceAccounts(p.namespace).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, opts)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	_, err = core.ConfigMaps(p.namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: journal}, Data: map[string]string{"turns": ""}}, opts)
	return err
}

func (p *player) arguments(s step) []string {
	args := []string{string(s.verb), "op", "--namespace", p.namespace, "--timeout=60s"}
	switch {
	case s.deploys():
		args = append(args, chartDir(s.chart))
		if p.tool == refit {
			args[0] = "apply"
		}
		if p.tool != refit {
			args = append(args, "--disable-openapi-validation") // which takes longer than all the rest
		}
	case s.verb == rollback && s.back != previous:
		args = append(args, fmt.Sprint(p.outcomes[s.back].After.Revision))
	}
	if p.tool == refit {
		args = append(args, "--wait=false")
	}
	if p.tool != helm3 && s.verb != uninstall {
		args = append(args, "--force-conflicts") // or an edit by hand would be the end of it
	}
	if p.tool == helm4 || p.tool == standIn {
		args = append(args, s.helmFlags...)
	}
	return append(args, s.flags...)
}

// take plays the next step.
func (p *player) take(t *testing.T, s step) outcome {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	o, ctx := outcome{Tool: p.tool}, t.Context()
	for _, e := range s.edits {
		must(p.edit(ctx, p.namespace, e))
	}
	var err error
	if len(s.edits) > 0 {
		o.Before, err = p.snapshot(ctx, p.namespace)
		must(err)
	} else if len(p.outcomes) > 0 {
		o.Before = p.outcomes[len(p.outcomes)-1].After
	}
	must(writeChart(p.dir, s.chart))
	cmd := exec.CommandContext(ctx, p.programs[p.tool], p.arguments(s)...)
	cmd.Dir = p.dir
	// A command is too short to gain from a second thread, or to need its garbage collected.
	cmd.Env = []string{"HOME=" + p.dir, "KUBECONFIG=" + p.kubeconfig, "KUBECACHEDIR=" + p.cache, "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=512MiB"}
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err = cmd.Run()
	if exit := (*exec.ExitError)(nil); !errors.As(err, &exit) {
		must(err)
	}
	o.Failed, o.Code = err != nil, cmd.ProcessState.ExitCode()
	o.Stdout, o.Stderr = strings.ReplaceAll(stdout.String(), p.namespace, "NAMESPACE"), strings.TrimSpace(stderr.String())
	o.After, err = p.snapshot(ctx, p.namespace)
	must(err)
	p.outcomes = append(p.outcomes, o)
	return o
}

func chartDir(c chart) string { return fmt.Sprint("./chart-", c.Version) }

func writeChart(dir string, c chart) error {
	for name, text := range c.files() {
		file := filepath.Join(dir, chartDir(c), name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
