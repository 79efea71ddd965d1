package export_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
)

const password = "correct-horse"

// chartSources publishes the widgets chart on loopback, and returns the
// arguments that name it: as a folder, by --repo, as repo/name, and in a registry.
func chartSources(s shell) [][]string {
	s.Helper()
	chart := widgets(s.T)
	files := http.FileServer(http.Dir(filepath.Join(s.dir, "repository")))
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	}))
	s.Cleanup(repository.Close)
	images := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	s.Cleanup(images.Close)
	oci := strings.Replace(images.URL, "http://", "oci://", 1) + "/charts"

	s.run("helm", "package", chart, "--destination", "repository")
	s.run("helm", "repo", "index", "repository")
	s.run("helm", "repo", "add", "ours", repository.URL, "--username", "me", "--password", password)
	s.run("helm", "push", "repository/widgets-1.2.3.tgz", oci, "--plain-http")
	return [][]string{
		{chart},
		{"widgets", "--repo", repository.URL, "--username", "me", "--password", password, "--version", "^1"},
		{"ours/widgets"},
		{oci + "/widgets", "--plain-http"},
	}
}

func TestRemoteCharts(t *testing.T) {
	s := newShell(t)
	sources := chartSources(s)
	repository, oci := sources[1][2], sources[3][0]
	fromRepository := []string{"kind: HelmRepository", "url: " + repository + "\n", "chart: widgets\n", `version: "1.2.3"`, "name: w-auth"}
	for i, want := range map[int]struct{ flux, argo []string }{
		1: {fromRepository, []string{"repoURL: " + repository + "\n"}},
		2: {fromRepository, []string{"repoURL: " + repository + "\n"}},
		3: {
			[]string{"kind: OCIRepository", "url: " + oci + "\n", `tag: "1.2.3"`, "insecure: true", "chartRef:"},
			[]string{"repoURL: " + strings.TrimSuffix(strings.TrimPrefix(oci, "oci://"), "/widgets") + "\n"},
		},
	} {
		flux, argo := fmt.Sprint("flux", i), fmt.Sprint("argo", i)
		all := s.run("refit", append([]string{"export", "flux", "w", "--out", flux}, sources[i]...)...)
		all += s.run("refit", append([]string{"export", "argocd", "w", "--out", argo, "--git-url", "git@example.com:f.git"}, sources[i]...)...)
		release, applications := s.read(flux+"/release/source.yaml")+s.read(flux+"/release/helmrelease.yaml"), s.read(argo+"/applications.yaml")
		for _, text := range want.flux {
			s.contains(release, text)
		}
		for _, text := range append(want.argo, "chart: widgets\n", `targetRevision: "1.2.3"`) {
			s.contains(applications, text)
		}
		if strings.Contains(all+release+applications, password) {
			t.Errorf("the export of %s gives the password away", sources[i][0])
		}
		if _, err := os.Stat(filepath.Join(s.dir, flux, "chart")); err == nil {
			t.Errorf("%s was copied", sources[i][0])
		}
	}
}

func (s shell) installFlux() {
	s.Helper()
	if !hasTool("flux") {
		s.Skip("flux comes only from conda-forge, which needs micromamba")
	}
	s.write("flux.yaml", s.run("flux", "install", "--export"))
	s.run("kubectl", "apply", "--server-side", "--filename", "flux.yaml")
	s.run("kubectl", "wait", "--for=condition=Established", "crd", "--selector", "app.kubernetes.io/part-of=flux")
}

func TestFluxAccepts(t *testing.T) {
	s := newShell(t)
	s.installFlux()

	// A chart without a switch gives the HelmRelease a post-renderer.
	if err := os.CopyFS(filepath.Join(s.dir, "stuck"), os.DirFS("testdata/widgets")); err != nil {
		t.Fatal(err)
	}
	s.write("stuck/templates/crd.yaml", strings.Replace(s.read("stuck/templates/crd.yaml"), ".Values.installCRDs", "true", 1))

	for i, chart := range append(chartSources(s), []string{"./stuck"}) {
		out := fmt.Sprint("export", i)
		s.run("refit", append([]string{"export", "flux", "widgets", "--out", out, "--set", "replicas=2,greeting=null"}, chart...)...)
		built := s.run("kustomize", "build", out)
		for name, dir := range map[string]string{"widgets-crds": "crds", "widgets": "release", "widgets-resources": "resources"} {
			built += "\n---\n" + s.run("flux", "build", "kustomization", name, "--dry-run",
				"--path", filepath.Join(out, dir), "--kustomization-file", filepath.Join(out, "kustomizations.yaml"))
		}
		s.write("built.yaml", built)
		accepted := s.run("kubectl", "apply", "--server-side", "--dry-run=server", "--validate=strict", "--filename", "built.yaml", "--output", "yaml")
		for _, want := range []string{"kind: HelmRelease", "name: widgets-resources", "plural: widgets", "replicas: 2", "greeting: null"} {
			s.contains(accepted, want)
		}
	}
}
