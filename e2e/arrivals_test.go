package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/doing/backup"
)

// TestArrivals creates Widgets, Secrets and PVCs at random moments of a purge,
// an upgrade and an undo, and wants each one alive afterwards, or in a backup.
func TestArrivals(t *testing.T) {
	const setUp = "edit hook.yaml failing.yaml task:1 crashes\nchart small crd.yaml\nchart large crd.yaml config.yaml secret.yaml widgets.yaml\n"
	scenarios := map[string]string{
		"purge":   "refit apply op ./large\narrivals %d\nrefit uninstall op --purge --yes --concurrency 1\n",
		"upgrade": "refit apply op ./large\narrivals %d\nrefit apply op ./small --concurrency 1\n",
		"undo": "refit apply op ./small\ncp failing.yaml large/templates\narrivals %d\n" +
			"! refit apply op ./large --concurrency 1\nstdout 'was undone'\n",
	}
	seeds := 3
	if os.Getenv("REFIT_FAULTS") == "all" {
		seeds = 40
	}
	all := map[string]string{}
	for name, text := range scenarios {
		for seed := range seeds {
			all[fmt.Sprintf("%s-%d", name, seed)] = setUp + fmt.Sprintf(text, seed)
		}
	}
	runScripts(t, scripts(t, all), startCluster(t))
}

// newcomers creates objects between two of refit's requests.
type newcomers struct {
	*world
	random *rand.Rand
	api    dynamic.Interface

	mu   sync.Mutex
	left int // arrivals
	gap  int // moments until the next
	// window holds the resources that refit has listed, and done nothing since but list and delete.
	window  map[string]bool
	deleted bool // by the last request
	made    []newcomer
	errs    []error
}

type newcomer struct {
	resource string
	obj      *unstructured.Unstructured
}

var (
	listing = regexp.MustCompile(`^read GET /(api|apis/[^/]+)/[^/]+(/namespaces/[^/]+)?/[^/]+$`)
	ownKind = regexp.MustCompile(`/(widgets|secrets|persistentvolumeclaims)$`)
)

// arrivals SEED makes objects arrive during the next refit, and then checks that none is lost.
func arrivals(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	n := &newcomers{
		world: w, random: rand.New(rand.NewPCG(uint64(number(ts, args[0])), 1)), api: dynamic.NewForConfigOrDie(w.cluster.Config),
		left: 3, window: map[string]bool{},
	}
	n.gap = n.random.IntN(20)
	w.proxy.mu.Lock()
	defer w.proxy.mu.Unlock()
	w.proxy.intercept = func(line string, _ http.ResponseWriter, _ func(http.ResponseWriter)) bool {
		n.before(line)
		return false
	}
	w.afterwards = func() {
		w.proxy.standBack()
		n.verify(ts)
	}
}

// before is called as each request arrives.
func (n *newcomers) before(line string) {
	if strings.Contains(line, "/leases") || strings.HasPrefix(line, "watch") { // these come beside the others
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	deletes, lists := strings.HasPrefix(line, "write DELETE"), listing.MatchString(line)
	if !deletes && !lists && !n.deleted { // a read after a delete is how it is retried
		clear(n.window)
	}
	if n.deleted = deletes; lists {
		defer func() { n.window[path.Base(line)] = true }()
	}
	if n.left == 0 || lists && !ownKind.MatchString(line) {
		return
	}
	if n.gap--; n.gap < 0 && n.arrive(deletes && strings.Contains(line, "/customresourcedefinitions/")) {
		n.left, n.gap = n.left-1, n.random.IntN(12)
	}
}

func (n *newcomers) in(resource string) dynamic.ResourceInterface {
	gv := schema.GroupVersion{Version: "v1"}
	if resource == "widgets" {
		gv.Group = n.ns + ".test"
	}
	return n.api.Resource(gv.WithResource(resource)).Namespace(n.ns)
}

// arrive gives one of the release's objects new dependents, and makes a Widget with some of its own.
func (n *newcomers) arrive(crdGoes bool) bool {
	before := len(n.made)
	owners := [][2]string{{"configmaps", "settings"}, {"secrets", "login"}, {"widgets", "banner"}, {"widgets", "footer"}}
	n.random.Shuffle(len(owners), func(i, j int) { owners[i], owners[j] = owners[j], owners[i] })
	for _, candidate := range owners {
		owner, err := n.in(candidate[0]).Get(context.Background(), candidate[1], metav1.GetOptions{})
		if err != nil {
			continue
		}
		for _, resource := range []string{"widgets", "secrets", "persistentvolumeclaims"} {
			if !n.window[resource] && !crdGoes {
				n.create(resource, owner)
			}
		}
		break
	}
	if len(n.made) > before && !crdGoes {
		if widget := n.create("widgets", nil); widget != nil {
			n.create("persistentvolumeclaims", widget)
			n.create("secrets", widget)
		}
	}
	return len(n.made) > before
}

func (n *newcomers) create(resource string, owner *unstructured.Unstructured) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]map[string]any{
		"widgets": {"apiVersion": n.ns + ".test/v1", "kind": "Widget", "spec": map[string]any{"size": int64(1)}},
		"secrets": {"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"key": "irreplaceable"}},
		"persistentvolumeclaims": {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": map[string]any{
			"accessModes": []any{"ReadWriteOnce"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Gi"}},
		}},
	}[resource]}
	obj.SetName(fmt.Sprint("late-", len(n.made)))
	if owner != nil {
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()}})
	}
	obj, err := n.in(resource).Create(context.Background(), obj, metav1.CreateOptions{})
	if err == nil {
		n.made = append(n.made, newcomer{resource, obj})
		return obj
	}
	if resource != "widgets" { // whose CRD may be going
		n.errs = append(n.errs, err)
	}
	return nil
}

// lasts reports whether an object is there, and so are its owners. That saves waiting for the garbage collector.
func (n *newcomers) lasts(ts *testscript.TestScript, resource, name string) bool {
	live, err := n.in(resource).Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false
	}
	ts.Check(err)
	for _, ref := range live.GetOwnerReferences() {
		if !n.lasts(ts, strings.ToLower(ref.Kind)+"s", ref.Name) {
			return false
		}
	}
	return live.GetDeletionTimestamp() == nil
}

func (n *newcomers) verify(ts *testscript.TestScript) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.made) == 0 || len(n.errs) > 0 {
		ts.Fatalf("%d objects arrived; errors: %v", len(n.made), n.errs)
	}
	files, err := filepath.Glob(ts.MkAbs("state/refit/*.tar.gz"))
	ts.Check(err)
	var sources []backup.Source
	for _, file := range files {
		sources = append(sources, backup.FromBytes(file, []byte(ts.ReadFile(file))))
	}
	for name, data := range savedArchives(ts, n.ns) {
		sources = append(sources, backup.FromBytes(name, data))
	}
	archives, err := backup.Open(sources)
	ts.Check(err)
	saved := map[types.UID]bool{}
	ts.Check(archives.Each(func(obj *unstructured.Unstructured) error {
		saved[obj.GetUID()] = obj.GetKind() != "PersistentVolumeClaim"
		return nil
	}))
	for _, made := range n.made {
		if !saved[made.obj.GetUID()] && !n.lasts(ts, made.resource, made.obj.GetName()) {
			ts.Fatalf("%s %s, made with the owners %v, is lost", made.obj.GetKind(), made.obj.GetName(), made.obj.GetOwnerReferences())
		}
	}
	ts.Logf("%d objects arrived, and %d backups were written", len(n.made), len(sources))
}
