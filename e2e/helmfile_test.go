package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/sandbox"
)

// platform is a helmfile with an operator, and a shop that has one of its Widgets.
type platform struct {
	ns, binary string
	// crd is the folder of the operator's chart that has it, or "" for none.
	crd                         string
	keep, claim, noField        bool
	version, selector, image    string
	colours, colour, accessMode string
	// broken is a template of the operator's that cannot be deployed, or "".
	broken                string
	uninstalled, unlisted bool
	// shared says that the shop has the operator's ConfigMap too.
	shared bool
}

var platformChanges = map[string]func(*platform){
	"image":          func(p *platform) { p.image = "operator:2" },
	"selector":       func(p *platform) { p.selector = "new" },
	"drop claim":     func(p *platform) { p.claim = false },
	"access mode":    func(p *platform) { p.accessMode = "ReadWriteMany" },
	"move CRD":       func(p *platform) { p.crd = map[string]string{"crds": "templates", "templates": "crds"}[p.crd] },
	"drop CRD":       func(p *platform) { p.crd = "" },
	"drop field":     func(p *platform) { p.noField = true },
	"next version":   func(p *platform) { p.version = "v2" },
	"allow blue":     func(p *platform) { p.colours = "red, blue" },
	"use blue":       func(p *platform) { p.colour = "blue" },
	"allow, use":     func(p *platform) { p.colours, p.colour = "red, blue", "blue" },
	"keep":           func(p *platform) { p.keep = !p.keep },
	"uninstall":      func(p *platform) { p.uninstalled = true },
	"unlist":         func(p *platform) { p.unlisted = true },
	"share":          func(p *platform) { p.shared = true },
	"fail to render": func(p *platform) { p.broken = `{{ required "a licence" .Values.licence }}` },
	"retired API": func(p *platform) {
		p.broken = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: 1}"
	},
	"invalid port": func(p *platform) {
		p.broken = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: 123456}]}"
	},
}

func (p platform) files(version string) map[string]string {
	annotations, field := "{}", "size: {type: integer}"
	if p.keep {
		annotations = "{helm.sh/resource-policy: keep}"
	}
	if p.noField {
		field = "other: {type: integer}"
	}
	config := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n"
	files := map[string]string{
		"op/Chart.yaml":            "apiVersion: v2\nname: op\nversion: " + version,
		"op/templates/config.yaml": config,
		"op/templates/broken.yaml": p.broken,
		"op/templates/web.yaml": fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: main, image: %[2]q}]}`, p.selector, p.image),
		"shop/Chart.yaml":          "apiVersion: v2\nname: shop\nversion: 1.0.0",
		"shop/templates/sign.yaml": fmt.Sprintf("apiVersion: %s.test/%s\nkind: Widget\nmetadata: {name: sign}\nspec: {colour: {{ .Values.colour }} }", p.ns, p.version),
	}
	if p.shared {
		files["shop/templates/config.yaml"] = config
	}
	if p.claim {
		files["op/templates/claim.yaml"] = fmt.Sprintf("apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: orders, annotations: %s}\nspec: {accessModes: [%s], resources: {requests: {storage: 1Gi}}}", annotations, p.accessMode)
	}
	if p.crd != "" {
		files["op/"+p.crd+"/crd.yaml"] = fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s.test, annotations: %[2]s}
spec:
  group: %[1]s.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: %[3]s
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {%[4]s, colour: {type: string, enum: [%[5]s]}}}`, p.ns, annotations, p.version, field, p.colours)
	}
	op := fmt.Sprintf("- {name: op, namespace: %s, chart: ./op, installed: %t}\n", p.ns, !p.uninstalled)
	needs := "[op]"
	if p.uninstalled || p.unlisted {
		needs = "[]"
	}
	if p.unlisted {
		op = ""
	}
	files["helmfile.yaml"] = fmt.Sprintf("releases:\n%s- {name: shop, namespace: %s, chart: ./shop, needs: %s, values: [{colour: %s}]}\n", op, p.ns, needs, p.colour)
	return files
}

// TestHelmfileOracle checks a generated change, and then has the real helmfile sync it. The check must block if, and only
// if, the sync fails or loses data. make test-helmfile sets REFIT_CHANGES; REFIT_SEED is that of the first.
func TestHelmfileOracle(t *testing.T) {
	if found, _ := condition("helmfile"); !found {
		t.Skip("helmfile comes only from conda-forge, which needs micromamba")
	}
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("REFIT_CHANGES"), "0"))
	if count == 0 {
		t.Skip("make test-helmfile runs it")
	}
	first, _ := strconv.Atoi(cmp.Or(os.Getenv("REFIT_SEED"), "1"))
	sb := startCluster(t)
	for seed := first; seed < first+count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			syncAndCompare(t, sb, seed)
		})
	}
}

func syncAndCompare(t *testing.T, sb *sandbox.Sandbox, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	p := platform{
		ns: fmt.Sprintf("helmfile-%d", seed), binary: []string{"helm4", "helm4", "helm3", "refit"}[random.IntN(4)], crd: []string{"crds", "templates"}[random.IntN(2)],
		keep: random.IntN(3) == 0, claim: random.IntN(3) > 0, version: "v1", selector: "web", image: "operator:1", colours: "red", colour: "red", accessMode: "ReadWriteOnce",
	}
	home := t.TempDir()
	dir := filepath.Join(home, "repo")
	binary := filepath.Join(toolsDir, p.binary)
	if p.binary == "refit" {
		binary = filepath.Join(refitDir, "refit")
	}
	run := func(program string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + toolsDir + ":" + os.Getenv("PATH"), "HOME=" + home, "KUBECONFIG=" + sb.Kubeconfig}
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, stderr.String())
		}
		return string(out), err
	}
	sync := func() error {
		_, err := run(filepath.Join(toolsDir, "helmfile"), "--helm-binary", binary, "--quiet", "sync", "--skip-deps")
		return err
	}
	lay := func(version string) {
		must(t, os.RemoveAll(dir))
		for name, text := range p.files(version) {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600))
		}
	}

	lay("1.0.0")
	must(t, sync())
	widgets := dynamic.NewForConfigOrDie(sb.Config).Resource(schema.GroupVersionResource{Group: p.ns + ".test", Version: "v1", Resource: "widgets"}).Namespace(p.ns)
	_, err := widgets.Create(t.Context(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": p.ns + ".test/v1", "kind": "Widget", "metadata": map[string]any{"name": "by-hand"}, "spec": map[string]any{"size": 3},
	}}, metav1.CreateOptions{})
	must(t, err)

	hadClaim := p.claim
	names := slices.Sorted(maps.Keys(platformChanges))
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:1+random.IntN(2)]
	for _, name := range names {
		platformChanges[name](&p)
	}
	lay("2.0.0")
	report, err := run(filepath.Join(refitDir, "refit"), "check", "helmfile.yaml", "--helm-binary", binary, "-o", "json")
	var result refit.Result
	if json.Unmarshal([]byte(report), &result) != nil {
		t.Fatal(err)
	}

	harm := sync()
	if harm == nil && hadClaim {
		claim, err := kubernetes.NewForConfigOrDie(sb.Config).CoreV1().PersistentVolumeClaims(p.ns).Get(t.Context(), "orders", metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && claim.DeletionTimestamp != nil {
			harm = errors.New("the PVC is deleted")
		}
	}
	if harm == nil {
		harm = widgetHarm(run, p)
	}
	t.Logf("%s, %q: %s; harm: %t", p.binary, names, result.Status, harm != nil)
	if blocked := result.Status == refit.Blocked; blocked != (harm != nil) {
		t.Errorf("%+v\nthe check says %s: %+v\nthe sync: %v", p, result.Status, result.Findings, harm)
	}
}

// widgetHarm goes by the CRD, since the server takes a moment to delete or prune the objects.
func widgetHarm(run func(string, ...string) (string, error), p platform) error {
	out, err := run(filepath.Join(toolsDir, "kubectl"), "get", "crd", "widgets."+p.ns+".test", "-o", "jsonpath={.metadata.deletionTimestamp}|{.spec.versions[?(@.storage)].schema}")
	switch {
	case err != nil || !strings.HasPrefix(out, "|"):
		return errors.New("the CRD is deleted")
	case !strings.Contains(out, `"size"`):
		return errors.New("the Widget has lost its size")
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
