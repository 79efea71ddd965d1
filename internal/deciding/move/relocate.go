package move

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// relocate copies what an operator's cluster-wide objects need to the namespace where it will look for that.
func relocate(e pass.Env, o outline.Outline) outline.Outline {
	var needed []model.ObjectID
	for _, r := range operators.Relocations(cmp.Or(e.Deployed, e.FromBase), e.Release, e.Source.Objects) {
		if e.Scope == pass.OnlyCRDs && r.From != "" {
			continue // the operator stays where it is for now
		}
		installed := r.From == ""
		if installed {
			r.From = formerHome(e, o.Objects, r)
		}
		needs, err := readNeeds(e, r, broughtAlong(o.Objects, r))
		var copies []*unstructured.Unstructured
		if err == nil && r.From != "" {
			copies, err = copiesFor(e, o, r, needs)
		}
		if err != nil {
			e.Add(check.OperatorSecrets.Block(pass.Whole, fmt.Sprintf("Which Secrets must follow the operator to namespace %s is unknown: %v.", r.To, err),
				"copy them yourself and {option}.", check.Unreadable.Allow()))
			continue
		}
		o.Copies = append(o.Copies, copies...)
		// The namespace of the copies must be there before the source's objects are.
		if id := model.NamespaceID(r.To); len(copies) > 0 && r.To != e.Release.Namespace && e.Ask.Get(id).Absent(id) {
			e.Add(check.NamespaceMissing.Block(id, "The namespace does not exist, and Secrets must be copied into it.", "create it."))
		}
		if installed {
			checkSecretsElsewhere(e, o, r.To, needs)
		}
		// The record notes whose the operator's CRDs were, and an undo marks them so again. That is how a later run still finds the former home.
		o.Objects = o.Objects.Decide(func(o outline.Object) outline.Decision {
			if installed && len(copies) > 0 && o.Is(outline.Adopt) && r.Defines(o.ID) {
				o.Former = owner.Of(o.Live, nil).Release
			}
			return o.Decision
		})
		for _, need := range needs {
			needed = append(needed, need.In(r.From))
		}
	}
	checkLeft(e, o, needed)
	return o
}

// formerHome returns the namespace of the release that the operator's CRDs are adopted from, or "".
func formerHome(e pass.Env, objs outline.Objects, r operators.Relocation) string {
	var taken []model.Taken
	if e.Resumed != nil {
		taken = slices.Clone(e.Resumed.Extra.Taken)
	}
	for _, o := range objs.Manifest() {
		if o.Is(outline.Adopt) {
			taken = append(taken, model.Taken{From: owner.Of(o.Live, nil).Release, Object: o.ID})
		}
	}
	for _, t := range taken {
		if r.Defines(t.Object) && t.From.Namespace != "" && t.From.Namespace != r.To {
			return t.From.Namespace
		}
	}
	return ""
}

// broughtAlong returns the source's objects that may need something from the former home.
// An uninstall deletes a release's own ClusterIssuers, and leaves their keys.
func broughtAlong(objs outline.Objects, r operators.Relocation) (all []*unstructured.Unstructured) {
	for _, o := range objs.Manifest() {
		if r.From != "" && model.Is(o.ID, r.Kinds()...) && (o.ID.Namespace == "" || o.ID.Namespace == r.To) {
			obj := manifest.CopyMetadata(o.Body)
			obj.SetNamespace(o.ID.Namespace)
			all = append(all, obj)
		}
	}
	return all
}

// readNeeds lists the operator's cluster-wide objects and, if those need anything, its objects in the former home.
func readNeeds(e pass.Env, r operators.Relocation, found []*unstructured.Unstructured) ([]operators.Need, error) {
	for _, namespaced := range []bool{false, true} {
		for _, kind := range r.Kinds() {
			if served, known := e.Catalog.Kinds[kind]; known && served.Namespaced != namespaced || !known && e.Catalog.GroupError(kind.Group) == nil {
				continue
			}
			query := facts.Query{Kind: kind}
			if namespaced {
				query.Namespace = r.From
			}
			objects, err := e.Ask.Objects(query)
			if err != nil {
				return nil, err
			}
			found = append(found, objects...)
		}
		if r.From == "" || len(r.Needs(found)) == 0 {
			break
		}
	}
	return r.Needs(found), nil
}

// copiesFor returns the objects to create in the new home, and reports the needs that no copy can meet.
func copiesFor(e pass.Env, o outline.Outline, r operators.Relocation, needs []operators.Need) (copies []*unstructured.Unstructured, err error) {
	var ids []model.ObjectID
	for _, need := range needs {
		ids = append(ids, need.In(r.From), need.In(r.To))
	}
	live := e.Ask.Get(ids...)
	for _, need := range needs {
		from := need.In(r.From)
		to := need.In(r.To)
		old := live[from].Value
		namesake := live[to].Value
		switch err := cmp.Or(live[from].Err(), live[to].Err()); {
		case o.Objects.Find(to) != nil: // the source brings its own
		case !need.Copy:
			if namesake == nil && !live.Absent(from) {
				e.Add(check.ResourcesLeft.Warn(from, fmt.Sprintf("%s names it, and the operator will look for it in namespace %s.", need.By, r.To),
					"create it there, and give it the same access."))
			}
		case err != nil:
			return nil, err
		case old == nil, model.Custom(from) && o.Pruning.Deleted.Has(from): // the source has dropped or renamed it
		case namesake == nil:
			copies = append(copies, copyOf(old, r.To))
		case model.Is(to, model.Secret) && !reflect.DeepEqual(old.Object["data"], namesake.Object["data"]):
			e.Add(check.SecretDiffers.Block(to, fmt.Sprintf("The operator will read it in place of %s, whose contents differ.", model.Path(from)),
				"delete it so that refit copies the old one, or {option}.", check.SecretDiffers.Allow()))
		}
	}
	return copies, nil
}

// copyOf returns an object as it is created in another namespace, where it is nobody's.
func copyOf(old *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	obj := manifest.CopyMetadata(old)
	manifest.StripServerFields(obj)
	obj.SetNamespace(namespace)
	obj.SetOwnerReferences(nil)
	obj.SetFinalizers(nil)
	return owner.Untrack(owner.Unmark(obj))
}

// checkSecretsElsewhere looks for the Secrets that an install would lack. It copies
// none: anybody can make a Secret of the right name in a namespace of their own.
func checkSecretsElsewhere(e pass.Env, o outline.Outline, home string, needs []operators.Need) {
	needers := map[model.ObjectID]string{}
	for _, need := range slices.Backward(needs) {
		id := need.In(home)
		if model.Is(id, model.Secret) && o.Objects.Find(id) == nil && !slices.ContainsFunc(o.Copies, func(c *unstructured.Unstructured) bool { return model.IDOf(c) == id }) {
			needers[id] = need.By.String()
		}
	}
	for id, live := range e.Ask.Get(slices.Collect(maps.Keys(needers))...) {
		if live.Value != nil {
			continue
		}
		namesakes, err := e.Ask.Heads(facts.Query{Kind: model.Secret, Fields: "metadata.name=" + id.Name})
		if found := model.IDsOf(model.Secret, namesakes); err != nil {
			e.Skip("Secrets could not be listed, so one that the operator needs may be in another namespace", id)
		} else if len(found) > 0 {
			e.Add(check.SecretElsewhere.Of(found).Block(id, fmt.Sprintf("%s needs it, and it does not exist. Another namespace has one of that name: %s.", needers[id], model.FewPaths(found)),
				"if that is the one, copy it to namespace "+home+"; or {option}.", check.SecretElsewhere.Allow()))
		}
	}
}

// Copies create the Secrets, which must be there before the operator is, and the custom resources.
// Those come late, since the operator's webhook must answer, and its controller must have seen the Secrets.
func Copies(o outline.Outline) (secrets, resources plan.Stages) {
	steps := map[bool][]plan.Step{}
	for _, obj := range o.Copies {
		custom := model.Custom(model.IDOf(obj))
		steps[custom] = append(steps[custom], plan.Create(obj, "copied from the old namespace"))
	}
	return plan.Do("Copying Secrets", steps[false]...), plan.Do("Copying custom resources", steps[true]...)
}
