package provider

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/refit-k8s/refit"
)

func TestAdviceNamesInputs(t *testing.T) {
	for advice, want := range map[string]string{
		"pass --allow unowned=Service/shop/web.v1.":       `set allow: ["unowned=Service/shop/web.v1"].`,
		"pass --from shop/old; or pass --take-ownership.": `set from: "shop/old"; or set allow: ["unowned", "owned-elsewhere"].`,
		"pass --set crds.enabled=true.":                   "set values.crds.enabled: true.",
	} {
		if got := asInputs(advice); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSecretFormsAreHidden(t *testing.T) {
	props := propsOf(t, `{open: visible}`)
	props["values"] = resource.MakeSecret(resource.NewProperty(propsOf(t, `{key: "first line\nsecond line", pins: [86753091]}`)))
	got := secretsIn(props).hide(`visible "first line\nsecond line" second line 86753091 8.6753091e+07`)
	if want := `visible "[secret]" [secret] [secret] [secret]`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKubeconfigErrorsQuoteNothing(t *testing.T) {
	for _, text := range []string{"hunter2", "token: [hunter2\n", "users: hunter2\nkind: Config\n"} {
		if _, err := (settings{kubeconfig: text}).cluster(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestDroppedValuesAreNamed(t *testing.T) {
	old := map[string]any{"gone": 1, "changed": 1, "table": map[string]any{"gone": 1, "kept": 1}}
	next := map[string]any{"changed": 2, "table": map[string]any{"kept": 1}}
	if got := strings.Join(dropped(old, next), " "); got != "gone table.gone" {
		t.Errorf("got %q", got)
	}
}

func TestSharingIsAllowedForOneCRD(t *testing.T) {
	shared := func(name string) refit.Finding {
		return refit.Finding{Check: crdShared, Severity: refit.Note, Object: refit.ObjectID{Name: name}}
	}
	got := blockSharing([]refit.Finding{shared("a.example.com"), shared("b.example.com")}, []string{"crd-shared=a.example.com"})
	if got[0].Severity != refit.Note || got[1].Severity != refit.Blocker {
		t.Errorf("got %+v", got)
	}
}
