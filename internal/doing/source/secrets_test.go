package source

import (
	"strings"
	"testing"
)

func TestOtherProgramsErrorsHoldNoSecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
	for name, c := range map[string]struct {
		kustomization string
		spec          Spec
	}{
		"a literal":       {kustomization: "secretGenerator: [{name: s, literals: [a=hunter2, hunter2too]}]"},
		"a broken patch":  {kustomization: "resources: [s.yaml]\npatches: [{target: {kind: Secret}, patch: '- {op: add, value: hunter2'}]"},
		"a merge patch":   {kustomization: "resources: [s.yaml]\npatches: [{patch: '{kind: Secret, stringData: {a: hunter2}}'}]"},
		"a post-renderer": {spec: Spec{Ref: "k/s.yaml", PostRenderer: "sh", PostRendererArgs: []string{"-c", "cat >&2; false"}}},
	} {
		if c.spec.Ref == "" {
			c.spec.Ref = "k"
		}
		_, err := render(t, map[string]string{"k/kustomization.yaml": c.kustomization, "k/s.yaml": secret}, c.spec)
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "(hidden)") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
