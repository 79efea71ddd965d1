package operators

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestSecretsThatAnIssuerNames(t *testing.T) {
	got := certManagerSecrets(object(t, `
kind: ClusterIssuer
spec:
  ca: {secretName: ca}
  vault: {auth: {kubernetes: {serviceAccountRef: {name: no-secret}}}}
  venafi: {tpp: {credentialsRef: {name: venafi}}}
  acme:
    privateKeySecretRef: {name: account}
    externalAccountBinding: {keySecretRef: {name: account}}
    solvers: [{dns01: {webhook: {config: {apiKeySecretRef: {name: dns}}}}}, {http01: {ingress: {name: no-secret}}}]`))
	if want := []string{"account", "ca", "dns", "venafi"}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSecretsFollowOnlyAControllerWhoseHomeMoves(t *testing.T) {
	controller := func(namespace, home string) []model.Object {
		return []model.Object{{
			ID:   model.NewID(model.Deployment, namespace, "c"),
			Body: object(t, "kind: Deployment\nspec: {template: {spec: {containers: [{args: ['--cluster-resource-namespace="+home+"']}]}}}"),
		}}
	}
	from, to := model.ReleaseID{Namespace: "a"}, model.ReleaseID{Namespace: "b"}
	if got := Relocations(from, to, controller("a", "$(POD_NAMESPACE)"), controller("b", "$(POD_NAMESPACE)")); len(got) != 1 || got[0].From != "a" || got[0].To != "b" {
		t.Errorf("got %v", got)
	}
	if got := slices.Concat(Relocations(from, to, controller("a", "fixed"), controller("b", "fixed")), Relocations(from, to, nil, nil)); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}
