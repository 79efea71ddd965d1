package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// teamSize is how many releases share a namespace and a Kustomization.
const teamSize = 5

// member is one release of a fleet.
type member struct {
	published
	release, team string
}

// fleet is the releases of a Flux repository.
type fleet []member

// newFleet has each single chart once, spread evenly, and the others in turn.
func newFleet(charts []published, size int) fleet {
	singles := slices.DeleteFunc(slices.Clone(charts), func(p published) bool { return !p.single })
	others := slices.DeleteFunc(slices.Clone(charts), func(p published) bool { return p.single })
	f := make(fleet, size)
	for i := range f {
		chart := others[i%len(others)]
		if i%3 == 1 && i/3 < len(singles) {
			chart = singles[i/3]
		}
		f[i] = member{chart, fmt.Sprintf("app-%d", i), fmt.Sprintf("team-%d", i/teamSize)}
	}
	return f
}

func (f fleet) teams() []fleet { return slices.Collect(slices.Chunk(f, teamSize)) }

const fleetURL = "https://git.example.com/fleet.git"

func kustomization(name, path string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: %s
  namespace: flux-system
spec:
  interval: 10m
  path: ./%s
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
`, name, path)
}

func (m member) helmRelease(version string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  namespace: %s
spec:
  interval: 1h
  chart:
    spec:
      chart: %s
      version: %s
      sourceRef: {kind: HelmRepository, name: %[3]s, namespace: flux-system}
  upgrade: {crds: CreateReplace}
`, m.release, m.team, m.name, version)
}

// writeFleet makes a Git checkout, in which the releases that are bumped have the newest version.
func (b *bench) writeFleet(dir string, f fleet, bumped ...member) error {
	files := map[string]string{"cluster/sync.yaml": kustomization("flux-system", "cluster") + fmt.Sprintf(`---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system}, spec: {interval: 1m, url: %q, ref: {branch: main}}}
`, fleetURL)}
	for _, m := range f {
		version := oldest
		if slices.Contains(bumped, m) {
			version = newest
		}
		files[filepath.Join("teams", m.team, m.release+".yaml")] = m.helmRelease(version)
		files[filepath.Join("teams", m.team, "namespace.yaml")] = "{apiVersion: v1, kind: Namespace, metadata: {name: " + m.team + "}}\n"
		files[filepath.Join("cluster", m.team+".yaml")] = kustomization(m.team, "teams/"+m.team)
		files[filepath.Join("cluster", m.name+".yaml")] = fmt.Sprintf(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: %s, namespace: flux-system}, spec: {interval: 1h, url: %q}}\n", m.name, m.url)
	}
	err := b.shell("rm -rf " + dir)
	for name, text := range files {
		err = errors.Join(err, b.write(filepath.Join(dir, name), text))
	}
	return errors.Join(err, b.shell("cd "+dir, "git init -q -b main", "git remote add origin "+fleetURL, "git add .", "git -c user.name=bench -c user.email=bench@example.com commit -qm fleet"))
}

// baseline is the script that builds and renders a checkout with Flux's and Helm's own programs.
func (f fleet) baseline(dir string) string {
	lines := []string{"set -e", "cd " + dir, "flux build kustomization flux-system --path cluster --kustomization-file cluster/sync.yaml --dry-run > /dev/null"}
	for _, team := range f.teams() {
		lines = append(lines, fmt.Sprintf("flux build kustomization %s --path teams/%[1]s --kustomization-file cluster/%[1]s.yaml --dry-run > /dev/null", team[0].team))
	}
	return strings.Join(lines, "\n") + "\n" + f.templates()
}

// templateFlags give Helm a version that the charts accept.
const templateFlags = "--kube-version 1.34"

func (f fleet) templates() string {
	var script strings.Builder
	for _, m := range f {
		fmt.Fprintf(&script, "helm4 template %s %s/%[2]s -n %s --version %s %s > /dev/null\n", m.release, m.name, m.team, newest, templateFlags)
	}
	return script.String() + "echo finished\n"
}
