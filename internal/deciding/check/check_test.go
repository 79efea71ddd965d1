package check

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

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
		if err != nil || allow.Has(Unowned, web) != want {
			t.Errorf("%s: want %v (%v)", spec, want, err)
		}
	}
	for spec, want := range map[string]string{"all": "no check named", "forbidden": "no override", "unowned=": "name an object"} {
		if _, err := Allow([]string{spec}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

func TestSettle(t *testing.T) {
	a, b := model.NewID(model.Secret, "n", "a"), model.NewID(model.Secret, "n", "b")
	allow, _ := Allow([]string{"unowned=a"})
	got := allow.Settle([]model.Finding{Kept.Note(a, ""), Unowned.Block(a, "", "fix"), Unowned.Block(b, "", "fix")})
	if got[0].Object != b || !Blocked(got) || !got[1].Allowed || got[1].Severity != model.Warning || got[2].Check != Kept.Name {
		t.Errorf("got %+v", got)
	}
}

// A check that is missing from All could be neither explained nor allowed.
func TestAllIsComplete(t *testing.T) {
	files, _ := filepath.Glob("*.go")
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
	if declared != len(All) {
		t.Errorf("%d checks are declared, and All has %d", declared, len(All))
	}
}
