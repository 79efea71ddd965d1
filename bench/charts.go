package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// chart is in the folder of its name. Its release and its namespace have that name too.
type chart struct {
	name, version string
	flags         string // for Helm and refit, such as --set
}

// next is the folder of the same chart with one ConfigMap changed.
func (c chart) next() string { return c.name + "-next" }

// loadCharts makes ready those that were named, or else two from the corpus.
func (b *bench) loadCharts() (charts []chart, err error) {
	add := func(c chart, failure error) {
		if failure == nil {
			failure = b.prepare(c)
		}
		charts = append(charts, c)
		err = errors.Join(err, failure)
	}
	for _, named := range b.charts {
		add(b.copyChart(named))
	}
	if len(b.charts) == 0 {
		add(b.makeChart("cert-manager", "v1.21.1", "templates"))
		add(b.makeChart("kube-prometheus-stack", "v88.5.3", "charts/crds/crds"))
	}
	return charts, err
}

// copyChart takes a folder, and the flags that follow it.
func (b *bench) copyChart(named string) (chart, error) {
	folder, flags, _ := strings.Cut(named, " ")
	metadata, err := chartutil.LoadChartfile(filepath.Join(folder, "Chart.yaml"))
	if err != nil {
		return chart{}, err
	}
	home := filepath.Join(b.dir, metadata.Name)
	return chart{metadata.Name, metadata.Version, flags}, errors.Join(os.RemoveAll(home), os.CopyFS(home, os.DirFS(folder)))
}

// makeChart turns the corpus's rendered manifests back into a chart, with a file
// a document. crdFolder is where the real chart keeps its CRDs.
func (b *bench) makeChart(name, version, crdFolder string) (chart, error) {
	var errs []error
	for _, folder := range []string{name, filepath.Join(name, filepath.Dir(crdFolder))} { // the second may be a sub-chart
		errs = append(errs, b.write(filepath.Join(folder, "Chart.yaml"), fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", filepath.Base(folder), version[1:])))
	}
	for file, folder := range map[string]string{"crds": crdFolder, "install": "templates"} {
		text, err := b.fromCorpus(name, version, file+".yaml")
		errs = append(errs, err)
		if folder == "templates" {
			text = strings.ReplaceAll(text, "{{", `{{"{{"}}`)
		}
		for i, doc := range strings.Split(strings.TrimPrefix(text, "---"), "\n---") {
			errs = append(errs, b.write(filepath.Join(name, folder, fmt.Sprintf("%s-%03d.yaml", file, i)), doc+"\n"))
		}
	}
	return chart{name: name, version: version}, errors.Join(errs...)
}

// prepare makes a chart's namespace and its next state, and renders both states for kubectl.
func (b *bench) prepare(c chart) error {
	err := b.shell("kubectl create namespace "+c.name, "rm -rf "+c.next(), "cp -r "+c.name+" "+c.next())
	for _, folder := range []string{c.name, c.next()} {
		err = errors.Join(err,
			b.write(filepath.Join(folder, "templates", "bench.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: bench}, data: {state: "+folder+"}}\n"),
			b.render(c, folder))
	}
	return err
}

// render writes a chart's CRDs, built-in objects and custom resources into files that sort in that order.
func (b *bench) render(c chart, folder string) error {
	version, err := kubernetes.NewForConfigOrDie(b.cluster.Config).ServerVersion()
	if err != nil {
		return err
	}
	objects, err := b.output(fmt.Sprintf("helm4 template %s ./%s -n %[1]s --kube-version %[3]s --include-crds --no-hooks %s", c.name, folder, version, c.flags))
	files := map[string][]model.Object{}
	for _, o := range objects {
		file := "objects"
		if model.Is(o.ID, model.CRD) {
			file = "crds"
		} else if model.Custom(o.ID) {
			file = "resources"
		}
		files[file] = append(files[file], o)
	}
	for file, objects := range files {
		err = errors.Join(err, b.write(folder+"."+file+".yaml", manifest.Join(objects)))
	}
	return err
}

// deploying sets refit against Helm and kubectl. want has the targets for an install, the same again and a small upgrade.
func deploying(flags string, want [3]target) func(*bench) error {
	return func(b *bench) error {
		charts, err := b.loadCharts()
		for _, c := range charts {
			if err == nil {
				err = b.deploy(c, flags, want)
			}
		}
		return err
	}
}

// rival is one way to deploy a chart.
type rival struct {
	name string
	// line deploys the chart in a folder. The rest is what it then prints.
	line                           func(folder string) string
	installed, unchanged, upgraded string
}

func (b *bench) rivals(c chart, flags string) []rival {
	upgrade := func(verb, more string) func(string) string {
		return func(folder string) string {
			return fmt.Sprintf("%s %s ./%s -n %[2]s --no-hooks %[4]s%s %s", verb, c.name, folder, c.flags, flags, more)
		}
	}
	apply := func(folder string) string { // kubectl cannot read custom resources before their CRDs are there
		return fmt.Sprintf("set -e; for file in %s.*.yaml; do kubectl apply --server-side -f $file%s; done; echo finished", folder, flags)
	}
	return []rival{
		{"refit", upgrade("refit apply", "--wait=false "+b.refitFlags), "Installed release", "No changes", "Upgraded release"},
		{"Helm", upgrade("helm4 upgrade --install", ""), "REVISION: 1", "REVISION: 2", "REVISION: 3"},
		{"kubectl", apply, "finished", "finished", "finished"},
	}
}

// deploy times a chart's install, the same again and a small upgrade.
func (b *bench) deploy(c chart, flags string, want [3]target) error {
	wipe := func() error { // with -n, kubectl would refuse the objects of other namespaces
		return b.shell("kubectl config set-context --current --namespace "+c.name+flags, "kubectl delete crd --all", "kubectl delete secrets -l owner=helm -n "+c.name,
			"kubectl delete -f "+c.name+".objects.yaml --ignore-not-found --wait=false"+flags)
	}
	var sides [][]runner
	for _, d := range b.rivals(c, flags) {
		sides = append(sides, []runner{
			{d.name + " installs", wipe, b.command(d.line(c.name), d.installed)},
			{d.name + " does the same again", nil, b.command(d.line(c.name), d.unchanged)},
			{d.name + " upgrades", nil, b.command(d.line(c.next()), d.upgraded)},
		})
	}
	costs, err := b.relay(c.name, b.rounds, sides...)
	if err != nil {
		return err
	}
	for i, work := range []string{"Install " + c.name + " " + c.version, "The same again", "Small upgrade"} {
		b.report.deploy(flags == distant, work, costs[0][i], costs[1][i], costs[2][i], want[i])
	}
	return wipe()
}
