package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The corpus holds what the chart rendered. These templates give that text back
// the chart's namespace and its switches for CRDs.
const (
	installTemplate = `{{ .Files.Get "install.yaml" | replace "namespace: cert-manager" (print "namespace: " .Release.Namespace) }}`
	crdsTemplate    = `{{ if or .Values.installCRDs (.Values.crds).enabled }}{{ .Files.Get "crds.yaml" }}{{ end }}`
)

func corpusFile(t *testing.T, path ...string) string {
	t.Helper()
	corpus := os.Getenv("REFIT_CORPUS")
	if corpus == "" {
		t.Skip("REFIT_CORPUS does not name a corpus of real operators' manifests")
	}
	data, err := os.ReadFile(filepath.Join(corpus, "cert-manager", filepath.Join(path...)))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withoutWebhooks leaves out what would call a container, since none runs.
func withoutWebhooks(manifest string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(manifest, "\n---\n"), func(doc string) bool {
		return strings.Contains(doc, "\nkind: MutatingWebhookConfiguration") || strings.Contains(doc, "\nkind: ValidatingWebhookConfiguration")
	}), "\n---\n")
}

// serveCertManager returns the URL of a chart repository with those versions.
func (s *stack) serveCertManager(versions ...string) string {
	s.t.Helper()
	for _, version := range versions {
		s.write(version+"/Chart.yaml", "apiVersion: v2\nname: cert-manager\nversion: "+version+"\nappVersion: "+version)
		s.write(version+"/install.yaml", withoutWebhooks(corpusFile(s.t, version, "install.yaml")))
		s.write(version+"/crds.yaml", corpusFile(s.t, version, "crds.yaml"))
		s.write(version+"/templates/install.yaml", installTemplate)
		s.write(version+"/templates/crds.yaml", crdsTemplate)
		s.run("helm package " + version + " --destination repo")
	}
	s.run("helm repo index repo")
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(s.dir, "repo"))))
	s.t.Cleanup(server.Close)
	return server.URL
}

// documented returns the YAML example of docs/pulumi.md, without its heading lines.
func (s *stack) documented() string {
	s.t.Helper()
	page, err := os.ReadFile("../../docs/pulumi.md")
	s.must(err)
	_, example, _ := strings.Cut(string(page), "runtime: yaml\n")
	example, _, _ = strings.Cut(example, "```")
	return example
}

func TestCertManager(t *testing.T) {
	t.Parallel()
	objects := corpusFile(t, "objects.yaml")
	s := newStack(t, "certs")
	repo := s.serveCertManager("v1.14.7", "v1.17.4")
	deployments := func(namespace, want string) {
		t.Helper()
		s.prints("kubectl get deployments -o jsonpath={.items[*].metadata.name} -n "+namespace, want)
	}
	const all = "cert-manager cert-manager-cainjector cert-manager-webhook"

	// A program as it is written for Pulumi's component.
	s.program(`
resources:
  cert-manager:
    type: refit:index:CertManager
    properties:
      repo: ` + repo + `
      installCRDs: true
      helmOptions: {namespace: NAME, createNamespace: true, version: v1.14.7}
`)
	s.up()
	if got := s.release(); got.Name != "cert-manager" || got.ChartVersion != "v1.14.7" || len(got.CRDs) != 6 {
		t.Fatalf("the outputs are %+v", got)
	}
	s.keep(objects)
	s.settled()

	s.run("pulumi destroy --yes --skip-preview")
	deployments("NAME", "")
	s.kept()
	s.run("pulumi up --yes --skip-preview")
	deployments("NAME", all)
	s.kept()

	// The manual's example has another namespace and a later version.
	s.program(s.documented())
	s.change("    properties:\n", "    properties:\n      repo: "+repo+"\n")
	s.lacks(s.up("Plan to move cert-manager/cert-manager", "1 updated"), "replaced")
	if got := s.release(); got.Namespace != "cert-manager" || got.ChartVersion != "v1.17.4" || len(got.CRDs) != 6 {
		t.Fatalf("the outputs are %+v", got)
	}
	deployments("NAME", "")
	deployments("cert-manager", all)
	s.kept()
	s.settled()
	s.run("pulumi refresh --yes --skip-preview --expect-no-changes")
}
