package export_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// blocks returns the code of a page of the manual, of which there must be count blocks.
func (s shell) blocks(page, language string, count int) (code []string) {
	s.Helper()
	text, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		s.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		code = append(code, match[1])
	}
	if len(code) != count {
		s.Fatalf("%s has %d blocks of %s, and the test runs %d", page, len(code), language, count)
	}
	return code
}

// publishCertManager serves the widgets chart on loopback, under the name and versions that the manual uses.
func (s shell) publishCertManager() {
	s.Helper()
	if err := os.CopyFS(filepath.Join(s.dir, "cert-manager"), os.DirFS("testdata/widgets")); err != nil {
		s.Fatal(err)
	}
	for _, version := range []string{"v1.21.1", "v1.21.2"} {
		s.write("cert-manager/Chart.yaml", "apiVersion: v2\nname: cert-manager\nversion: "+version)
		s.run("helm", "package", "cert-manager", "--destination", "repository")
	}
	s.run("helm", "repo", "index", "repository")
	repository := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(s.dir, "repository"))))
	s.Cleanup(repository.Close)
	s.run("helm", "repo", "add", "jetstack", repository.URL)
}

const oldHelmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cert-manager, namespace: flux-system}
spec:
  interval: 1h
  targetNamespace: cert-manager
  chartRef: {kind: OCIRepository, name: theirs}
  values: {installCRDs: true, password: ` + password + `}
  valuesFrom: [{kind: ConfigMap, name: more}]
status:
  storageNamespace: flux-system
  history:
  - {name: cert-manager-cert-manager, namespace: cert-manager, version: 1, chartName: cert-manager, chartVersion: v1.21.1,
     status: deployed, digest: a, configDigest: b, firstDeployed: "2025-01-01T00:00:00Z", lastDeployed: "2025-01-01T00:00:00Z"}
`

func TestFluxPage(t *testing.T) {
	s := newShell(t)
	s.installFlux()
	s.publishCertManager()
	commands := s.blocks("flux.md", "sh", 2)
	takeOver, upgrade := commands[0], commands[1]
	const out = "clusters/prod/cert-manager"
	const fresh = "refit export flux cert-manager jetstack/cert-manager -n cert-manager -f values.yaml --out " + out

	s.write("values.yaml", "replicas: 2")
	s.contains(s.run("sh", "-ec", fresh), "Warning: If a HelmRelease already manages this release")
	if err := os.RemoveAll(filepath.Join(s.dir, out)); err != nil {
		t.Fatal(err)
	}

	// kubectl writes here what Flux's controllers would.
	apply := func(args ...string) {
		s.run("kubectl", append([]string{"apply", "--server-side", "--field-manager=kustomize-controller", "--validate=strict"}, args...)...)
	}
	get := func(template string) string {
		return s.run("kubectl", "get", "helmreleases", "--all-namespaces", "--output", "go-template={{range .items}}"+template+"{{end}}")
	}
	const kept = "{{.metadata.uid}} {{with .spec}}{{.releaseName}} {{.targetNamespace}} {{.storageNamespace}} {{index .valuesFrom 0}}{{end}}"
	s.write("theirs.yaml", oldHelmRelease)
	apply("--filename", "theirs.yaml")
	s.run("kubectl", "patch", "--filename", "theirs.yaml", "--subresource=status", "--type=merge", "--patch-file", "theirs.yaml")
	before := get(kept)

	s.write("FILE", "password: "+password)
	for _, step := range [][2]string{{takeOver, "v1.21.1"}, {upgrade, "v1.21.2"}} {
		output := s.run("sh", "-ec", step[0])
		if strings.Contains(output, password) || strings.Contains(output, "uninstalls") {
			t.Errorf("%s printed:\n%s", step[0], output)
		}
		s.run("sh", "-ec", regexp.MustCompile("kubectl create secret .*").FindString(output))
		apply("--kustomize", out)
		apply("--kustomize", out+"/release")
		if after := get(kept); after != before {
			t.Errorf("%s became %s", before, after)
		}
		s.contains(get("{{.spec.chart.spec.version}} {{.spec.values.installCRDs}} {{.spec.chartRef}}"), step[1]+" false <no value>")
		s.contains(get("{{.metadata.annotations}}"), "kustomize.toolkit.fluxcd.io/prune:disabled")

		// The password has moved into the Secret that the printed command made.
		s.contains(get("{{len .spec.valuesFrom}} {{.spec.values.password}}"), "2 <no value>")
		secret := get("{{(index .spec.valuesFrom 1).name}}")
		s.contains(s.run("kubectl", "get", "secret", secret, "-n", "flux-system", "--output", `go-template={{index .data "values.yaml" | base64decode}}`), password)
	}

	written := s.read(out + "/release/helmrelease.yaml")
	for command, want := range map[string]string{
		fresh: "to keep them, pass --helmrelease " + out + "/release/helmrelease.yaml",
		"refit export flux cert-manager jetstack/cert-manager --helmrelease - --out new <old.yaml":                      "needs RELEASE cert-manager-cert-manager",
		"refit export flux cert-manager-cert-manager jetstack/cert-manager -n default --helmrelease old.yaml --out new": "needs --namespace cert-manager",
		"refit export flux cert-manager-cert-manager " + widgets(t) + " --helmrelease old.yaml --out new":               "has the chart cert-manager, not widgets",
	} {
		output, err := s.try("sh", "-ec", command)
		s.contains(output, want)
		if _, missing := os.Stat(filepath.Join(s.dir, "new")); err == nil || missing == nil || s.read(out+"/release/helmrelease.yaml") != written {
			t.Errorf("%s succeeded or wrote", command)
		}
	}
}

// withContexts makes the sandbox the context prod. The current context fails the test if it is asked for more than its version.
func (s shell) withContexts() shell {
	s.Helper()
	current := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			s.Errorf("the current context got %s %s", r.Method, r.URL.Path)
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	s.Cleanup(current.Close)
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		s.Fatal(err)
	}
	config.Clusters["current"] = &api.Cluster{Server: current.URL}
	config.Contexts = map[string]*api.Context{"prod": config.Contexts[config.CurrentContext], "current": {Cluster: "current"}}
	config.CurrentContext = "current"
	file := filepath.Join(s.dir, "kubeconfig")
	if err := clientcmd.WriteToFile(*config, file); err != nil {
		s.Fatal(err)
	}
	s.env = append(s.env, "KUBECONFIG="+file)
	return s
}

func TestHelmfilePage(t *testing.T) {
	if !hasTool("helmfile") {
		t.Skip("helmfile comes only from conda-forge, which needs micromamba")
	}
	s := newShell(t)
	s.publishCertManager()
	page := s.blocks("helmfile.md", "yaml", 1)[0]
	const context = "    kubeContext: prod\n"
	helmfile := s.withContexts()

	// Helm alone refuses a CRD that kubectl has applied.
	s.write("values.yaml", "{installCRDs: true, group: helmfile.example.com}")
	s.write("crd.yaml", s.run("helm", "template", "repository/cert-manager-v1.21.1.tgz", "--values", "values.yaml", "--show-only", "templates/crd.yaml"))
	s.run("kubectl", "apply", "--filename", "crd.yaml")
	s.run("kubectl", "wait", "--for=condition=Established", "--filename", "crd.yaml")
	crd := func(field string) string {
		return s.run("kubectl", "get", "--filename", "crd.yaml", "--output", "jsonpath={.metadata."+field+"}")
	}
	leaves := func(what string, run func()) {
		t.Helper()
		before := crd("resourceVersion")
		if run(); crd("resourceVersion") != before {
			t.Fatalf("%s wrote the CRD", what)
		}
	}

	s.write("helmfile.yaml", page)
	for _, command := range []string{"template", "lint", "build"} {
		leaves(command, func() { helmfile.run("helmfile", command) })
	}
	s.contains(helmfile.run("helmfile", "sync"), "hook[presync] logs")
	s.contains(crd("annotations"), `"meta.helm.sh/release-namespace":"cert-manager"`)
	s.contains(s.run("helm", "list", "--namespace", "cert-manager"), "cert-manager-v1.21.1")

	// The other places of a context. helmfile prints the arguments of a hook that fails.
	unplaced := strings.Replace(page, context, "", 1)
	failing := strings.Replace(unplaced, "}}refit{{", "}}false{{", 1)
	for before, flags := range map[string][]string{
		"helmDefaults: {kubeContext: prod}\n":                 {},
		"environments: {default: {kubeContext: prod}}\n---\n": {},
		"": {"--kube-context", "prod"},
	} {
		s.write("helmfile.yaml", before+failing)
		output, _ := helmfile.try("helmfile", append(flags, "sync")...)
		s.contains(output, "--kube-context=prod")
	}
	s.write("helmfile.yaml", unplaced)
	output, err := s.try("helmfile", "sync")
	s.contains(fmt.Sprint(err, output), "set kubeContext")

	// Were the hook to run, it would create this CRD.
	s.write("values.yaml", "{installCRDs: true, group: unwanted.example.com}")
	s.write("helmfile.yaml", strings.Replace(page, context, context+"    installed: false\n", 1))
	helmfile.run("helmfile", "sync")
	if left := s.run("helm", "list", "--short", "--namespace", "cert-manager") +
		s.run("kubectl", "get", "crd", "widgets.unwanted.example.com", "--ignore-not-found"); left != "" {
		t.Errorf("installed: false left %s", left)
	}
}
