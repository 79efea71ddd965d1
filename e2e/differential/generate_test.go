package differential_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

type verb string

const (
	install   verb = "install"
	upgrade   verb = "upgrade"
	rollback  verb = "rollback"
	uninstall verb = "uninstall"
)

// step is a command, and what is done by hand before it.
type step struct {
	edits []edit
	verb  verb
	// chart is what the release is to be or, for an uninstall, what it was.
	chart chart
	flags []string
	// helmFlags are given only to Helm 4, and to refit under its name.
	helmFlags []string
	// back is the index of the step whose revision a rollback restores, or previous.
	back int
}

// previous stands for a rollback that names no revision.
const previous = -1

func (s step) deploys() bool { return s.verb == install || s.verb == upgrade }

type sequence struct {
	seed  uint64
	steps []step
	// common counts the first steps, which every tool takes. The rest are about Helm's verbs.
	common int
}

func (s sequence) opening() sequence { return sequence{s.seed, s.steps[:s.common], s.common} }

// describe tells the first n steps, with each chart as its changes to the last.
func (s sequence) describe(n int) string {
	var b strings.Builder
	var files map[string]string
	for i, step := range s.steps[:n] {
		for _, e := range step.edits {
			fmt.Fprintf(&b, "   by hand: %s\n", e)
		}
		fmt.Fprintf(&b, "%d. %s %s", i+1, step.verb, strings.Join(slices.Concat(step.flags, step.helmFlags), " "))
		if step.verb == rollback && step.back != previous {
			fmt.Fprintf(&b, " to %d.", step.back+1)
		}
		if step.deploys() {
			for _, line := range step.chart.changesFrom(files) {
				b.WriteString("\n     " + line)
			}
		}
		files = step.chart.files()
		b.WriteString("\n")
	}
	return b.String()
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

// some keeps each option with a chance of one in n.
func some[T any](d dice, n int, options ...T) []T {
	return slices.DeleteFunc(slices.Clone(options), func(T) bool { return !d.oneIn(n) })
}

func generate(seed uint64) sequence {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	s := sequence{seed: seed}
	current := d.chart()
	var revisions []int // the steps that made the living release's
	for i := range 3 + d.IntN(3) {
		next := step{chart: current}
		if i > 0 && d.oneIn(2) {
			next.edits = d.edits(current, 1+d.IntN(2))
		}
		switch roll := d.IntN(10); {
		case len(revisions) == 0:
			next.verb = install
		case roll < 4 && len(revisions) > 1:
			next.verb, next.back = rollback, pick(d, revisions[:len(revisions)-1]...)
			next.chart = s.steps[next.back].chart
		case roll > 7 && i > 1:
			next.verb = uninstall
		default:
			next.verb = upgrade
		}
		if (next.verb == install || next.verb == upgrade) && i > 0 && !d.oneIn(10) {
			next.chart = d.evolve(current)
			next.chart.Version = i + 1
		}
		if next.verb == install || next.verb == upgrade {
			next.flags = d.flags(next)
		}
		if revisions = append(revisions, i); next.verb == uninstall {
			revisions = nil
		}
		current, s.steps = next.chart, append(s.steps, next)
	}
	s.common = len(s.steps)
	return dice{rand.New(rand.NewPCG(seed, 2))}.withHelmsVerbs(s)
}

func (d dice) flags(s step) []string {
	flags := some(d, 5, "--set=global.tier="+pick(d, "gold", "tin"), "--set="+s.chart.Alias+".word=given")
	if s.verb == upgrade && d.oneIn(4) {
		flags = append(flags, pick(d, "--reuse-values", "--reset-values", "--reset-then-reuse-values"))
	}
	return append(flags, some(d, 15, "--no-hooks")...)
}

func (d dice) chart() chart {
	c := chart{Version: 1, Alias: "left", SubOff: d.oneIn(2), Lookup: d.oneIn(3), Configs: []config{d.config("a")}}
	if d.oneIn(2) {
		c.Configs = append(c.Configs, d.config("b"))
	}
	if d.oneIn(3) {
		c.Login = &login{StringData: d.table("user", "host")}
	}
	if d.oneIn(4) {
		c.Service = d.service("front")
	}
	if !d.oneIn(3) {
		c.Workload = &workload{Name: "web", Replicas: d.replicas(), Image: "op:1", Env: d.env(), Probe: d.probe(), Paused: !d.oneIn(5)}
	}
	for range d.IntN(4) {
		c.addHook(d.hook(c))
	}
	return c
}

func (d dice) table(keys ...string) map[string]string {
	table := map[string]string{}
	for _, key := range keys {
		if !d.oneIn(3) {
			table[key] = pick(d, "x", "y", "z")
		}
	}
	return table
}

func (d dice) config(name string) config {
	return config{Name: name, Data: d.table("k1", "k2"), Labels: d.table("tier"), Keep: d.oneIn(8), InSub: d.oneIn(5)}
}

func (d dice) service(name string) *service {
	return &service{Name: name, Ports: pick(d, []int{80}, []int{80, 443}, []int{443, 80}, []int{8080})}
}

func (d dice) replicas() *int { return pick(d, nil, new(0), new(1), new(2), new(2)) }

func (d dice) probe() string { return pick(d, "httpGet", "httpGet", "exec", "none") }

func (d dice) env() []corev1.EnvVar {
	mode := corev1.EnvVar{Name: "MODE", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}}
	env := []corev1.EnvVar{{Name: "HOST", Value: pick(d, "a", "b")}, {Name: "URL", Value: "http://$(HOST)/"}, pick(d, mode, mode, corev1.EnvVar{Name: "MODE", Value: "plain"})}
	env = slices.DeleteFunc(env, func(corev1.EnvVar) bool { return d.oneIn(4) })
	if d.oneIn(6) {
		env = append(env, corev1.EnvVar{Name: "HOST", Value: "again"})
	}
	if d.oneIn(6) {
		d.Shuffle(len(env), func(i, j int) { env[i], env[j] = env[j], env[i] })
	}
	return env
}

func (d dice) hook(c chart) hook {
	h := hook{Kind: pick(d, "ConfigMap", "ConfigMap", "Secret", "List", "Pod", "Pod", "Pod", "Job"), Weight: d.IntN(3) - 1, InSub: d.oneIn(6)}
	h.Name = pick(d, "h1-", "h2-", "h3-") + strings.ToLower(h.Kind)
	h.Events = some(d, 5, "pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete")
	if len(h.Events) == 0 || !slices.Contains(h.Events, "pre-upgrade") && d.oneIn(3) {
		h.Events = append(h.Events, "pre-upgrade")
	}
	h.Policy = pick(d, "", "", "", "before-hook-creation", "hook-succeeded", "hook-succeeded", "before-hook-creation,hook-succeeded", "hook-succeeded,hook-failed", "hook-failed")
	switch {
	case h.Kind == "Pod" || h.Kind == "Job":
		h.Does = d.edits(c, d.IntN(3))
	case h.Kind == "ConfigMap" && d.oneIn(4):
		h.Name = pick(d, c.Configs...).Name // it takes the place of one of the release's objects
	}
	return h
}

func (c *chart) addHook(h hook) {
	c.Hooks = append(slices.DeleteFunc(c.Hooks, func(old hook) bool { return old.Name == h.Name }), h)
}

func (d dice) edits(c chart, n int) []edit {
	name := pick(d, c.Configs...).Name
	options := []string{"set-key " + name, "add-key " + name, "drop-key " + name, "label " + name, "keep " + name, "delete " + name, "delete " + name}
	if w := c.Workload; w != nil {
		for _, action := range []string{"stop", "scale", "set-image", "set-env", "add-env", "set-probe", "delete-deployment"} {
			options = append(options, action+" "+w.Name)
		}
	}
	if c.Login != nil {
		options = append(options, "set-password login", "delete-secret login")
	}
	edits := make([]edit, n)
	for i := range edits {
		edits[i] = edit(pick(d, options...))
	}
	return edits
}

// renamed switches between a name and its twin.
func renamed(name string) string {
	if short, long := strings.CutSuffix(name, "-new"); long {
		return short
	}
	return name + "-new"
}

// evolve returns a chart's next version.
func (d dice) evolve(old chart) chart {
	c := old.clone()
	for range 1 + d.IntN(3) {
		cm := &c.Configs[d.IntN(len(c.Configs))]
		changes := []func(){
			func() { *cm = d.config(cm.Name) },
			func() { cm.Data = d.table("k1", "k2") },
			func() { cm.Name = renamed(cm.Name) },
			func() { c.Configs = append(c.Configs[:1], some(d, 2, d.config("b"))...) },
			func() { c.Alias = pick(d, "left", "right") },
			func() { c.SubOff = !c.SubOff },
			func() { c.Lookup = !c.Lookup },
			func() { c.Login = pick(d, nil, &login{StringData: d.table("user", "host")}) },
			func() { c.Service = pick(d, nil, d.service("front"), d.service("front-new")) },
			func() { c.addHook(d.hook(c)) },
			func() { c.addHook(d.hook(c)) },
			func() { c.Hooks = some(d, 2, c.Hooks...) },
		}
		if w := c.Workload; w != nil {
			changes = append(changes,
				func() { w.Image = pick(d, "op:2", "op:3") },
				func() { w.Replicas = d.replicas() },
				func() { w.Env = d.env() },
				func() { w.Env = d.env() },
				func() { w.Probe = d.probe() },
				func() { w.Name = renamed(w.Name) })
		}
		pick(d, changes...)()
	}
	return c
}

func TestASeedGivesOneSequence(t *testing.T) {
	whole := func(seed uint64) string {
		s := generate(seed)
		return s.describe(len(s.steps))
	}
	for seed := range uint64(200) {
		if text := whole(seed); text != whole(seed) || text == whole(seed+1) {
			t.Fatalf("seed %d gives another sequence each time, or that of the next seed", seed)
		}
	}
}
