// Command bench times refit beside Helm 4 and kubectl on a sandbox, and prints
// the figures of docs/performance.md, with their targets. It runs on Linux, through make bench.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/sandbox"
)

// part is a set of measurements that share a sandbox.
type part struct {
	name string
	run  func(*bench) error
}

var parts = []part{
	{"repositories", withPackages((*bench).repositories)},
	{"outdated", withPackages((*bench).outdated)},
	{"install", deploying("", [3]target{{ratio: 0.85, memoryRatio: 1}})},
	{"delay", deploying(distant, [3]target{{ratio: 0.3}, {ratio: 0.1}})},
	{"crowd", (*bench).crowd},
	{"check", withCertificates((*certificates).checks)},
	{"migrate", withCertificates((*certificates).migrations)},
	{"scale", withCertificates((*certificates).scale)},
	{"restore", withCertificates((*certificates).restores)},
}

// bench is one run's surroundings and results.
type bench struct {
	ctx     context.Context
	cluster *sandbox.Sandbox
	proxy   *proxy
	// dir holds the programs that were built, and the parts' files.
	dir, tools, corpus string
	rounds             int
	report             report
	// charts and refitFlags are for the parts that deploy.
	charts     []string
	refitFlags string
	// packages is a folder of packaged charts, for the parts that have many releases.
	packages string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx, corpus: os.Getenv("REFIT_CORPUS")}
	flag.IntVar(&b.rounds, "rounds", 3, "how often each chart is deployed; slower work runs less often, and quicker work more")
	flag.Func("chart", "a chart's `folder` and, after a space, flags for it; may be repeated", func(named string) error {
		b.charts = append(b.charts, named)
		return nil
	})
	flag.StringVar(&b.refitFlags, "refit-flags", "", "more `flags` for refit where it deploys a chart")
	flag.StringVar(&b.packages, "packages", "", "a `folder` with two packaged versions of each chart, for the repositories and outdated")
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q: use %s", name, strings.Join(model.Map(parts, func(p part) string { return p.name }), ", "))
		}
	}
	if b.corpus == "" || b.rounds < 1 {
		return errors.New("it needs REFIT_CORPUS, which CONTRIBUTING.md describes, and at least one round")
	}
	b.tools, err = sandbox.BinDir()
	if err != nil {
		return err
	}
	b.dir, err = os.MkdirTemp("", "refit-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	// What the linker has just written is cached in huge pages, which count in full as resident. So refit is copied, as Helm was.
	const build = `go build -o "$0" ./cmd/refit ./bench/peak && cd "$0" && mv refit linked && cp linked refit`
	if out, err := exec.CommandContext(ctx, "sh", "-c", build, b.dir).CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, out)
	}
	defer b.report.print(os.Stdout) // what was measured before an error still stands
	for _, p := range parts {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), p.name) {
			continue
		}
		if err := b.inSandbox(p.run); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

func (b *bench) inSandbox(run func(*bench) error) (err error) {
	b.cluster, err = sandbox.Start(b.ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	b.proxy, err = b.startProxy()
	if err != nil {
		return err
	}
	defer b.proxy.Close()
	return run(b)
}

func (b *bench) write(name, text string) error {
	file := filepath.Join(b.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600))
}

func (b *bench) fromCorpus(path ...string) (string, error) {
	data, err := os.ReadFile(filepath.Join(append([]string{b.corpus}, path...)...))
	return string(data), err
}
