package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// operator is a release of the corpus.
type operator struct {
	name, version string
	// crdFolder is where its real chart keeps CRDs.
	crdFolder          string
	install, unchanged target
}

var operators = []operator{
	{"cert-manager", "v1.21.1", "templates", target{ratio: 1}, target{ratio: 0.25}},
	{"kube-prometheus-stack", "v88.5.3", "charts/crds/crds", target{1, 200 << 20}, target{ratio: 0.5}},
}

func (b *bench) installs() error {
	for _, op := range operators {
		if err := errors.Join(b.makeChart(op), b.shell("kubectl create namespace "+op.name)); err != nil {
			return err
		}
		if err := b.install(op); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) install(op operator) error {
	args := fmt.Sprintf(" upgrade --install %[1]s ./%[1]s -n %[1]s --no-hooks", op.name)
	refit, helm := "refit"+args+" --wait=false", "helm4"+args
	wipe := func() error {
		return b.shell(fmt.Sprintf("helm4 uninstall %[1]s -n %[1]s --no-hooks --ignore-not-found", op.name), "kubectl delete crd --all")
	}
	installed := func(line string) func() error { return func() error { return errors.Join(wipe(), b.shell(line)) } }

	work := "Install " + op.name + " " + op.version
	costs, err := b.contest(work, b.rounds,
		runner{"refit", wipe, b.command(refit, "Installed release")},
		runner{"Helm", wipe, b.command(helm, "STATUS: deployed")})
	if err != nil {
		return err
	}
	b.report.compare(work, costs[0], "Helm", costs[1], op.install)

	work = "The same again, unchanged"
	costs, err = b.contest(work, b.rounds,
		runner{"refit", installed(refit), b.command(refit, "No changes")},
		runner{"Helm", installed(helm), b.command(helm, "REVISION: 2")})
	if err != nil {
		return err
	}
	b.report.compare(work, costs[0], "Helm", costs[1], op.unchanged)
	return wipe()
}

// makeChart turns the corpus's rendered manifests back into a chart, with a file a document.
func (b *bench) makeChart(op operator) error {
	var errs []error
	for _, chart := range []string{op.name, filepath.Join(op.name, filepath.Dir(op.crdFolder))} { // the second may be a sub-chart
		errs = append(errs, b.write(filepath.Join(chart, "Chart.yaml"), fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", filepath.Base(chart), op.version[1:])))
	}
	for name, folder := range map[string]string{"crds": op.crdFolder, "install": "templates"} {
		text, err := b.fromCorpus(op.name, op.version, name+".yaml")
		errs = append(errs, err)
		if folder == "templates" {
			text = strings.ReplaceAll(text, "{{", `{{"{{"}}`)
		}
		for i, doc := range strings.Split(strings.TrimPrefix(text, "---"), "\n---") {
			errs = append(errs, b.write(filepath.Join(op.name, folder, fmt.Sprintf("%s-%03d.yaml", name, i)), doc+"\n"))
		}
	}
	return errors.Join(errs...)
}
