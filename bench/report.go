package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// report holds the rows of the tables.
type report struct{ repositories, near, delayed, crowded, contests, growth [][]string }

// target is the most that refit may take: of the other's time and memory, and in bytes. Zero is no limit.
type target struct {
	ratio, memoryRatio float64
	memory             int64
}

// judge words a target and whether it was met.
func (want target) judge(refit, theirs cost) string {
	if want.ratio == 0 {
		return ""
	}
	slower, larger := ratios(refit, theirs)
	goal := fmt.Sprintf("%g×", want.ratio)
	met := slower <= want.ratio
	if want.memoryRatio > 0 {
		goal = fmt.Sprintf("%s, %g×", goal, want.memoryRatio)
		met = met && larger <= want.memoryRatio
	}
	if want.memory > 0 {
		goal += ", " + mebibytes(want.memory)
		met = met && refit.memory <= want.memory
	}
	return outcome(goal, met)
}

func ratios(a, b cost) (slower, larger float64) {
	return a.elapsed.Seconds() / b.elapsed.Seconds(), float64(a.memory) / float64(b.memory)
}

func (r *report) deploy(delayed bool, work string, refit, helm, kubectl cost, want target) {
	slower, larger := ratios(refit, helm)
	if delayed {
		withTrips := func(c cost) string { return fmt.Sprintf("%s, %d", seconds(c.elapsed), c.trips) }
		r.delayed = append(r.delayed, []string{work, withTrips(refit), withTrips(helm), withTrips(kubectl), fmt.Sprintf("%.2f×", slower), want.judge(refit, helm)})
	} else {
		r.near = append(r.near, []string{work, both(refit), both(helm), seconds(kubectl.elapsed), fmt.Sprintf("%.2f×, %.2f×", slower, larger), want.judge(refit, helm), share(refit)})
	}
}

func (r *report) repository(work string, refit, script cost, want target) {
	slower, _ := ratios(refit, script)
	r.repositories = append(r.repositories, []string{work, both(refit), seconds(script.elapsed), fmt.Sprintf("%.3f×", slower), want.judge(refit, script)})
}

func (r *report) fleetGrowth(few, many cost) {
	slower, larger := ratios(many, few)
	r.repositories = append(r.repositories, []string{
		"2,000 releases over 200, one changed", fmt.Sprintf("%.1f×, %.2f×", slower, larger), "", "", target{ratio: 10, memoryRatio: 2}.judge(many, few),
	})
}

func (r *report) roundTrips(work string, c cost, most int64) {
	r.repositories = append(r.repositories, []string{work, fmt.Sprintf("%s, %d round trips", seconds(c.elapsed), c.trips), "", "", outcome(fmt.Sprint(most, " round trips"), c.trips <= most)})
}

func (r *report) crowdPlan(work string, alone, crowded cost) {
	const mostMore = 20
	r.crowded = append(r.crowded, []string{
		work, fmt.Sprint(alone.trips, " round trips"), fmt.Sprint(crowded.trips, " round trips"), outcome(fmt.Sprint(mostMore, " more"), crowded.trips <= alone.trips+mostMore),
	})
}

func (r *report) compare(work string, refit cost, rival string, theirs cost, want target) {
	slower, _ := ratios(refit, theirs)
	against := rival + ": " + seconds(theirs.elapsed)
	if theirs.memory > 0 {
		against += ", " + mebibytes(theirs.memory)
	}
	r.contests = append(r.contests, []string{work, both(refit), against, fmt.Sprintf("%.2f×", slower), want.judge(refit, theirs), share(refit)})
}

func (r *report) grow(work string, few, many cost, mostMemory float64) {
	slower, larger := ratios(many, few)
	r.growth = append(r.growth, []string{
		work, both(few), both(many), fmt.Sprintf("%.1f×, %.2f×", slower, larger), target{ratio: 12, memoryRatio: mostMemory}.judge(many, few), share(many),
	})
}

func (r *report) print(w io.Writer) {
	table(w, r.repositories, "Work", "refit", "The script", "Ratio", "Target")
	table(w, r.near, "Work", "refit", "Helm", "kubectl", "Time, memory over Helm's", "Target", "refit's CPU")
	table(w, r.delayed, "Work", "refit", "Helm", "kubectl", "Time over Helm's", "Target")
	table(w, r.crowded, "Work", "Alone", "In the crowd", "Target")
	table(w, r.contests, "Work", "refit", "Against", "Ratio", "Target", "refit's CPU")
	table(w, r.growth, "Work", "20,000 objects", "200,000 objects", "Time, memory", "Target", "refit's CPU")
}

func table(w io.Writer, rows [][]string, heads ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n| %s |\n|%s\n", strings.Join(heads, " | "), strings.Repeat(" --- |", len(heads)))
	for _, row := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
}

func outcome(goal string, met bool) string {
	if met {
		return goal + ": met"
	}
	return goal + ": **missed**"
}

func both(c cost) string { return seconds(c.elapsed) + ", " + mebibytes(c.memory) }

func share(c cost) string { return seconds(c.cpu) + " of " + seconds(c.machine) }

func seconds(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }
