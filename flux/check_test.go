package flux

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Both users may get and list, and nothing else.
const (
	reader    = "reader"
	noSecrets = "reader-without-secrets"
)

func grantReaders(ctx context.Context, config *rest.Config) error {
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	served, err := core.Discovery().ServerPreferredResources()
	if err != nil {
		return err
	}
	resources := []string{"widgets", "gadgets", "gizmos", kustomizations.Resource, helmReleases.Resource}
	for _, list := range served {
		for _, resource := range list.APIResources {
			if resource.Name != secrets.Resource {
				resources = append(resources, resource.Name)
			}
		}
	}
	for user, resources := range map[string][]string{reader: {"*"}, noSecrets: resources} {
		name := metav1.ObjectMeta{Name: user}
		role := &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get", "list"}, APIGroups: []string{"*"}, Resources: resources}}}
		if _, err := core.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{}); err != nil {
			return err
		}
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}}
		if _, err := core.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// id is an object's identity in refit's JSON.
type id struct{ Kind, Namespace, Name string }

func (i id) String() string { return i.Kind + " " + strings.TrimPrefix(i.Namespace+"/"+i.Name, "/") }

type finding struct {
	Severity, Check, Unit, File, Message string
	Line                                 int
	Object                               id
	Affected                             []id
}

func (f finding) String() string {
	return fmt.Sprintf("%s of %s in %s (%s:%d): %s", f.Check, f.Object, f.Unit, f.File, f.Line, f.Message)
}

// findings runs `refit check` on a checkout.
func findings(t *testing.T, dir, user string) (blockers, warnings []finding) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "refit"), "check", filepath.Join(dir, "cluster"), "--kube-as-user", user, "-o", "json")
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr = append(environment(), "HOME="+t.TempDir()), &stderr
	out, err := cmd.Output()
	var result struct{ Findings []finding }
	if json.Unmarshal(out, &result) != nil {
		t.Errorf("refit check gave no result: %v\n%s", err, &stderr)
		return nil, nil
	}
	found := map[string][]finding{}
	for _, f := range result.Findings {
		found[f.Severity] = append(found[f.Severity], f)
	}
	blockers = found["blocker"]
	if want := map[bool]int{true: 3}[len(blockers) > 0]; cmd.ProcessState.ExitCode() != want {
		t.Errorf("with %d blockers refit check exits with %d\n%s", len(blockers), cmd.ProcessState.ExitCode(), &stderr)
	}
	return blockers, found["warning"]
}
