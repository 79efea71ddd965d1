package main

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const few, many = 20_000, 200_000

// checks sets refit check against the listing that it cannot do without.
func (s *certificates) checks() error {
	if err := s.store("v1"); err != nil {
		return err
	}
	work := "Check " + model.Count(few, "Certificate")
	// The server's first few listings take half the time, which would favour one side in a few rounds.
	costs, err := s.contest(work, 2*s.rounds+1, s.check(), runner{name: "listing", run: s.list})
	if err == nil {
		s.report.compare(work, costs[0], "only listing them", costs[1], target{ratio: 1.3, memory: 150 << 20})
	}
	return err
}

func (s *certificates) migrations() error {
	work := "Migrate " + model.Count(few, "Certificate")
	costs, err := s.contest(work, (s.rounds+1)/2, s.migrate(),
		runner{"kubectl", s.age, s.command("kubectl get certificates -A -o json | kubectl replace -f - | grep -c replaced", fmt.Sprint(few))})
	if err == nil {
		s.report.compare(work, costs[0], "`kubectl get` and `replace`", costs[1], target{ratio: 0.5})
	}
	return err
}

// scale sets refit against itself, with ten times the objects.
func (s *certificates) scale() error {
	var costs [][]cost
	for _, s.count = range []int{few, many} {
		work := model.Count(s.count, "Certificate")
		rounds := (s.rounds + 1) / 2
		if s.count == many {
			rounds = 1
		}
		migration, err := s.contest(work, 1, s.migrate())
		if err == nil {
			err = s.shell("refit apply crds crd.yaml")
		}
		if err != nil {
			return err
		}
		others, err := s.contest(work, rounds, s.check(), s.backUp())
		if err != nil {
			return err
		}
		costs = append(costs, append(others, migration...))
	}
	for i, work := range []string{"Check", "Back up", "Migrate"} {
		s.report.grow(work, costs[0][i], costs[1][i], 1.5)
	}
	return nil
}

// restores does so for a purge, and for a restore from the purge's backup.
func (s *certificates) restores() error {
	var costs [][]cost
	for _, s.count = range []int{few, many} {
		fill := func() error {
			return errors.Join(s.shell("rm -f purged*", "refit apply crds crd.yaml"), s.store("v1"))
		}
		both, err := s.contest(model.Count(s.count, "Certificate"), 1,
			runner{"refit purge", fill, s.command("refit uninstall crds --purge --yes --backup purged.tar.gz", "Uninstalled")},
			runner{name: "refit restore", run: s.command("refit restore purged*", "Restoring "+model.Count(s.count, "object"))})
		if err != nil {
			return err
		}
		costs = append(costs, both)
	}
	for i, work := range []string{"Purge", "Restore"} {
		s.report.grow(work, costs[0][i], costs[1][i], 1.3)
	}
	return nil
}

func (s *certificates) migrate() runner {
	return runner{"refit migrate", s.age, s.command("refit migrate "+certificateCRD, "Migrated stored objects")}
}

func (s *certificates) check() runner {
	want := fmt.Sprintf("%s of %s set", model.Number(s.count/oneIn), model.Count(s.count, "Certificate"))
	return runner{name: "refit check", run: s.command("refit check changed.yaml", want)}
}

func (s *certificates) backUp() runner {
	return runner{"refit backup", func() error { return s.shell("rm -f backup.tar.gz") }, s.command("refit backup crds backup.tar.gz", "Backed up release")}
}

// list reads the Certificates with client-go's pager and dynamic client, and keeps none.
func (s *certificates) list() (cost, error) {
	started := time.Now()
	seen := 0
	pages := pager.New(pager.SimplePageFunc(func(opts metav1.ListOptions) (runtime.Object, error) { return s.api.List(s.ctx, opts) }))
	err := pages.EachListItem(s.ctx, metav1.ListOptions{}, func(runtime.Object) error {
		seen++
		return nil
	})
	if err == nil && seen != s.count {
		err = fmt.Errorf("it found %d of %d", seen, s.count)
	}
	return cost{elapsed: time.Since(started)}, err
}
