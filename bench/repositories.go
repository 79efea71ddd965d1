package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const small, medium, large = 20, 200, 2000

// change is a pull request to a fleet.
type change struct {
	name   string
	bumped []member
}

// changes are a bump of the first release, of the largest, and of all.
func (f fleet) changes() []change {
	largest := slices.MaxFunc(f, func(a, b member) int { return cmp.Compare(a.size, b.size) })
	return []change{{"one changed", f[:1]}, {"the largest changed", []member{largest}}, {"all changed", f}}
}

// checkChange returns the runner for one. present is --old, or the flags for a cluster.
func (b *bench) checkChange(f fleet, c change, present string) runner {
	write := func() error {
		err := b.writeFleet("head", f, c.bumped...)
		if len(c.bumped) == len(f) {
			err = errors.Join(err, b.shell("rm -rf .cache/helm/content"))
		}
		return errors.Join(err, b.shell("git -C head fetch -q ../base"))
	}
	teams := (len(c.bumped) + teamSize - 1) / teamSize
	return runner{c.name, write, b.command("refit check head/cluster "+present, "It concerns "+model.Number(len(c.bumped)+teams)+" of")}
}

const againstOld = "--old base/cluster --kube-version 1.34"

// repositories sets refit check against a script that builds and renders every unit.
func (b *bench) repositories(charts []published) error {
	oneChanged := map[int]cost{}
	for _, size := range []int{small, large, medium} {
		f := newFleet(charts, size)
		work := model.Count(size, "release")
		changes := f.changes()
		rounds := b.rounds
		if size == large {
			changes = changes[:1]
			rounds = 1
		}
		if err := errors.Join(b.writeFleet("base", f), b.write("baseline", f.baseline("base"))); err != nil {
			return err
		}
		baseline, err := b.contest(work, rounds, runner{name: "the script", run: b.command("sh baseline", "finished")})
		if err != nil {
			return err
		}
		costs, err := b.contest(work, b.rounds, model.Map(changes, func(c change) runner { return b.checkChange(f, c, againstOld) })...)
		if err != nil {
			return err
		}
		oneChanged[size] = costs[0]
		for i, c := range changes {
			b.report.repository(work+", "+c.name+", `--old`", costs[i], baseline[0], c.target(size))
		}
		if size == medium {
			b.report.fleetGrowth(oneChanged[medium], oneChanged[large])
			return b.againstCluster(f, baseline[0])
		}
	}
	return nil
}

func (c change) target(size int) target {
	switch {
	case size != medium:
		return target{}
	case len(c.bumped) == 1:
		return target{ratio: 0.05}
	}
	return target{ratio: 0.4, memory: 500 << 20}
}

func (b *bench) againstCluster(f fleet, baseline cost) error {
	if err := b.reconcile("base", f); err != nil {
		return err
	}
	work := model.Count(len(f), "release")
	changes := f.changes()
	runners := model.Map(changes, func(c change) runner { return b.checkChange(f, c, "") })
	for _, c := range changes[:2] {
		runners = append(runners, b.checkChange(f, c, distant))
	}
	costs, err := b.contest(work+" in a cluster", b.rounds, runners...)
	if err != nil {
		return err
	}
	for i, c := range changes {
		b.report.repository(work+", "+c.name+", a cluster", costs[i], baseline, c.target(len(f)))
	}
	for i, c := range changes[:2] {
		b.report.roundTrips(work+", "+c.name+", 100 ms to the cluster", costs[len(changes)+i], 25)
	}
	return nil
}

// outdated sets refit outdated against a listing of the releases, and one render of each.
func (b *bench) outdated(charts []published) error {
	f := newFleet(charts, 50)
	if err := errors.Join(b.install(f), b.write("baseline", "set -e\nhelm4 list -A\n"+f.templates()), b.shell("refit outdated -A", "sh baseline")); err != nil {
		return err
	}
	work := fmt.Sprintf("`outdated -A`, %s of %d versions", model.Count(len(f), "release"), versions)
	costs, err := b.contest(work, b.rounds,
		runner{name: "refit", run: b.command("refit outdated -A | grep -c "+newest, fmt.Sprint(len(f)))}, runner{name: "Helm", run: b.command("sh baseline", "finished")})
	if err == nil {
		b.report.compare(work, costs[0], "`helm list -A`, and `helm template` for each", costs[1], target{ratio: 3})
	}
	return err
}
