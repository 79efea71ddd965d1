package provider

import (
	"errors"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/refit-k8s/refit"
)

func TestRemediesNameInputs(t *testing.T) {
	for option, want := range map[refit.Option]string{
		{Name: "allow", Value: "unowned=Service/shop/web.v1"}: `set allow: ["unowned=Service/shop/web.v1"]`,
		{Name: "take-ownership"}:                              `set allow: ["unowned", "owned-elsewhere"]`,
		{Name: "from", Value: "shop/old"}:                     `set from: "shop/old"`,
		{Name: "create-namespace"}:                            "set createNamespace: true",
		{Name: "set", Value: "crds.enabled=true"}:             "set values.crds.enabled: true",
		{Name: "skip-crds"}:                                   "run the refit CLI with --skip-crds",
	} {
		remedy := refit.Remedy{Text: "wait, or {option}.", Options: []refit.Option{option}}
		if got := describe(refit.Finding{Check: "c", Message: "No.", Remedy: remedy}); got != "c: No.\nFix: wait, or "+want+"." {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := describe(refit.Finding{Check: "c", Message: "No."}); got != "c: No." {
		t.Errorf("without a remedy: got %q", got)
	}
}

func TestErrorsNameInputs(t *testing.T) {
	c := &call{secrets: secretsIn(resource.PropertyMap{"values": resource.MakeSecret(resource.NewProperty("run --from here"))})}
	for text, want := range map[string]string{
		"plan again, or pass --allow field-in-use": "plan again, or set `allow` to include field-in-use",
		"--allow all: there is no such check":      "`allow` entry all: there is no such check",
		"--from names the release itself":          "`from` names the release itself",
		"refusing run --from here":                 "refusing [secret]",
	} {
		if got := c.public(errors.New(text)).Error(); got != want {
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
	if got[0].Severity != refit.Note || got[1].Severity != refit.Blocker || !strings.Contains(describe(got[1]), "set `from`") {
		t.Errorf("got %+v", got)
	}
}
