package planner

import (
	"fmt"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// manifestOf picks the source's objects that are in scope. A CRD is checked and
// upgraded as one, whatever its hook annotations.
func manifestOf(e pass.Env) (objs outline.Objects) {
	all := slices.DeleteFunc(slices.Clone(e.Source.Objects), e.OutOfScope)
	for _, h := range e.Source.Hooks {
		deploys := slices.ContainsFunc(h.Spec.Events, func(event helm.HookEvent) bool {
			return slices.Contains([]helm.HookEvent{helm.HookPreInstall, helm.HookPostInstall, helm.HookPreUpgrade, helm.HookPostUpgrade}, event)
		})
		if model.Is(h.ID, model.CRD) && deploys && !e.NoHooks && !e.OutOfScope(h.Object) && !slices.Contains(model.IDs(all), h.ID) {
			h.OutsideManifest = true
			all = append(all, h.Object)
		}
	}
	for _, o := range all {
		objs = append(objs, outline.Object{Input: outline.Input{Object: o}})
	}
	return objs
}

// read looks at the objects, their namespaces, and the removals that may be deleted.
func read(e pass.Env, objs outline.Objects, leaving []outline.Removal) facts.Objects {
	versions := map[model.ObjectID]string{}
	for _, r := range leaving {
		if !r.Lasting {
			versions[r.ID] = ""
		}
	}
	for _, id := range objs.Namespaces(e.Release) {
		versions[id] = ""
	}
	for _, o := range objs {
		if o.ID.Name != "" {
			versions[o.ID] = readableVersion(e, o.Body)
		}
	}
	if !e.History.Living() {
		return e.Ask.Unlikely().Read(versions)
	}
	return e.Ask.Read(versions)
}

// readableVersion is an object's own version if that is served, and otherwise stands for the preferred one.
func readableVersion(e pass.Env, obj *unstructured.Unstructured) string {
	if gvk := obj.GroupVersionKind(); e.Catalog.Serves(gvk) {
		return gvk.Version
	}
	return ""
}

// see pairs each object with what the cluster and the record have, and gives it the form in which it is sent.
func see(e pass.Env, objs outline.Objects, live facts.Objects) outline.Objects {
	objs = slices.Clone(objs)
	for i, o := range objs {
		if o.ID.Name != "" {
			o.Live = live[o.ID].Value
			o.Unread = live[o.ID].Err()
		}
		o.NoNamespace = live.Absent(model.NamespaceID(o.ID.Namespace))
		obj, repeated := manifest.Normalise(o.ID, o.Body)
		o.ClientSide = len(repeated) > 0
		if o.ClientSide && o.Restores == nil {
			e.Add(check.Duplicate.Warn(o.ID, fmt.Sprintf("The env list has duplicate names: %s. All are written, and the container gets the last of each.", strings.Join(repeated, ", ")), ""))
		}
		if o.Live != nil && o.Hook == nil {
			obj = fields.Yield(obj, o.Live)
			obj = fields.KeepDefaulted(obj, o.Live, func() []*unstructured.Unstructured {
				return model.Map(e.Known()[o.ID], func(c loss.Copy) *unstructured.Unstructured { return c.Body })
			})
		}
		o.Write = model.Write{ID: o.ID, Object: obj, Live: o.Live, Merge: o.ClientSide, Restores: o.Restores}
		if previous, found := e.Previous.Find(o.ID); found {
			o.Write.Previous, _ = manifest.Normalise(o.ID, previous.Body)
		}
		objs[i] = o
	}
	return objs
}

// withPredecessors lets a replacement that was killed half-way still keep what others had written.
func withPredecessors(objs outline.Objects, past history.Past) outline.Objects {
	saved := past.Snapshot.ByID()
	return objs.Decide(func(o outline.Object) outline.Decision {
		if o.Live == nil && o.Hook == nil && o.Restores == nil && model.Is(o.ID, model.Secret, model.ConfigMap) {
			o.Write.Predecessor = saved[o.ID].Object
		}
		return o.Decision
	})
}
