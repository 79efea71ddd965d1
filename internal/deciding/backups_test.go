package deciding

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// uninstalling is that of a release with some Secrets, each of so many bytes that do not compress.
func uninstalling(secrets, size int) given {
	g := given{Command: "uninstall", Release: ours.String(), Cluster: []body{model.NewNamespace("ns").Object}}
	var listed []body
	for i := range secrets {
		secret := sample(model.Secret)
		secret.SetName(fmt.Sprint("s", i))
		listed = append(listed, secret.Object)
		noise := make([]byte, size)
		must(rand.Read(noise))
		live := owner.Mark(secret.DeepCopy(), ours)
		live.Object["data"] = body{"key": base64.StdEncoding.EncodeToString(noise)}
		g.Cluster = append(g.Cluster, live.Object)
	}
	g.Records = deployed(ours, listed...)
	return g
}

func TestABackupMustFit(t *testing.T) {
	withQuota := func(g given, name, used string) given {
		g.Cluster = append(g.Cluster, body{
			"apiVersion": "v1", "kind": "ResourceQuota", "metadata": body{"name": "few", "namespace": "ns"},
			"status": body{"hard": body{name: "10"}, "used": body{name: used}},
		})
		return g
	}
	forbidden := uninstalling(1, 10)
	forbidden.Answers = map[string]answer{"try Secret ns/": {Error: &metav1.Status{Code: 403, Reason: metav1.StatusReasonForbidden, Message: `cannot create resource "secrets"`}}}
	for name, c := range map[string]struct {
		given
		want string // of the blocker
	}{
		"small":                    {uninstalling(1, 10), ""},
		"large":                    {uninstalling(18, 1<<20), "it would pass 16 MiB"},
		"forbidden":                {forbidden, "the server refuses its Secret"},
		"room for its one part":    {withQuota(uninstalling(1, 10), "secrets", "9"), ""},
		"room for one part of two": {withQuota(uninstalling(2, 700<<10), "count/secrets", "9"), "room for 1 more Secret, and the run needs 2"},
		"a quota of other things":  {withQuota(uninstalling(1, 10), "pods", "10"), ""},
	} {
		in := c.input()
		p := c.plan(in)
		if blocked := p.Status == model.Blocked; blocked != (c.want != "") || blocked && !strings.Contains(p.Findings[0].Message, c.want) {
			t.Errorf("%s: %s", name, describe(p))
		}
		in.BackupToFile = true
		if p := c.plan(in); p.Status != model.Planned || len(p.Backup().Objects) == 0 {
			t.Errorf("%s, with a file: %s", name, describe(p))
		}
	}
}

func TestDeleteHooksThatMayEmptyACRD(t *testing.T) {
	const rbac = "rbac.authorization.k8s.io"
	account := body{"kind": "ServiceAccount", "name": "cleanup", "namespace": "ns"}
	rule := func(group, resource, verb string) body {
		return body{"apiGroups": []any{group}, "resources": []any{resource}, "verbs": []any{verb}}
	}
	for name, c := range map[string]struct {
		event         string
		subject, rule body
		asHooks, want bool
	}{
		"its objects":              {"pre-delete", account, rule("b.c", "as", "delete"), false, true},
		"after the uninstall":      {"post-delete", account, rule("*", "*", "deletecollection"), false, true},
		"the CRD itself":           {"pre-delete", account, rule(model.CRD.Group, "customresourcedefinitions", "*"), false, true},
		"by a role that is a hook": {"pre-delete", account, rule("b.c", "*", "*"), true, true},
		"by its group":             {"pre-delete", body{"kind": "Group", "name": "system:serviceaccounts:ns"}, rule("b.c", "as", "delete"), false, true},
		"it may only patch":        {"pre-delete", account, rule("b.c", "as", "patch"), false, false},
		"another kind":             {"pre-delete", account, rule("b.c", "bs", "delete"), false, false},
		"another account":          {"pre-delete", body{"kind": "ServiceAccount", "name": "cleanup", "namespace": "other"}, rule("b.c", "as", "delete"), false, false},
		"a hook that does not run": {"pre-upgrade", account, rule("b.c", "as", "delete"), false, false},
	} {
		hook := body{"name": "cleanup", "annotations": body{"helm.sh/hook": c.event}}
		metadata := body{"name": "cleanup"}
		if c.asHooks {
			metadata = hook
		}
		roles := []body{
			{"apiVersion": rbac + "/v1", "kind": "ClusterRole", "metadata": metadata, "rules": []any{c.rule}},
			{"apiVersion": rbac + "/v1", "kind": "ClusterRoleBinding", "metadata": metadata, "subjects": []any{c.subject}, "roleRef": body{"kind": "ClusterRole", "name": "cleanup"}},
		}
		listed := []body{sample(model.CRD).Object, {
			"apiVersion": "v1", "kind": "Pod", "metadata": hook, "spec": body{"serviceAccountName": "cleanup", "containers": []any{}},
		}}
		g := given{Command: "uninstall", Release: ours.String(), Cluster: []body{
			model.NewNamespace("ns").Object, owner.Mark(sample(model.CRD), ours).Object,
			{"apiVersion": "b.c/v1", "kind": "A", "metadata": body{"name": "one", "namespace": "ns"}},
		}}
		if c.asHooks {
			listed = append(listed, roles...)
		} else {
			g.Cluster = append(g.Cluster, roles...)
		}
		g.Records = deployed(ours, listed...)
		p := g.plan(g.input())
		says := func(c check.Check) bool {
			return slices.ContainsFunc(p.Findings, func(f model.Finding) bool { return f.Check == c.Name })
		}
		if saved := len(p.Backup().Kinds) == 1; saved != c.want || says(check.DeleteHook) != c.want || says(check.Kept) == c.want {
			t.Errorf("%s: %s", name, describe(p))
		}
	}
}

func TestDoctorSeesWhatIsKeptBesideReleases(t *testing.T) {
	g := given{Command: "doctor", Release: ours.String(), Records: deployed(ours)}
	g.Records = append(g.Records, record{Release: theirs.String(), Revision: 1, Status: common.StatusPendingInstall, Extra: model.Extra{Format: 1, Revision: 1}})
	for _, secret := range slices.Concat(
		release.BackupSecrets(model.Archive{Name: "a", Namespace: "ns", Release: "gone", Size: 2048}, []byte("-"), nil),
		release.Split{Purpose: release.Undo, Release: ours, Name: "over"}.Secrets([]byte("-")),
		release.Split{Purpose: release.Undo, Release: theirs, Name: "needed"}.Secrets([]byte("-")),
	) {
		g.Cluster = append(g.Cluster, must(runtime.DefaultUnstructuredConverter.ToUnstructured(secret)))
	}
	if got := describe(g.plan(g.input())); !strings.Contains(got, "keeps 1 backup, of 2 KiB") || !strings.Contains(got, "undo-left Release ns/ours") || strings.Contains(got, "needed") {
		t.Error(got)
	}
	g.Command = "repair"
	if p := g.plan(g.input()); len(p.Changes) != 1 || p.Changes[0].Object.Name != "refit.undo.ours.over.0" {
		t.Error(describe(p))
	}
}
