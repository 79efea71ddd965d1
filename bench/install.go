package main

import "fmt"

// targets are those against Helm, for the three things that are done with a chart.
type targets struct{ install, unchanged, upgrade target }

// installs sets refit against Helm and kubectl with no delay.
func (b *bench) installs() error {
	return b.deployAll("", targets{install: target{ratio: 0.9, memoryRatio: 1.3}})
}

// delayedInstalls does so through the proxy.
func (b *bench) delayedInstalls() error {
	return b.deployAll(distant, targets{install: target{ratio: 0.4}, unchanged: target{ratio: 0.1}})
}

func (b *bench) deployAll(flags string, want targets) error {
	charts, err := b.loadCharts()
	for _, c := range charts {
		if err == nil {
			err = b.deploy(c, flags, want)
		}
	}
	return err
}

// deployer is one way to deploy a chart.
type deployer struct {
	name string
	// line deploys the chart in a folder. The rest is what it then prints.
	line                           func(folder string) string
	installed, unchanged, upgraded string
}

func (b *bench) deployers(c chart, flags string) []deployer {
	upgrade := func(program, more string) func(string) string {
		return func(folder string) string {
			return fmt.Sprintf("%s upgrade --install %s ./%s -n %[2]s --no-hooks %[4]s%s %s", program, c.name, folder, c.flags, flags, more)
		}
	}
	apply := func(folder string) string { // kubectl cannot read custom resources before their CRDs are there
		return fmt.Sprintf("set -e; for file in %s.*.yaml; do kubectl apply --server-side -f $file%s; done; echo finished", folder, flags)
	}
	return []deployer{
		{"refit", upgrade("refit", "--wait=false "+b.refitFlags), "Installed release", "No changes", "Upgraded release"},
		{"Helm", upgrade("helm4", ""), "REVISION: 1", "REVISION: 2", "REVISION: 3"},
		{"kubectl", apply, "finished", "finished", "finished"},
	}
}

// deploy times a chart's install, the same again and a small upgrade.
func (b *bench) deploy(c chart, flags string, want targets) error {
	wipe := func() error { // with -n, kubectl would refuse the objects of other namespaces
		return b.shell("kubectl config set-context --current --namespace "+c.name+flags, "kubectl delete crd --all", "kubectl delete secrets -l owner=helm -n "+c.name,
			"kubectl delete -f "+c.name+".objects.yaml --ignore-not-found --wait=false"+flags)
	}
	var sides [][]runner
	for _, d := range b.deployers(c, flags) {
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
		b.report.deploy(flags == distant, work, costs[0][i], costs[1][i], costs[2][i], []target{want.install, want.unchanged, want.upgrade}[i])
	}
	return wipe()
}
