package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/refit-k8s/refit/internal/sandbox"
)

const throughProvider = widgets + `    options:
      provider: ${cluster}
  cluster:
    type: pulumi:providers:refit
    properties:
      kubeconfig: KUBECONFIG
`

func (s *stack) quotedFile(path string) string {
	s.t.Helper()
	data, err := os.ReadFile(path)
	s.must(err)
	quoted, err := json.Marshal(string(data))
	s.must(err)
	return string(quoted)
}

func TestProviderSettings(t *testing.T) {
	t.Parallel()
	s := newStack(t, "settings")
	s.kubeconfig = filepath.Join(s.home, "none")
	s.program(widgets)
	s.fails("pulumi preview", "no cluster is configured")

	s.program(throughProvider)
	s.change("KUBECONFIG", shared.Kubeconfig+"\n      context: absent")
	s.fails("pulumi preview", `context "absent" does not exist`)
	s.change("\n      context: absent", "")
	s.up()

	// The same cluster in other words replaces nothing.
	s.change(shared.Kubeconfig, s.quotedFile(shared.Kubeconfig))
	out := s.run("pulumi up --yes --diff")
	s.lacks(out, "replace")
	s.lacks(out+s.run("pulumi stack export"), shared.Config.BearerToken)

	second, err := sandbox.Start(t.Context(), sandbox.Options{BinDir: toolsDir})
	s.must(err)
	defer func() { s.must(second.Stop()) }()
	s.program(throughProvider)
	s.change("KUBECONFIG", second.Kubeconfig)
	s.up("2 replaced")
	s.kubeconfig = second.Kubeconfig
	s.holds("NAME", "operator")
	s.kubeconfig = shared.Kubeconfig
	s.holds("NAME", "")
}

func TestSecretsStaySecret(t *testing.T) {
	t.Parallel()
	const password, name = "correct-horse-battery", "classified"
	s := newStack(t, "secret")
	s.program(widgets)
	s.change("values: {}", "name: {fn::secret: "+name+"}\n      values: {greeting: {fn::secret: "+password+"}}")
	out := s.run("pulumi up --yes --diff")
	s.prints("kubectl get configmap "+name+" -n NAME -o jsonpath={.data.greeting}", password)

	s.run("kubectl delete configmap " + name + " -n NAME")
	out += s.run("pulumi refresh --yes --diff", "create ConfigMap NAME/[secret]")

	s.change("greeting:", "refuse:")
	out += s.fails("pulumi up --yes --diff", "refusing [secret], or [secret]")
	out += s.run("pulumi stack export")
	out += s.run("pulumi destroy --yes --diff")
	s.lacks(out, name, password, base64.StdEncoding.EncodeToString([]byte(password)))
	s.holds("NAME", "")
}

// Pulumi checks a schema as it loads it.
func TestPackageAdd(t *testing.T) {
	t.Parallel()
	s := newStack(t, "package")
	provider := filepath.Join(pulumiDir, "pulumi-resource-refit")
	s.run("pulumi package get-schema "+provider, "refit:index:Release", "refit:index:CertManager", "refit:index:HelmOptions")
	s.program(widgets)
	s.run("pulumi package add " + provider)
	s.has(s.read("Pulumi.yaml"), "packages:")
	s.run("pulumi preview", "Plan to install")
}
