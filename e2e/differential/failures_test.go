package differential_test

import (
	"fmt"
	"slices"
)

// fault is the way in which a chart fails.
type fault string

const (
	preHook     fault = "pre"
	postHook    fault = "post"
	failingJob  fault = "job"
	neverReady  fault = "unready"
	badTemplate fault = "template"
)

func (f fault) template(version int) string {
	name := fmt.Sprint("fault-", version)
	pod := fields{"restartPolicy": "Never", "containers": []fields{{"name": "main", "image": "crashes"}}}
	switch f {
	case failingJob:
		return document("batch/v1", "Job", fields{"name": name}, fields{"spec": fields{"backoffLimit": 0, "template": fields{"spec": pod}}})
	case neverReady:
		return workload{Name: name, Image: "crashes"}.template()
	case badTemplate:
		return `{{ fail "on purpose" }}`
	}
	annotations := fields{"helm.sh/hook": fmt.Sprintf("%s-install,%[1]s-upgrade", f)}
	return document("v1", "Pod", fields{"name": name, "annotations": annotations}, fields{"spec": pod})
}

// faultFlags make a fault tell, and say what follows. Only one takes a timeout, which a hook or a rollback must not have to fit into.
func (d dice) faultFlags(f fault, v verb) []string {
	after := pick(d, nil, nil, []string{"--rollback-on-failure"}, []string{"--atomic"}, []string{"--cleanup-on-fail"})
	if v == install && len(after) > 0 {
		after = []string{"--rollback-on-failure"}
	}
	switch f {
	case failingJob:
		return append(after, "--wait", "--wait-for-jobs")
	case neverReady:
		return []string{"--wait", "--timeout=6s", "--no-hooks"}
	}
	return after
}

// harmless returns flags that change no object.
func (d dice) harmless(s step) []string {
	flags := some(d, 5, "--wait")
	if s.deploys() {
		flags = append(flags, pick(d, nil, nil, nil, []string{"--output=json"}, []string{"--output=json"}, []string{"--output=yaml"}, []string{"--debug"}, []string{"--hide-notes"})...)
		flags = append(flags, some(d, 8, "--description=told", "--labels=team="+pick(d, "red", "blue"))...)
	}
	return flags
}

// withHelmsVerbs goes on from a sequence with what only Helm's verbs promise: failures, repeats,
// dry runs, commands that do not fit the release's state, and rollbacks that name no revision.
func (d dice) withHelmsVerbs(s sequence) sequence {
	for i, step := range s.steps {
		s.steps[i].helmFlags = d.harmless(step)
	}
	last := s.steps[len(s.steps)-1]
	current, living, failed := last.chart, last.verb != uninstall, false
	for range 2 + d.IntN(3) {
		next := d.move(current, living, failed, len(s.steps)+1)
		if d.oneIn(4) {
			next.edits = d.edits(current, 1)
		}
		s.steps = append(s.steps, next)
		if next.verb == rollback && failed {
			break // it may have brought a fault back, for which any later wait would wait
		}
		current = next.chart
		failed = failed || next.chart.Fault != ""
		living = next.verb != uninstall && (living || next.deploys())
	}
	return s
}

// move returns one more step. living and failed need not be right: they only make some steps likelier.
func (d dice) move(current chart, living, failed bool, version int) step {
	moves := []string{"fail", "fail", "fail", "fail", "repeat", "repeat", "rollback", "change", "dry run", "uninstall", "uninstall"}
	if !living {
		moves = []string{"fail", "fail", "change", "change", "dry run", "rollback", "uninstall"}
	} else if current.Fault != "" {
		moves = []string{"rollback", "rollback", "rollback", "rollback", "fail", "change", "change", "uninstall"}
	}
	next := step{verb: upgrade, chart: current, back: previous}
	move := pick(d, moves...)
	switch move {
	case "rollback":
		next.verb = rollback
		if !failed {
			next.helmFlags = d.harmless(next)
		}
		return next
	case "uninstall":
		next.verb = uninstall
		next.helmFlags = append(some(d, 2, "--keep-history"), some(d, 4, "--wait", "--ignore-not-found")...)
		return next
	case "repeat":
	default:
		next.chart = d.evolve(current)
		next.chart.Version, next.chart.Fault = version, ""
	}
	switch {
	case !living && d.oneIn(2) || d.oneIn(12):
		next.verb = install
		next.helmFlags = some(d, 2, "--replace")
	case !living && !d.oneIn(4) || d.oneIn(2):
		next.helmFlags = []string{"--install"}
	}
	next.flags = d.flags(next)
	next.helmFlags = append(next.helmFlags, d.harmless(next)...)
	if next.verb == upgrade {
		next.helmFlags = append(next.helmFlags, some(d, 6, fmt.Sprint("--history-max=", 1+d.IntN(3)))...)
	}
	switch move {
	case "fail":
		next.chart.Fault = pick(d, preHook, preHook, postHook, postHook, failingJob, failingJob, neverReady, badTemplate)
		next.flags = slices.DeleteFunc(next.flags, func(flag string) bool { return flag == "--no-hooks" })
		next.helmFlags = append(next.helmFlags, d.faultFlags(next.chart.Fault, next.verb)...)
	case "dry run":
		next.helmFlags = append(next.helmFlags, pick(d, "--dry-run", "--dry-run=client", "--dry-run=server"))
		next.helmFlags = append(next.helmFlags, some(d, 2, "--hide-secret")...)
	}
	return next
}
