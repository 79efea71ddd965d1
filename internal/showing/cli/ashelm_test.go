package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

func TestWhoTakesRefitForHelm(t *testing.T) {
	for _, c := range []struct {
		program, parent, variable string
		want                      bool
	}{
		{"/bin/refit", "bash", "", false},
		{"/bin/helm", "bash", "", true},
		{"helm3.exe", "", "", true},
		{"helmet", "bash", "", false},
		{"refit", "helmfile", "", true},
		{"refit", "/opt/bin/helmfile_darwin_arm64", "", true},
		{"refit", "sh", "HELM_PLUGIN_NAME=secrets", true},
		{"refit", "helm", "HELM_PLUGIN_NAME=refit", false},
		{"refit", "python3", "REFIT_AS_HELM=true", true},
		{"refit", "helmfile", "REFIT_AS_HELM=false", false},
	} {
		name, value, _ := strings.Cut(c.variable, "=")
		getenv := func(wanted string) string { return map[string]string{name: value}[wanted] }
		if got := takenForHelm(c.program, getenv, func() string { return c.parent }); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestErrorsHaveHelmsWords(t *testing.T) {
	blocked := func(findings ...refit.Finding) *refit.Result {
		return &refit.Result{Status: refit.Blocked, Findings: findings}
	}
	role := refit.ObjectID{Kind: "Role", Namespace: "shop", Name: "web"}
	for want, c := range map[string]struct {
		result *refit.Result
		err    error
	}{
		"kubernetes cluster unreachable: it is unreachable":                 {nil, fmt.Errorf("it is %w", cluster.ErrUnreachable)},
		"another operation (install/upgrade/rollback) is in progress: bloc": {blocked(check.PendingRelease.Block(refit.ObjectID{}, "", "")), refit.ErrBlocked},
		`namespaces "shop" not found: blocked`:                              {blocked(check.NamespaceMissing.Block(refit.ObjectID{Name: "shop"}, "", "")), refit.ErrBlocked},
		`no matches for kind "Role": blocked`:                               {blocked(check.APIVersion.Block(role, "", ""), check.APIVersion.Block(role, "", "")), refit.ErrBlocked},
		"release op failed, and has been uninstalled due to":                {&refit.Result{Release: "op", Action: "install", Status: refit.Undone}, io.EOF},
		"release op failed, and has been rolled back due to":                {&refit.Result{Release: "op", Action: "install", Status: refit.Undone, RolledBackTo: 1}, io.EOF},
		"blocked: nothing": {blocked(check.FieldInUse.Block(role, "", ""), check.Unowned.Warn(role, "", "")), refit.ErrBlocked},
	} {
		if got := inHelmsWords(c.result, c.err); !strings.HasPrefix(got.Error(), want) || !errors.Is(got, c.err) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFixNamesTheFlagThatSkipsTemplatedCRDs(t *testing.T) {
	result := &refit.Result{Findings: []refit.Finding{check.Downgrade.Block(refit.ObjectID{}, "", "{option}.", check.SkipCRDs)}}
	if nameAllCRDsFlag(result); result.Findings[0].Fix != "pass --skip-all-crds." {
		t.Errorf("got %q", result.Findings[0].Fix)
	}
}
