package planner

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// overlap keeps the old release of a move working until the new one is ready.
func overlap(e env, objs objects) objects {
	return objs.each(func(o *object) {
		o.late = model.Intercepts(o.ID) && o.restores != nil && o.write.Live == nil // it may have gone for not answering
		if !e.moving() || o.hook != nil {
			return
		}
		o.late = model.Intercepts(o.ID)
		if model.Is(o.ID, model.RoleBinding, model.ClusterRoleBinding) && o.write.Live != nil {
			o.interim = withSubjectsOf(o.write.Object, o.write.Live)
		}
	})
}

// withSubjectsOf returns a binding with live's subjects too, or nil if it has them all.
func withSubjectsOf(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := model.Maps(want.Object, "subjects")
	subjects, _ := want.Object["subjects"].([]any)
	both := slices.Clone(subjects)
	for _, subject := range model.Maps(live.Object, "subjects") {
		if !slices.ContainsFunc(wanted, func(w map[string]any) bool {
			return w["kind"] == subject["kind"] && w["name"] == subject["name"] && model.Text(w, "namespace") == model.Text(subject, "namespace")
		}) {
			both = append(both, subject)
		}
	}
	if len(both) == len(subjects) {
		return nil
	}
	out := manifest.CopyMetadata(want)
	out.Object["subjects"] = both
	return out
}

// copySecrets returns the Secrets that must follow an operator to its new namespace, and names those that stay.
func copySecrets(e env, o outline) (copies []*unstructured.Unstructured) {
	if !e.moving() {
		return nil
	}
	var followed []string
	for _, r := range operators.Relocations(e.From.Release, e.release, e.From.Latest().Objects, e.Source.Objects) {
		names, err := namedSecrets(e, r.Readers)
		for _, name := range names {
			from, to := model.NewID(model.Secret, r.From, name), model.NewID(model.Secret, r.To, name)
			live := e.Ask.Get(from, to)
			if err = cmp.Or(err, live[from].Err(), live[to].Err()); err == nil && live[from].Value != nil {
				if followed = append(followed, name); o.objects.find(to) == nil { // or the source brings its own
					copies = append(copies, copyOf(e, live[from].Value, live[to].Value, r.To)...)
				}
			}
		}
		if err != nil {
			e.Add(check.Unreadable.Block(whole, fmt.Sprintf("Which Secrets must follow the operator from %s to %s is unknown: %v.", r.From, r.To, err),
				"copy them yourself and {option}.", check.Unreadable.Allow()))
		}
	}
	if e.From.Release.Namespace != e.release.Namespace {
		checkSecretsLeft(e, o, followed)
	}
	return copies
}

// namedSecrets returns those that an operator's objects in no namespace name. The others read Secrets beside themselves.
func namedSecrets(e env, readers []operators.Reader) (names []string, err error) {
	for _, reader := range readers {
		if !e.Catalog.Kinds[reader.Kind].Namespaced {
			each := &facts.Each{Query: facts.Query{Kind: reader.Kind}, Visit: func(obj *unstructured.Unstructured) { names = append(names, reader.Secrets(obj)...) }}
			e.Ask(each)
			err = cmp.Or(err, each.Err())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// copyOf returns a Secret as it is created in another namespace, unless it has a namesake there.
func copyOf(e env, old, namesake *unstructured.Unstructured, namespace string) []*unstructured.Unstructured {
	if namesake == nil {
		secret := manifest.CopyMetadata(old)
		manifest.StripServerFields(secret)
		secret.SetNamespace(namespace)
		secret.SetOwnerReferences(nil)
		secret.SetFinalizers(nil)
		return []*unstructured.Unstructured{release.Unmark(secret)}
	}
	if id := model.IDOf(namesake); !reflect.DeepEqual(old.Object["data"], namesake.Object["data"]) {
		e.Add(check.SecretDiffers.Block(id, fmt.Sprintf("The operator will read it in place of %s, whose contents differ.", model.Path(model.IDOf(old))),
			"delete it so that refit copies the old one, or {option}.", check.SecretDiffers.AllowFor(id)))
	}
	return nil
}

func checkSecretsLeft(e env, o outline, followed []string) {
	namespace := e.From.Release.Namespace
	var left []model.ObjectID
	all := &facts.Heads{Query: facts.Query{Kind: model.Secret, Namespace: namespace, Fields: "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token,type!=" + release.SnapshotType}}
	all.Visit = func(head *metav1.PartialObjectMetadata) {
		if id := model.NewID(model.Secret, namespace, head.Name); !o.pruning.deletes(id) && o.objects.find(id) == nil && !slices.Contains(followed, id.Name) {
			left = append(left, id)
		}
	}
	if e.Ask(all); all.Err() != nil {
		e.Skip("The Secrets of namespace " + namespace + " could not be listed, so those that stay behind are unknown")
	}
	if len(left) > 0 {
		e.Add(check.SecretsLeft.Of(left).Warn(whole, fmt.Sprintf("Secrets that stay behind in namespace %s: %s.", namespace, model.FewPaths(left)),
			"copy any that the operator reads from its own namespace."))
	}
}
