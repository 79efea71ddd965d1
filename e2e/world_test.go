package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// world is one scenario's surroundings.
type world struct {
	cluster *sandbox.Sandbox
	client  kubernetes.Interface
	ns      string
	// plans is the folder in which each refit leaves what it has planned.
	plans string
	// proxy stands between refit and the cluster. Other programs go direct.
	proxy          *proxy
	webhook        *webhook
	journal        *journal
	stopScribbling func() error
	family         *family
	// afterwards, if it is set, is called once when the next refit has ended.
	afterwards func()
	// swept takes the state in which a fault sweep's scenario ended.
	swept func(state string)
	// remembered is what each kubectl query of the remember command gave.
	remembered map[string][]string
}

type worldKey struct{}

func worldOf(ts *testscript.TestScript) *world { return ts.Value(worldKey{}).(*world) }

// runScripts runs a folder's scenarios on a cluster or, for nil, each on a new one.
func runScripts(t *testing.T, dir string, shared *sandbox.Sandbox) {
	testscript.Run(t, testscript.Params{
		Dir:       dir,
		Cmds:      commands,
		Condition: condition,
		Setup:     func(env *testscript.Env) error { return setUp(env, shared) },
	})
}

func setUp(env *testscript.Env, cluster *sandbox.Sandbox) (err error) {
	if cluster == nil {
		if cluster, err = sandbox.Start(context.Background(), sandbox.Options{}); err != nil {
			return err
		}
		env.Defer(func() { _ = cluster.Stop() })
	}
	w := &world{
		cluster: cluster, client: kubernetes.NewForConfigOrDie(cluster.Config), remembered: map[string][]string{},
		ns: strings.TrimPrefix(filepath.Base(env.WorkDir), "script-"), webhook: newWebhook(),
	}
	env.Defer(w.webhook.Close)
	if w.proxy, err = newProxy(cluster.Config); err != nil {
		return err
	}
	env.Defer(w.proxy.Close)
	env.Values[worldKey{}], w.plans = w, filepath.Join(env.WorkDir, ".plans")
	env.Defer(func() {
		if err := w.audit(); err != nil {
			env.T().Fatal(err)
		}
	})

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ns}}
	if _, err := w.client.CoreV1().Namespaces().Create(context.Background(), namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := w.setEnvironment(env); err != nil {
		return err
	}
	return w.layOutFiles(env)
}

func (w *world) setEnvironment(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, ".home")
	for name, value := range map[string]string{
		"PATH": refitDir + string(os.PathListSeparator) + toolsDir + string(os.PathListSeparator) + env.Getenv("PATH"),
		"HOME": home, "XDG_STATE_HOME": filepath.Join(env.WorkDir, "state"),
		"KUBECONFIG": filepath.Join(home, "direct"), "PROXIED": filepath.Join(home, "proxied"),
		"PLANS": w.plans, "NS": w.ns, "WIDGETS": "widgets." + w.ns + ".test", "CORPUS": os.Getenv("REFIT_CORPUS"),
		"HOOK_URL": w.webhook.URL, "HOOK_CA": w.webhook.caBundle(),
	} {
		env.Setenv(name, value)
	}
	return w.writeKubeconfigs(env.Getenv("KUBECONFIG"), env.Getenv("PROXIED"))
}

func (w *world) writeKubeconfigs(direct, proxied string) error {
	config, err := clientcmd.LoadFromFile(w.cluster.Kubeconfig)
	if err != nil {
		return err
	}
	current := config.Contexts[config.CurrentContext]
	current.Namespace = w.ns
	server := config.Clusters[current.Cluster]
	server.Server = w.cluster.Servers[0].Host
	if err := clientcmd.WriteToFile(*config, direct); err != nil {
		return err
	}
	server.Server, server.CertificateAuthority, server.CertificateAuthorityData = w.proxy.URL, "", certificateOf(w.proxy.Server)
	return clientcmd.WriteToFile(*config, proxied)
}

// layOutFiles adds the common files, and fills in the scenario's names.
func (w *world) layOutFiles(env *testscript.Env) error {
	common, err := filepath.Glob("testdata/common/*")
	if err != nil {
		return err
	}
	for _, file := range common {
		target := filepath.Join(env.WorkDir, filepath.Base(file))
		if _, err := os.Stat(target); err == nil {
			continue // the scenario has its own
		}
		if err := copyFile(file, target, strings.NewReplacer()); err != nil {
			return err
		}
	}
	var pairs []string
	for _, name := range []string{"NS", "HOOK_URL", "HOOK_CA"} {
		pairs = append(pairs, "$"+name, env.Getenv(name))
	}
	return filepath.WalkDir(env.WorkDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return copyFile(path, path, strings.NewReplacer(pairs...))
	})
}

func copyFile(from, to string, replacer *strings.Replacer) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, []byte(replacer.Replace(string(data))), 0o600)
}

// condition answers [corpus], [helmfile], [postgres], and [kube:30] for Kubernetes 1.30 or later.
func condition(name string) (bool, error) {
	if name == "corpus" {
		return os.Getenv("REFIT_CORPUS") != "", nil
	}
	if name == "postgres" {
		return postgresDir() != "", nil
	}
	if name == "helmfile" {
		_, err := os.Stat(filepath.Join(toolsDir, name))
		return err == nil, nil
	}
	least, err := version.ParseGeneric(strings.Replace(name, "kube:", "1.", 1))
	if err != nil {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	server, err := serverVersion()
	return err == nil && server.AtLeast(least), err
}

var serverVersion = sync.OnceValues(func() (*version.Version, error) {
	out, err := exec.Command(filepath.Join(toolsDir, "kube-apiserver"), "--version").Output()
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(out)), "Kubernetes "))
})
