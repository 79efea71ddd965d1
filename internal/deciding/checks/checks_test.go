package checks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestAllowNamesObjects(t *testing.T) {
	web := model.NewID(model.Deployment, "shop", "web")
	for spec, want := range map[string]bool{
		"unowned": true, "unowned=web": true, "unowned=shop/web": true, "unowned=deployment/web": true,
		"unowned=Deployment/shop/web": true, "unowned=Deployment shop/web": true, "unowned=deployment.apps/web": true,
		"rejected": false, "unowned=Service/web": false, "unowned=other/web": false, "unowned=Deployment/other/web": false, "unowned=we": false,
	} {
		allow, err := Allow([]string{spec})
		if err != nil || allow.Has(check.Unowned, web) != want {
			t.Errorf("%s: want %v (%v)", spec, want, err)
		}
	}
	for spec, want := range map[string]string{"all": "no check named", "terminating": "no override", "unowned=": "name an object"} {
		if _, err := Allow([]string{spec}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

func TestSettle(t *testing.T) {
	a, b := model.NewID(model.Secret, "n", "a"), model.NewID(model.Secret, "n", "b")
	allow, _ := Allow([]string{"unowned=a"})
	got := allow.Settle([]model.Finding{check.Kept.Note(a, ""), check.Unowned.Block(a, "", "fix"), check.Unowned.Block(b, "", "fix")})
	if got[0].Object != b || !check.Blocked(got) || !got[1].Allowed || got[1].Severity != model.Warning || got[2].Check != check.Kept.Name {
		t.Errorf("got %+v", got)
	}
}

// A check that is missing from All could be neither explained nor allowed.
func TestAllIsComplete(t *testing.T) {
	files, _ := filepath.Glob("../check*/*.go")
	declared := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`(?m)^\t\tName: +"(.*)",$`).FindAllSubmatch(source, -1) {
			declared++
			if c, err := Named(string(match[1])); err != nil || c.Summary == "" || c.Doc == "" {
				t.Errorf("%s is not listed and documented", match[1])
			}
		}
	}
	if declared != len(All()) {
		t.Errorf("%d checks are declared, and All has %d", declared, len(All()))
	}
}

func TestFixNamesFlags(t *testing.T) {
	web := model.NewID(model.Deployment, "shop", "web")
	for want, options := range map[string][]model.Option{
		"pass --take-ownership, or pass --allow unowned=Deployment/shop/web.": {check.TakeOwnership, check.Unowned.Allow()},
		"pass --from shop/old, or pass --allow unowned=Deployment/shop/web.":  {check.Option("from", "shop/old"), check.Unowned.AllowFor(web)},
	} {
		got := check.Unowned.Warn(web, "No.", "{option}, or {option}.", options...)
		if got.Fix != want || got.Severity != model.Warning || !slices.Equal(got.Remedy.Options, []model.Option{options[0], check.Unowned.AllowFor(web)}) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestTheSuggestedOverrideLiftsOneBlocker(t *testing.T) {
	for _, id := range []model.ObjectID{model.NewID(model.Deployment, "shop", "web"), model.NewID(model.CRD, "", "as.b.c")} {
		option, other := check.Unowned.AllowFor(id), model.NewID(model.Secret, id.Namespace, id.Name)
		allow, err := Allow([]string{option.Value})
		got := allow.Settle([]model.Finding{check.Unowned.Block(id, "", "{option}.", option)})[0]
		if err != nil || !got.Allowed || got.Fix != "" || got.Remedy.Text != "" || allow.Has(check.Unowned, other) {
			t.Errorf("%s: got %+v, %v", option.Value, got, err)
		}
	}
}

func TestWithout(t *testing.T) {
	id := model.NewID(model.Secret, "n", "a")
	all, _ := Allow([]string{"unowned", "rejected", "unowned=a"})
	if rest := all.Without(check.Unowned); rest.Has(check.Unowned, id) || !rest.Has(check.Rejected, id) || !all.Has(check.Unowned, id) {
		t.Errorf("got %v of %v", rest, all)
	}
}

func TestSharedTexts(t *testing.T) {
	const strip = `kubectl patch as.b.c x --type=merge -p '{"metadata":{"finalizers":null}}'`
	for _, c := range []struct{ got, want string }{
		{check.StopConverting("as.b.c"), `kubectl patch crd as.b.c --type=merge -p '{"spec":{"conversion":{"strategy":"None","webhook":null}}}'`},
		{check.DeleteCommand(model.NewID(model.APIService, "", "v1.b.c")), "kubectl delete apiservice v1.b.c"},
		{check.StripFinalizers("as.b.c", model.ObjectID{Name: "x"}), strip},
		{check.StripFinalizers("as.b.c", model.ObjectID{Namespace: "shop", Name: "x"}), strip + " -n shop"},
		{check.Unlistable("v1"), "Nobody can list its objects: some are stored as v1, which the CRD no longer has."},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestARiskIsLiftedAlone(t *testing.T) {
	data, objects := check.OwnedData.Block(model.ObjectID{}, "", "{option}", check.Unreadable.Allow()), check.OwnedObjects.Block(model.ObjectID{}, "", "")
	api := check.Unreadable.Block(model.NewID(model.APIService, "", "v1.a.io"), "", "{option}", check.Unreadable.Allow())
	for spec, want := range map[string][]bool{
		data.Remedy.Options[0].Value: {true, false, false},
		api.Remedy.Options[0].Value:  {false, false, true},
		check.Unreadable.Name:        {true, true, true},
	} {
		all, err := Allow([]string{spec})
		if got := []bool{all.Lifts(data), all.Lifts(objects), all.Lifts(api)}; err != nil || !slices.Equal(got, want) {
			t.Errorf("%s lifts %v (%v)", spec, got, err)
		}
	}
}
