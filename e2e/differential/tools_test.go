package differential_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type tool string

const (
	helm3 tool = "helm3"
	helm4 tool = "helm4"
	refit tool = "refit"
)

// player runs a sequence with one tool, in a namespace of its own.
type player struct {
	*lab
	tool      tool
	namespace string
	dir       string
	// revisions holds the newest revision after each step.
	revisions []int

	// What the last command did.
	failure       error
	output        string
	before, after snapshot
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

// clear empties the namespace. Deleting it would have a controller ask after every kind.
func (p *player) clear(ctx context.Context) error {
	var errs []error
	for _, resource := range kinds {
		errs = append(errs, p.dynamic.Resource(resource).Namespace(p.namespace).DeleteCollection(ctx,
			metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}, metav1.ListOptions{}))
	}
	return errors.Join(errs...)
}

func (p *player) arguments(s step) []string {
	args := []string{string(s.verb), "op"}
	switch s.verb {
	case install, upgrade:
		args = append(args, chartDir(s.chart))
		if p.tool != refit {
			args = append(args, "--disable-openapi-validation") // which takes longer than all the rest
		}
	case rollback:
		args = append(args, fmt.Sprint(p.revisions[s.back]))
	}
	switch {
	case p.tool == refit:
		args = append(args, "--wait=false")
	case p.tool == helm4 && s.verb != uninstall:
		args = append(args, "--force-conflicts") // or any edit by hand would be the end of it
	}
	return append(append(args, s.flags...), "--namespace", p.namespace, "--timeout=60s")
}

// take plays a step. An error is the test's own, and never the tool's.
func (p *player) take(ctx context.Context, s step) (err error) {
	p.before = p.after
	for _, e := range s.edits {
		if err := p.edit(ctx, p.namespace, e); err != nil {
			return err
		}
	}
	if len(s.edits) > 0 {
		if p.before, err = p.snapshot(ctx, p.namespace); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, p.programs[p.tool], p.arguments(s)...)
	cmd.Dir = p.dir
	// A command is too short to need its garbage collected.
	cmd.Env = []string{"HOME=" + filepath.Join(p.dir, string(p.tool)), "KUBECONFIG=" + p.kubeconfig, "KUBECACHEDIR=" + p.cache, "GOGC=off", "GOMEMLIMIT=512MiB"}
	out, err := cmd.CombinedOutput()
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		return err
	}
	p.failure, p.output = err, strings.TrimSpace(string(out))
	p.after, err = p.snapshot(ctx, p.namespace)
	p.revisions = append(p.revisions, p.after.revision)
	return err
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
