package export_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestCorpusCharts takes a release of each project: of the largest ones, the
// older and smaller.
func TestCorpusCharts(t *testing.T) {
	for _, release := range []string{
		"argo-cd/v5.55.0", "cert-manager/v1.21.1", "gateway-api/v1.2.0-standard", "kube-prometheus-stack/v55.11.0",
		"kyverno/v3.1.5", "lvm-localpv/v1.5.0", "metallb/v0.16.1", "traefik/v41.3.0",
	} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			source := corpus(t, release)
			name, _, _ := strings.Cut(release, "/")
			installChart(newShell(t), "helm4", name, source, "templates")
			installChart(newShell(t), "helm3", name, source, "crds", "--static")
		})
	}
}

const tooLarge = "too large for a Helm release record"

func installChart(s shell, helm, name, source, folder string, flags ...string) {
	s.Helper()
	remarks := s.run("refit", append([]string{"export", "chart", source, "--out", "chart"}, flags...)...)
	s.run(helm, "lint", "--strict", "chart")
	s.run(helm, "install", name, "chart")
	if strings.Contains(remarks, tooLarge) {
		s.Errorf("Helm took a chart of which refit said:\n%s", remarks)
	}
	s.run(helm, "uninstall", name)
	// This fails for a CRD that was never installed, or that went with the release.
	s.run("kubectl", append([]string{"delete", "crd"}, crdNames(s, filepath.Join("chart", folder))...)...)
}

// TestChartTooLarge checks the warning against what Helm does. Random text
// does not compress, and a template is in the record twice.
func TestChartTooLarge(t *testing.T) {
	s := newShell(t)
	var noise strings.Builder
	for noise.Len() < 750_000 {
		noise.WriteString(rand.Text())
	}
	s.write("large.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tomes.example.com},
  spec: {group: example.com, names: {kind: Tome, plural: tomes}, scope: Cluster, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, description: `+noise.String()+`}}}]}}`)
	s.contains(s.run("refit", "export", "chart", "large.yaml", "--out", "chart"), tooLarge)
	refusal, _ := s.try("helm", "install", "large", "chart")
	s.contains(refusal, "1048576")
	installChart(s, "helm", "large", "large.yaml", "crds", "--static")
}

func crdNames(s shell, dir string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(s.dir, dir))
	if err != nil {
		s.Fatal(err)
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && name != "kustomization" {
			names = append(names, name)
		}
	}
	return names
}

// TestVersionAcceptsExport has the sandbox's own kubectl apply, with validation
// on, what was exported for the sandbox's version.
func TestVersionAcceptsExport(t *testing.T) {
	for _, c := range []struct{ release, objects string }{
		{"cert-manager/v1.21.1", "../objects.yaml"},
		{"cert-manager/v0.11.0", ""},
		{"gateway-api/v1.2.0-experimental", ""},
		{"metallb/v0.16.1", ""},
		{"traefik/v41.3.0", ""},
	} {
		t.Run(c.release, func(t *testing.T) {
			source, s := corpus(t, c.release), newShell(t)
			s.run("refit", "export", "crds", source, "--kube-version", fmt.Sprintf("1.%d", minor), "--out", "crds")
			applied := s.run("kubectl", "apply", "--validate=true", "--kustomize", "crds")
			names := crdNames(s, "crds")
			if got := strings.Count(applied, " created"); got != len(names) || strings.Contains(applied, "unknown field") {
				t.Errorf("%d of %d CRDs were created:\n%s", got, len(names), applied)
			}
			s.run("kubectl", append([]string{"wait", "--for=condition=Established", "crd"}, names...)...)
			if c.objects != "" {
				applyObjects(newShell(t), filepath.Join(filepath.Dir(source), c.objects))
			}
			s.run("kubectl", append([]string{"delete", "crd"}, names...)...)
		})
	}
}

// applyObjects takes a new shell, whose kubectl has not yet cached discovery.
func applyObjects(s shell, file string) {
	s.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		s.Fatal(err)
	}
	made := map[string]bool{"default": true}
	for line := range strings.Lines(string(text)) {
		if namespace, ok := strings.CutPrefix(strings.TrimRight(line, "\n"), "  namespace: "); ok && !made[namespace] {
			made[namespace] = true
			s.run("kubectl", "create", "namespace", namespace)
		}
	}
	s.contains(s.run("kubectl", "apply", "--validate=true", "--filename", file), "certificate.cert-manager.io/")
}

// TestOversizedCRD checks the note against what kubectl does.
func TestOversizedCRD(t *testing.T) {
	source, s := corpus(t, "argo-cd/v10.1.1"), newShell(t)
	s.contains(s.run("refit", "export", "crds", source, "--out", "crds"),
		"Use `kubectl apply --server-side`: a plain `kubectl apply` cannot hold applicationsets.argoproj.io in")
	refusal, _ := s.try("kubectl", "apply", "--dry-run=server", "--filename", "crds/applicationsets.argoproj.io.yaml")
	s.contains(refusal, "Too long")
	s.run("kubectl", "apply", "--dry-run=server", "--filename", "crds/applications.argoproj.io.yaml")
	s.run("kubectl", "apply", "--dry-run=server", "--server-side", "--force-conflicts", "--kustomize", "crds")
}

// TestArgoCDAccepts is no script, because scripts run beside each other and
// other tests remove Argo CD's CRDs.
func TestArgoCDAccepts(t *testing.T) {
	source, s := corpus(t, "argo-cd/v10.1.1"), newShell(t)
	s.run("kubectl", "apply", "--server-side", "--filename", source)
	s.run("kubectl", "wait", "--for=condition=Established", "crd", "applications.argoproj.io")
	s.run("kubectl", "create", "namespace", "argocd")
	for i, chart := range chartSources(s) {
		out := fmt.Sprint("export", i)
		s.run("refit", append([]string{"export", "argocd", "widgets", "--git-url", "https://git.example.com/fleet.git", "--out", out,
			"--set", "installCRDs=true,replicas=2"}, chart...)...)
		s.run("kustomize", "build", out, "--output", out+".yaml")
		accepted := s.run("kubectl", "create", "--dry-run=server", "--validate=strict", "--filename", out+".yaml")
		if strings.Count(accepted, "application.argoproj.io/widgets") != 3 {
			t.Errorf("want three Applications for %v:\n%s", chart, accepted)
		}
		s.run("kubectl", "apply", "--server-side", "--dry-run=server", "--validate=strict", "--kustomize", out+"/crds")
	}
	s.run("kubectl", "delete", "--filename", source)
}
