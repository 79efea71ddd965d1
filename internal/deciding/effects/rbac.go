package effects

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// gains returns the RBAC permissions that a role gains, or the subjects that a binding does.
func gains(id model.ObjectID, before, after map[string]any) (all []model.Effect) {
	switch {
	case model.Is(id, model.Role, model.ClusterRole):
		had := grants(before)
		verbs := map[string][]string{}
		for _, g := range grants(after) {
			if !slices.ContainsFunc(had, g.within) {
				verbs[g.target()] = append(verbs[g.target()], g.verb)
			}
		}
		for _, target := range slices.Sorted(maps.Keys(verbs)) {
			slices.Sort(verbs[target])
			all = append(all, model.Effect{Topic: model.OfPermission, Object: id, Name: target, To: strings.Join(slices.Compact(verbs[target]), ",")})
		}
		for _, role := range aggregatedTo(id, after) {
			if !slices.Contains(aggregatedTo(id, before), role) {
				all = append(all, model.Effect{Topic: model.OfBinding, Object: id, Name: role, To: id.String()})
			}
		}
	case model.Is(id, model.RoleBinding, model.ClusterRoleBinding):
		role := model.RoleOf(id, after)
		had := subjects(id, before)
		for _, subject := range subjects(id, after) {
			if role != model.RoleOf(id, before) || !slices.Contains(had, subject) {
				all = append(all, model.Effect{Topic: model.OfBinding, Object: id, Name: subject, To: role.String()})
			}
		}
	}
	return all
}

// aggregatedTo names the ClusterRoles, such as admin, that take a role's rules for its labels.
func aggregatedTo(id model.ObjectID, body map[string]any) (all []string) {
	labels, _, _ := unstructured.NestedStringMap(body, "metadata", "labels")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if name, found := strings.CutPrefix(key, rbacv1.GroupName+"/aggregate-to-"); found && labels[key] == "true" && model.Is(id, model.ClusterRole) {
			all = append(all, model.NewID(model.ClusterRole, "", name).String())
		}
	}
	return all
}

func subjects(binding model.ObjectID, body map[string]any) (all []string) {
	for _, s := range model.Maps(body, "subjects") {
		id := model.ObjectID{Kind: model.Text(s, "kind"), Namespace: model.Text(s, "namespace"), Name: model.Text(s, "name")}
		if id.Kind == rbacv1.ServiceAccountKind && id.Namespace == "" {
			id.Namespace = binding.Namespace
		}
		all = append(all, id.String())
	}
	return all
}

// grant is one verb on a resource, on one object of it if it has a name, or on a URL.
type grant struct{ verb, group, resource, name, url string }

func grants(role map[string]any) (all []grant) {
	for _, body := range model.Maps(role, "rules") {
		var rule rbacv1.PolicyRule
		if runtime.DefaultUnstructuredConverter.FromUnstructured(body, &rule) != nil {
			continue // the dry run has refused it
		}
		if len(rule.ResourceNames) == 0 {
			rule.ResourceNames = []string{""}
		}
		for _, verb := range rule.Verbs {
			for _, url := range rule.NonResourceURLs {
				all = append(all, grant{verb: verb, url: url})
			}
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, name := range rule.ResourceNames {
						all = append(all, grant{verb: verb, group: group, resource: resource, name: name})
					}
				}
			}
		}
	}
	return all
}

// within reports whether another grant includes this one.
func (g grant) within(other grant) bool {
	covers := func(pattern, word string) bool { return pattern == word || pattern == "*" }
	if !covers(other.verb, g.verb) {
		return false
	}
	if g.url != "" {
		prefix, wild := strings.CutSuffix(other.url, "*")
		return g.url == other.url || wild && strings.HasPrefix(g.url, prefix)
	}
	_, subresource, _ := strings.Cut(g.resource, "/")
	return covers(other.group, g.group) && (covers(other.resource, g.resource) || other.resource == "*/"+subresource) && (other.name == "" || other.name == g.name)
}

// target reads "deployments.apps/scale" or "secrets[tls]".
func (g grant) target() string {
	resource, subresource, _ := strings.Cut(g.resource, "/")
	target := g.url + strings.TrimSuffix(strings.TrimSuffix(resource+"."+g.group, ".")+"/"+subresource, "/")
	if g.name != "" {
		target += "[" + g.name + "]"
	}
	return target
}
