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
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// manifestOf picks the source's objects that are in scope. A CRD is checked and
// upgraded as one, whatever its hook annotations.
func manifestOf(e env) (objs objects) {
	all := slices.Clone(e.Source.Objects)
	for _, h := range e.Source.Hooks {
		deploys := slices.ContainsFunc(h.Spec.Events, func(event helm.HookEvent) bool {
			return slices.Contains([]helm.HookEvent{helm.HookPreInstall, helm.HookPostInstall, helm.HookPreUpgrade, helm.HookPostUpgrade}, event)
		})
		if model.Is(h.ID, model.CRD) && deploys && !e.NoHooks && !slices.Contains(model.IDs(all), h.ID) {
			h.OutsideManifest = true
			all = append(all, h.Object)
		}
	}
	for _, o := range slices.DeleteFunc(all, e.outOfScope) {
		objs = append(objs, object{Object: o})
	}
	return objs
}

// read looks at the objects, their namespaces, and the removals that may be deleted.
func read(e env, objs objects, leaving []removal) facts.Objects {
	versions := map[model.ObjectID]string{}
	for _, r := range leaving {
		if !r.lasting {
			versions[r.id] = ""
		}
	}
	for _, id := range namespaces(e, objs) {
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
func readableVersion(e env, obj *unstructured.Unstructured) string {
	if gvk := obj.GroupVersionKind(); e.Catalog.Serves(gvk) {
		return gvk.Version
	}
	return ""
}

// see pairs each object, as it is sent to the server, with what the cluster and the record have.
func see(e env, objs objects, live facts.Objects) objects {
	return objs.each(func(o *object) {
		obj, repeated := manifest.Normalise(o.ID, o.Body)
		if o.clientSide = len(repeated) > 0; o.clientSide && o.restores == nil {
			e.Add(check.Duplicate.Warn(o.ID, fmt.Sprintf("The env list has duplicate names: %s. All are written, and the container gets the last of each.", strings.Join(repeated, ", ")), ""))
		}
		o.write, o.noNamespace = model.Write{ID: o.ID, Object: obj, Merge: o.clientSide, Restores: o.restores}, live.Absent(namespaceID(o.ID.Namespace))
		if o.ID.Name != "" {
			o.write.Live, o.unread = live[o.ID].Value, live[o.ID].Err()
		}
		if o.write.Live != nil && o.hook == nil {
			o.write.Object = fields.Yield(obj, o.write.Live)
		}
		if previous, found := e.Previous.Find(o.ID); found {
			o.write.Previous, _ = manifest.Normalise(o.ID, previous.Body)
		}
	})
}
