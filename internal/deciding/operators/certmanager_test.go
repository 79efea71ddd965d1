package operators

import (
	"fmt"
	"slices"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	to := model.ReleaseID{Namespace: "b"}
	record := func(objects []model.Object) *model.Record {
		return &model.Record{Release: &helm.Release{Namespace: "a"}, Objects: objects}
	}
	if got := Relocations(record(controller("a", "$(POD_NAMESPACE)")), to, controller("b", "$(POD_NAMESPACE)")); len(got) != 1 || got[0].From != "a" || got[0].To != "b" {
		t.Errorf("got %v", got)
	}
	if got := Relocations(nil, to, controller("b", "fixed")); len(got) != 1 || got[0].From != "" || got[0].To != "fixed" {
		t.Errorf("an install got %v", got)
	}
	crd := object(t, "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: issuers.cert-manager.io}")
	crds := []model.Object{{ID: model.IDOf(crd), Body: crd}}
	if got := slices.Concat(Relocations(record(controller("a", "fixed")), to, controller("b", "fixed")), Relocations(record(nil), to, nil), Relocations(record(crds), to, crds)); len(got) != 0 {
		t.Errorf("got %v", got)
	}
}

func TestNeedsFollowTheChainOfIssuers(t *testing.T) {
	var objects []*unstructured.Unstructured
	for _, text := range []string{
		"kind: ClusterIssuer\nmetadata: {name: ca}\nspec: {ca: {secretName: middle-key}}",
		"kind: ClusterIssuer\nmetadata: {name: twin}\nspec: {ca: {secretName: middle-key}}",
		"kind: ClusterIssuer\nmetadata: {name: cloud}\nspec: {ca: {secretName: cloud-key}}",
		"kind: ClusterIssuer\nmetadata: {name: vault}\nspec: {vault: {auth: {kubernetes: {serviceAccountRef: {name: login}}}}}",
		"kind: Certificate\nmetadata: {name: middle, namespace: a}\nspec: {secretName: middle-key, issuerRef: {name: root}}",
		"kind: Issuer\nmetadata: {name: root, namespace: a}\nspec: {ca: {secretName: root-key}}",
		"kind: Certificate\nmetadata: {name: root, namespace: a}\nspec: {secretName: root-key, issuerRef: {name: ca, kind: ClusterIssuer}}",
		"kind: Certificate\nmetadata: {name: cloud, namespace: a}\nspec: {secretName: cloud-key, issuerRef: {name: pool, kind: PoolIssuer, group: example.com}}",
		"kind: Certificate\nmetadata: {name: leaf, namespace: a}\nspec: {secretName: leaf-key, issuerRef: {name: root}}",
	} {
		objects = append(objects, object(t, "apiVersion: cert-manager.io/v1\n"+text))
	}
	var got []string
	for _, need := range certManagerNeeds(objects) {
		got = append(got, fmt.Sprint(need.In(""), " ", need.Copy))
	}
	want := []string{
		"Secret middle-key true", "Certificate middle true", "Issuer root true", "Secret root-key true", "Certificate root true",
		"Secret cloud-key true", "Certificate cloud true", "PoolIssuer pool false", "ServiceAccount login false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestHome(t *testing.T) {
	for text, want := range map[string]string{
		"kind: ConfigMap": "release",
		"kind: Deployment\nspec: {template: {spec: {containers: [{args: [-v, --cluster-resource-namespace=fixed]}]}}}": "fixed",
	} {
		if got := Home(model.ReleaseID{Namespace: "release"}, []model.Object{{Body: object(t, text)}}); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestWhereSecretsAre(t *testing.T) {
	const ours = "apiVersion: cert-manager.io/v1\n"
	for text, want := range map[string]string{
		ours + "kind: ClusterIssuer\nspec: {ca: {secretName: ca}}":                       "Secret home/ca",
		ours + "kind: Certificate\nmetadata: {namespace: shop}\nspec: {secretName: tls}": "Secret shop/tls",
		ours + "kind: Issuer\nspec: {ca: {secretName: Not/A/Name}}":                      "",
		"apiVersion: example.com/v1\nkind: Certificate\nspec: {secretName: tls}":         "",
	} {
		if got := model.FewIDs(Secrets(object(t, text), "home")); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestIssuersAreReferredTo(t *testing.T) {
	for kind, want := range map[string]bool{
		"Issuer.cert-manager.io": true, "ClusterIssuer.cert-manager.io": true, "Certificate.cert-manager.io": false, "Issuer.example.com": false,
	} {
		if got := ReferredTo(schema.ParseGroupKind(kind)); got != want {
			t.Errorf("%s: got %v", kind, got)
		}
	}
}

func labelled(t *testing.T, name, version string) *unstructured.Unstructured {
	return object(t, "apiVersion: apps/v1\nkind: Deployment\nmetadata: {labels: {app.kubernetes.io/name: "+name+", app.kubernetes.io/version: "+version+"}}")
}

func TestOnlyAnUpgradeAcrossKeyRotationIsAdvised(t *testing.T) {
	for _, c := range []struct {
		name, from, to string
		want           int
	}{
		{"cert-manager", "v1.17.4", "v1.18.0", 1},
		{"cert-manager", "v1.14.7", "v1.21.1", 1},
		{"cert-manager", "v1.16.0", "v1.17.4", 0},
		{"cert-manager", "v1.18.0", "v1.19.0", 0},
		{"cert-manager", "latest", "v1.18.0", 0},
		{"another", "v1.17.4", "v1.18.0", 0},
	} {
		if got := Advise(labelled(t, c.name, c.from), labelled(t, c.name, c.to)); len(got) != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestOnlyACAWithoutAPolicyIsWarnedOf(t *testing.T) {
	advisory := Advise(labelled(t, "cert-manager", "v1.17.4"), labelled(t, "cert-manager", "v1.18.0"))[0]
	for spec, want := range map[string]string{
		"{isCA: true}": "key-rotation warning Certificate ca spec.privateKey.rotationPolicy",
		"{isCA: true, privateKey: {rotationPolicy: Never}}": "",
		"{isCA: false}": "",
	} {
		got := ""
		for _, f := range advisory.Inspect(object(t, "kind: "+advisory.Kind.Kind+"\nmetadata: {name: ca}\nspec: "+spec)) {
			got += fmt.Sprintf("%s %s %s %s", f.Check, f.Severity, f.Object, f.Field)
		}
		if got != want {
			t.Errorf("%s: got %q", spec, got)
		}
	}
}
