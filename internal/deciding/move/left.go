package move

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// checkLeft lists what stays in the namespace that a release leaves. needed is what relocate has dealt with.
func checkLeft(e pass.Env, o outline.Outline, needed []model.ObjectID) {
	if !e.Moving() || e.From.Release.Namespace == e.Release.Namespace {
		return
	}
	namespace := e.From.Release.Namespace
	secrets := staying(e, o, facts.Query{Kind: model.Secret, Namespace: namespace, Fields: fmt.Sprintf("type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token,type!=%s,type!=%s", release.Undo.Type(), release.Backup.Type())})
	secrets = slices.DeleteFunc(secrets, func(id model.ObjectID) bool { return slices.Contains(needed, id) })
	if len(secrets) > 0 {
		e.Add(check.SecretsLeft.Of(secrets).Warn(pass.Whole, fmt.Sprintf("Secrets that stay behind in namespace %s: %s.", namespace, model.FewPaths(secrets)),
			"copy any that the operator reads from its own namespace."))
	}
	var resources []model.ObjectID
	groups := movedGroups(e)
	for _, kind := range e.Catalog.StoredKinds() {
		if e.Catalog.Kinds[kind].Namespaced && slices.Contains(groups, kind.Group) {
			resources = append(resources, staying(e, o, facts.Query{Kind: kind, Namespace: namespace})...)
		}
	}
	slices.SortFunc(resources, model.CompareIDs)
	if len(resources) > 0 {
		e.Add(check.ResourcesLeft.Of(resources).Warn(pass.Whole, fmt.Sprintf("Custom resources that stay behind in namespace %s: %s.", namespace, model.FewIDs(resources)),
			"move any that the operator reads only from its own namespace, and delete those that were copied."))
	}
}

// movedGroups are the API groups of the operator's CRDs, also of those that its chart leaves to others.
func movedGroups(e pass.Env) []string {
	groups := e.Groups()
	ids := e.From.Latest().CRDs()
	for _, s := range e.Source.Switches {
		ids = append(ids, model.IDs(s.CRDs)...)
	}
	for _, id := range ids {
		groups = append(groups, model.GroupOf(id.Name))
	}
	return groups
}

// staying lists the objects that the run neither deletes nor adopts. A custom resource that a controller made goes where its owner does.
func staying(e pass.Env, o outline.Outline, q facts.Query) []model.ObjectID {
	heads, err := e.Ask.Heads(q)
	if err != nil {
		e.Skip("The " + model.Plural(q.Kind.Kind) + " of namespace " + q.Namespace + " could not be listed, so those that stay behind are unknown")
	}
	made := func(head *metav1.PartialObjectMetadata) bool {
		return model.Custom(model.NewID(q.Kind, "", "")) && metav1.GetControllerOf(head) != nil
	}
	return slices.DeleteFunc(model.IDsOf(q.Kind, slices.DeleteFunc(heads, made)), func(id model.ObjectID) bool { return o.Pruning.Deleted.Has(id) || o.Objects.Find(id) != nil })
}
