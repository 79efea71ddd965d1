// Package flux holds `refit check` to what Flux's own kustomize-controller and helm-controller do.
//
// Each seed draws a small repository and a change to it. The repository is deployed, the change is
// checked and then merged, and what Flux made of it is compared with the blockers. All changes share
// one control plane. `make test-flux` builds what they need into the root's bin.
package flux

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// patience only keeps a broken test from hanging.
const patience = 4 * time.Minute

var (
	kustomizations  = schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}
	helmReleases    = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	helmCharts      = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "helmcharts"}
	gitRepositories = helmCharts.GroupVersion().WithResource("gitrepositories")
	definitions     = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	namespaces      = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	claims          = namespaces.GroupVersion().WithResource("persistentvolumeclaims")
	secrets         = namespaces.GroupVersion().WithResource("secrets")
)

var (
	bin     string // the root's
	cluster *sandbox.Sandbox
	client  dynamic.Interface
	watched dynamicinformer.DynamicSharedInformerFactory
	// web serves the artifacts and the chart repositories.
	web *httptest.Server
)

func TestMain(m *testing.M) {
	runtime.LockOSThread() // the controllers are killed when the thread that started them ends
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if bin, err = filepath.Abs("../bin"); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(bin, "flux", "crds.yaml")); err != nil {
		return errors.Join(err, errors.New("run `make test-flux`"))
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if cluster, err = sandbox.Start(ctx, sandbox.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := prepare(ctx); err != nil {
		return err
	}
	web = httptest.NewServer(published)
	defer web.Close()
	for name, flags := range map[string][]string{"kustomize-controller": {"--no-remote-bases"}, "helm-controller": nil} {
		stop, err := startController(ctx, name, flags)
		if err != nil {
			return err
		}
		defer stop()
	}
	m.Run()
	fmt.Println(&figures)
	return nil
}

// prepare installs Flux's CRDs and the readers' roles, and starts to watch.
func prepare(ctx context.Context) (err error) {
	tools, err := sandbox.BinDir()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"create", "-f", filepath.Join(bin, "flux", "crds.yaml")},
		{"wait", "--for=condition=Established", "--timeout=" + patience.String(), "crd", "--all"},
	} {
		cmd := exec.CommandContext(ctx, filepath.Join(tools, "kubectl"), args...)
		cmd.Env = environment()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	config := rest.CopyConfig(cluster.Config)
	config.WarningHandler = rest.NoWarnings{}
	if client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	watched = dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
	for _, resource := range []schema.GroupVersionResource{kustomizations, helmReleases, helmCharts} {
		watched.ForResource(resource)
	}
	watched.Start(ctx.Done())
	watched.WaitForCacheSync(ctx.Done())
	return grantReaders(ctx, config)
}

// environment is all that a program gets, so that none finds the user's cluster, credentials or proxy.
func environment() []string {
	return []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + cluster.Dir, "TMPDIR=" + cluster.Dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
}

// startController leaves the log beside the program. The address 0 switches a server off.
func startController(ctx context.Context, name string, flags []string) (stop func(), _ error) {
	logs, err := os.Create(filepath.Join(bin, "flux", name+".log"))
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "flux", name),
		append(flags, "--metrics-addr=0", "--health-addr=0", "--concurrent=12", "--requeue-dependency=4s", "--min-retry-delay=100ms")...)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(environment(), "GOGC=400"), logs, withParent
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = logs.Close()
	}, cmd.Start()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
