package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cost is what one run took.
type cost struct {
	elapsed time.Duration
	// cpu is the program's own, and machine everybody's meanwhile.
	cpu, machine time.Duration
	memory       int64
	trips        int64 // through the proxy
}

// runner is one side of a contest.
type runner struct {
	name string
	// before, if set, puts the cluster into the state that each run starts from.
	before func() error
	run    func() (cost, error)
}

// contest runs the runners in turn, each round in the other order, and returns their medians.
func (b *bench) contest(work string, rounds int, runners ...runner) ([]cost, error) {
	medians, err := b.relay(work, rounds, slices.Collect(slices.Chunk(runners, 1))...)
	return slices.Concat(medians...), err
}

// relay is a contest of sides whose runners each go on from where the one before has stopped.
func (b *bench) relay(work string, rounds int, sides ...[]runner) ([][]cost, error) {
	type place struct{ side, leg int }
	costs := map[place][]cost{}
	for round := range rounds {
		for side := range sides {
			if round%2 == 1 {
				side = len(sides) - 1 - side
			}
			for leg, r := range sides[side] {
				c, err := b.once(r)
				if err != nil {
					return nil, fmt.Errorf("%s, %s: %w", work, r.name, err)
				}
				fmt.Fprintf(os.Stderr, "%s, %s: %s, CPU %s, %d round trips\n", work, r.name, both(c), share(c), c.trips)
				costs[place{side, leg}] = append(costs[place{side, leg}], c)
			}
		}
	}
	medians := make([][]cost, len(sides))
	for side := range sides {
		for leg := range sides[side] {
			all := costs[place{side, leg}]
			medians[side] = append(medians[side], cost{
				elapsed: median(all, func(c cost) time.Duration { return c.elapsed }),
				cpu:     median(all, func(c cost) time.Duration { return c.cpu }),
				machine: median(all, func(c cost) time.Duration { return c.machine }),
				memory:  median(all, func(c cost) int64 { return c.memory }),
				trips:   median(all, func(c cost) int64 { return c.trips }),
			})
		}
	}
	return medians, nil
}

func median[T ~int64](costs []cost, of func(cost) T) T {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(of(a), of(b)) })
	return (of(costs[(len(costs)-1)/2]) + of(costs[len(costs)/2])) / 2
}

func (b *bench) once(r runner) (cost, error) {
	if r.before != nil {
		if err := r.before(); err != nil {
			return cost{}, err
		}
	}
	before, err := b.awaitQuiet()
	if err != nil {
		return cost{}, err
	}
	trips := b.proxy.reach(0)
	c, err := r.run()
	after, busyErr := busy()
	c.machine = after - before
	c.trips = b.proxy.reach(0) - trips
	return c, cmp.Or(err, busyErr)
}

// awaitQuiet waits until the control plane has worked off what came before,
// and returns the machine's CPU time then.
func (b *bench) awaitQuiet() (time.Duration, error) {
	const span, timeout = 500 * time.Millisecond, 10 * time.Minute
	last, err := busy()
	for deadline := time.Now().Add(timeout); err == nil && time.Now().Before(deadline); {
		time.Sleep(span)
		var now time.Duration
		now, err = busy()
		if err == nil && now-last < span/4 {
			return now, nil
		}
		last = now
		err = cmp.Or(err, b.ctx.Err())
	}
	return 0, cmp.Or(err, fmt.Errorf("the machine is still busy after %s", timeout))
}

// busy returns the CPU time that the machine has spent.
func busy() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	data, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, err
	}
	var user, nice, system, idle, iowait, irq, softirq time.Duration
	_, err = fmt.Sscanf(string(data), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &iowait, &irq, &softirq)
	return (user + nice + system + irq + softirq) * tick, err
}

// command returns a shell line to measure. Its output must hold want, so that
// a run which skips its work does not count.
func (b *bench) command(line, want string) func() (cost, error) {
	return func() (c cost, err error) {
		file := filepath.Join(b.dir, "cost")
		out, err := b.execute(filepath.Join(b.dir, "peak"), file, "sh", "-c", line)
		if !strings.Contains(out, want) {
			return c, fmt.Errorf("%s did not print %q (%w):\n%.4000s", line, want, err, out)
		}
		data, err := os.ReadFile(file)
		if err == nil {
			_, err = fmt.Sscan(string(data), &c.elapsed, &c.cpu, &c.memory)
		}
		return c, err
	}
}

// shell runs lines that are not measured.
func (b *bench) shell(lines ...string) error {
	if out, err := b.execute("sh", "-ec", strings.Join(lines, "\n")); err != nil {
		return fmt.Errorf("%s: %w\n%.4000s", strings.Join(lines, "; "), err, out)
	}
	return nil
}

func (b *bench) execute(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = b.dir
	cmd.Env = []string{"HOME=" + b.dir, "KUBECONFIG=" + b.cluster.Kubeconfig, "PATH=" + b.dir + ":" + b.tools + ":" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	return string(out), err
}
