package source

import (
	"fmt"
	"slices"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	listItems = `items:
- {apiVersion: batch/v1, kind: Job, metadata: {name: a, annotations: null}}
- {apiVersion: v1, kind: Secret, metadata: {name: z, annotations: {helm.sh/hook: test, helm.sh/hook-delete-policy: hook-failed}}}
`
	plainList = "apiVersion: v1\nkind: List\n" + listItems
	hookList  = plainList + "metadata: {name: m, annotations: {helm.sh/hook: post-delete, helm.sh/hook-weight: 3}}\n"
)

func describeHooks(hooks []model.Hook) []string {
	var lines []string
	for _, h := range hooks {
		lines = append(lines, fmt.Sprintf("%s %s as %s %v %d %v", h.Spec.Kind, h.ID.Name, h.Spec.Name, h.Spec.Events, h.Spec.Weight, h.Spec.DeletePolicies))
	}
	return lines
}

func TestHooksInLists(t *testing.T) {
	both := []string{"Secret z as m [post-delete] 3 []", "Job a as m [post-delete] 3 []"}
	for name, c := range map[string]struct {
		list, ref string
		objects   int
		hooks     []string
	}{
		"a chart's List":   {hookList, "c", 0, both},
		"a chart's item":   {plainList, "c", 2, nil},
		"a manifest's":     {hookList, "c/templates/list.yaml", 0, both},
		"a manifest's own": {plainList, "c/templates/list.yaml", 1, []string{"Secret z as z [test] 0 [hook-failed]"}},
	} {
		t.Run(name, func(t *testing.T) {
			out, err := render(t, map[string]string{"c/Chart.yaml": chartFile, "c/templates/list.yaml": c.list}, Spec{Ref: c.ref})
			if err != nil {
				t.Fatal(err)
			}
			if got := describeHooks(out.Hooks); len(out.Objects) != c.objects || !slices.Equal(got, c.hooks) {
				t.Errorf("got %d objects and the hooks %q", len(out.Objects), got)
			}
		})
	}
}

func TestAStoredListReadsAsItRenders(t *testing.T) {
	out, err := render(t, map[string]string{"c/Chart.yaml": chartFile, "c/templates/list.yaml": hookList}, Spec{Ref: "c"})
	if err != nil {
		t.Fatal(err)
	}
	for writer, stored := range map[string][]*helm.Hook{
		"Helm":  {{Name: "m", Kind: "List", Manifest: hookList, Weight: 3, Events: []helm.HookEvent{helm.HookPostDelete}}},
		"refit": {out.Hooks[0].Spec, out.Hooks[1].Spec},
	} {
		hooks, err := manifest.StoredHooks(stored)
		if err != nil {
			t.Fatal(err)
		}
		sameText := func(a, b model.Hook) bool { return a.Spec.Manifest == b.Spec.Manifest }
		if got := describeHooks(hooks); !slices.Equal(got, describeHooks(out.Hooks)) || !slices.EqualFunc(hooks, out.Hooks, sameText) {
			t.Errorf("%s's record reads as %q", writer, got)
		}
	}
}
