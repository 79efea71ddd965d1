package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// report holds the rows of the two tables.
type report struct{ contests, growth [][]string }

// target is the most that refit may take: of the other's time, and of memory unless that is 0.
type target struct {
	ratio  float64
	memory int64
}

func (r *report) compare(work string, refit cost, rival string, theirs cost, want target) {
	ratio := refit.elapsed.Seconds() / theirs.elapsed.Seconds()
	goal := fmt.Sprintf("%g×", want.ratio)
	if want.memory > 0 {
		goal += ", " + mebibytes(want.memory)
	}
	against := rival + ": " + seconds(theirs.elapsed)
	if theirs.memory > 0 {
		against += ", " + mebibytes(theirs.memory)
	}
	r.contests = append(r.contests, []string{
		work, both(refit), against, fmt.Sprintf("%.2f×", ratio), outcome(goal, ratio <= want.ratio && (want.memory == 0 || refit.memory <= want.memory)),
		seconds(refit.cpu) + " of " + seconds(refit.machine),
	})
}

func (r *report) grow(work string, few, many cost) {
	const mostTime, mostMemory = 12, 1.5
	slower, larger := many.elapsed.Seconds()/few.elapsed.Seconds(), float64(many.memory)/float64(few.memory)
	r.growth = append(r.growth, []string{
		work, both(few), both(many), fmt.Sprintf("%.1f×, %.2f×", slower, larger),
		outcome(fmt.Sprintf("%d×, %g×", mostTime, mostMemory), slower <= mostTime && larger <= mostMemory), seconds(many.cpu) + " of " + seconds(many.machine),
	})
}

func (r *report) print(w io.Writer) {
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

func seconds(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.2f s", d.Seconds())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }
