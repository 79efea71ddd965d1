package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

type attributes = authorizationv1.ResourceAttributes

// NotTried is the reason to Skip with where no dry run reached the server.
const NotTried = "Nothing was tried on the server. Immutable fields and common faults were checked here, but not admission, quotas and the deployer's RBAC permissions"

// resolve puts a permission in RBAC's terms. It has no Resource if its kind is not served.
func resolve(permission plan.Permission, p *plan.Plan, cluster facts.Cluster) attributes {
	kind := permission.GroupKind()
	if kind == model.Release {
		kind = cluster.Storage
	}
	verb, subresource, _ := strings.Cut(permission.Verb, "/")
	return attributes{
		Verb: verb, Group: kind.Group, Resource: cmp.Or(p.Catalog.Kinds[kind].Resource, cluster.Catalog.Kinds[kind].Resource),
		Subresource: subresource, Namespace: permission.Namespace, Name: permission.Name,
	}
}

// reviewPermissions reports what the user may not do, a finding for each resource.
func (r *Report) reviewPermissions(p *plan.Plan, cluster facts.Cluster, permissions []plan.Permission) {
	certain := map[attributes]bool{}
	without := map[attributes]string{}
	for _, permission := range permissions {
		if a := resolve(permission, p, cluster); a.Resource != "" {
			certain[a] = certain[a] || !permission.Conditional
			without[a] = cmp.Or(without[a], permission.Without)
		}
	}
	access := &facts.Access{Needed: slices.Collect(maps.Keys(certain))}
	if len(certain) > 0 {
		if err := cluster.Ask.One(access); errors.Is(err, facts.ErrReadOnly) {
			r.Skip(NotTried)
		} else if err != nil {
			r.Skip(fmt.Sprintf("Your RBAC permissions could not be reviewed beyond the dry runs (%v)", err))
		}
	}
	missing := access.Value
	for _, permission := range r.denied {
		a := resolve(permission, p, cluster)
		missing = append(missing, a)
		certain[a] = true
	}
	byResource := map[string][]attributes{}
	optional := map[string][]string{} // by what is lost without them
	for _, a := range missing {
		if certain[a] {
			byResource[where(a)] = append(byResource[where(a)], a)
		} else {
			loss := cmp.Or(without[a], "the run may stop if the cluster changes meanwhile")
			optional[loss] = append(optional[loss], a.Verb+" "+where(a))
		}
	}
	for _, resource := range slices.Sorted(maps.Keys(byResource)) {
		r.forbidden(p, byResource[resource])
	}
	for loss, lacking := range optional {
		slices.Sort(lacking)
		if len(byResource) == 0 {
			r.Skip("For want of an RBAC permission to " + model.Few(slices.Compact(lacking)) + ", " + loss)
		}
	}
}

func resourceOf(a attributes) string {
	return schema.GroupResource{Group: a.Group, Resource: path.Join(a.Resource, a.Subresource)}.String()
}

// where reads "secrets in namespace shop".
func where(a attributes) string {
	resource := resourceOf(a)
	if a.Namespace == "" {
		return resource + " across the cluster"
	}
	return resource + " in namespace " + a.Namespace
}

// forbidden reports the permissions that are missing for one resource in one namespace.
func (r *Report) forbidden(p *plan.Plan, missing []attributes) {
	verbs := model.Map(missing, func(a attributes) string { return a.Verb })
	slices.Sort(verbs)
	message := fmt.Sprintf("You may not %s %s.", strings.Join(slices.Compact(verbs), ", "), where(missing[0]))
	named := slices.ContainsFunc(missing, func(a attributes) bool { return a.Name != "" }) // as a Lease of the source's is
	var whole model.ObjectID
	switch group := missing[0].Group; {
	case group == model.Lease.Group && !named:
		stands := r.Stands(check.NoLease.For(missing[0].Namespace).Block(whole, message, "get those RBAC permissions, or {option} and keep other runs away yourself.", check.NoLease.Allow()))
		for i, lock := range p.Locks {
			p.Locks[i].NoLease = lock.NoLease || !stands && lock.Release.Namespace == missing[0].Namespace
		}
	case group == model.CRD.Group:
		r.Add(check.Forbidden.Block(whole, message, "get those RBAC permissions, or have somebody install only the CRDs and {option}.", check.SkipCRDs))
	default:
		r.Add(check.Forbidden.For(path.Join(missing[0].Namespace, resourceOf(missing[0]))).Block(whole, message, "get those RBAC permissions or, if the run itself grants them, {option}.", check.Forbidden.Allow()))
	}
}
