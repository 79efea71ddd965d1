package deployer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// applicationController follows the source of Argo CD 3.6. Each rule names its place there.
// "sync" stands for gitops-engine/pkg/sync.
type applicationController struct{}

const (
	syncOptions = "argocd.argoproj.io/sync-options"
	syncWave    = "argocd.argoproj.io/sync-wave"
	syncHook    = "argocd.argoproj.io/hook"
	// ResourcesFinalizer makes the deletion of an Application cascade.
	ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"
)

func listed(obj *unstructured.Unstructured, annotation string) []string {
	if obj == nil || obj.GetAnnotations()[annotation] == "" {
		return nil
	}
	return model.Map(strings.Split(obj.GetAnnotations()[annotation], ","), strings.TrimSpace)
}

// option returns a sync option of the first of some objects that sets it, or else the Application's.
func (a *App) option(name string, objects ...*unstructured.Unstructured) string {
	var all []string
	for _, obj := range objects {
		all = append(all, listed(obj, syncOptions)...)
	}
	for _, option := range append(all, a.Spec.SyncPolicy.SyncOptions...) {
		if value, found := strings.CutPrefix(option, name+"="); found {
			return value
		}
	}
	return ""
}

// syncs follows IsHook and Types in sync/hook/hook.go: Helm's hooks of an install or an upgrade run in every sync.
func syncs(obj *unstructured.Unstructured) (applied, hook bool) {
	events := listed(obj, syncHook)
	if len(events) == 0 {
		events = listed(obj, helm.HookAnnotation)
	}
	inSync := []string{"PreSync", "Sync", "PostSync", "pre-install", "pre-upgrade", "post-install", "post-upgrade"}
	return len(events) == 0 || slices.ContainsFunc(events, func(event string) bool { return slices.Contains(inSync, event) }), len(events) > 0
}

func (c applicationController) Deploy(before, after *Unit, live facts.Objects) Deployment {
	app := settings[App](after)
	next := after.Have()
	d := Deployment{Tool: "Argo CD", Action: Applies, Fixes: Fixes{
		Immutable: "annotate it with " + syncOptions + ": Force=true,Replace=true, so that Argo CD deletes and creates it",
		Namespace: "add the Namespace or, for the destination, add CreateNamespace=true to spec.syncPolicy.syncOptions",
		TooLarge:  "add ServerSideApply=true to spec.syncPolicy.syncOptions",
	}}
	if app.option("CreateNamespace") == "true" {
		d.Namespaces = []string{app.Spec.Destination.Namespace}
	}
	for _, o := range append(model.Map(next.Hooks, func(h model.Hook) model.Object { return h.Object }), next.Objects...) {
		if applied, hook := syncs(o.Body); applied {
			d.Writes = append(d.Writes, app.write(o, live[o.ID].Value, hook))
		}
	}
	d.Deletions = c.prunes(after, app, dropped(before.Have(), next), live)
	return d
}

// write follows applyObject, shouldUseServerSideApply and getSyncTasks in sync/sync_context.go.
func (a *App) write(o model.Object, live *unstructured.Unstructured, hook bool) Write {
	replace := a.option("Replace", o.Body, live) == "true"
	force := slices.Contains(slices.Concat(listed(o.Body, syncOptions), listed(live, syncOptions)), "Force=true")
	serverSide := a.option("ServerSideApply", o.Body) == "true"
	write := Write{
		Object: o, Hook: hook, Shared: hook || model.Is(o.ID, model.CRD), LastApplied: !replace && !serverSide,
		Lenient: !serverSide && a.option("Validate", o.Body) == "false", AwaitsKind: a.option("SkipDryRunOnMissingResource", o.Body) == "true",
	}
	if live != nil && model.Is(o.ID, model.Secret) && a.honoursIgnored(o.Body, live) {
		write.Spares = func(key string) bool {
			return slices.ContainsFunc(a.Spec.IgnoreDifferences, func(rule AppIgnored) bool { return rule.mayCover(o.ID, key) })
		}
	}
	switch {
	case force && replace && !model.Is(o.ID, model.CRD, model.Namespace):
		write.Recreate = EachTime
	case force && write.LastApplied: // kubectl apply --force
		write.Recreate = IfRefused
	}
	return write
}

// honoursIgnored follows SyncAppState in controller/sync.go, and filterOutOfSyncTasks in sync/sync_context.go.
// A sync overwrites the fields whose differences are ignored, unless it is told to respect them or passes over the object.
func (a *App) honoursIgnored(want, live *unstructured.Unstructured) bool {
	inSync := fields.Within(want.Object["metadata"], live.Object["metadata"])
	return a.option("RespectIgnoreDifferences") == "true" || a.option("ApplyOutOfSyncOnly") == "true" && inSync
}

// mayCover follows Normalize in util/argo/normalizers/diff_normalizer.go. It runs no jq, and takes an expression or a manager to cover any key.
func (rule AppIgnored) mayCover(secret model.ObjectID, key string) bool {
	group, _ := path.Match(rule.Group, secret.Group) // a bad pattern matches nothing
	kind, _ := path.Match(rule.Kind, secret.Kind)
	if !group || !kind || cmp.Or(rule.Name, secret.Name) != secret.Name || cmp.Or(rule.Namespace, secret.Namespace) != secret.Namespace {
		return false
	}
	return len(rule.JQPathExpressions)+len(rule.ManagedFieldsManagers) > 0 || sets.New(rule.JSONPointers...).HasAny("/data", "/data/"+key, "/stringData", "/stringData/"+key)
}

// prunes follows pruneObject in sync/sync_context.go, and autoSync in controller/appcontroller.go. GenerateManifests in
// reposerver/repository/repository.go marks no CRD as an Application's, so none is pruned.
func (c applicationController) prunes(unit *Unit, app *App, gone []model.Object, live facts.Objects) (deletions []Deletion) {
	auto := app.Spec.SyncPolicy.Automated
	automated := auto != nil && ptr.Deref(auto.Enabled, true) && auto.Prune && (auto.AllowEmpty || len(unit.Have().Objects) > 0)
	for _, o := range gone {
		obj := asItIs(o, live)
		if obj == nil || model.Is(o.ID, model.CRD) || !c.tracks(unit, obj) || app.option("Prune", obj) == "false" {
			continue
		}
		if _, hook := syncs(obj); hook {
			continue
		}
		deletion := Deletion{
			ID: o.ID, Cause: fmt.Sprintf("Argo CD prunes it, since %s no longer has it.", unit.ID),
			Fix:     "first merge the annotation " + syncOptions + ": Prune=false on it",
			IfAsked: !automated || app.option("Prune", obj) == "confirm",
			Orphans: app.option("PrunePropagationPolicy") == "orphan",
		}
		if manifest.Keeps(obj) {
			deletion.Cause += " Helm's resource policy does not stop a prune."
		}
		deletions = append(deletions, deletion)
	}
	return deletions
}

// tracks is false for an object that another Application has marked since.
func (applicationController) tracks(unit *Unit, obj *unstructured.Unstructured) bool {
	manager := owner.Of(obj, nil).Manager
	return manager.Kind != owner.Application || slices.Contains([]string{"", unit.ID.Name, unit.ID.Namespace + "_" + unit.ID.Name}, manager.Name)
}

// Remove follows finalizeApplicationDeletion and shouldBeDeleted in controller/appcontroller.go.
func (c applicationController) Remove(unit *Unit, live facts.Objects) (deletions []Deletion) {
	app := settings[App](unit)
	if !slices.ContainsFunc(app.Finalizers, func(name string) bool { return strings.HasPrefix(name, ResourcesFinalizer) }) {
		return nil
	}
	for _, o := range unit.Have().Objects {
		obj := asItIs(o, live)
		if obj == nil || o.ID == unit.ID || model.Is(o.ID, model.CRD) || !c.tracks(unit, obj) || manifest.Keeps(obj) || app.option("Delete", obj) == "false" {
			continue
		}
		deletions = append(deletions, Deletion{
			ID: o.ID, Cause: fmt.Sprintf("Argo CD deletes it along with %s, which has the resources finalizer.", unit.ID),
			Fix:     "first merge the removal of that finalizer, or the annotation " + syncOptions + ": Delete=false on the object",
			IfAsked: app.option("Delete", obj) == "confirm",
		})
	}
	return deletions
}

// Resources returns what an Application's status lists, but for hooks.
func (a *App) Resources() (ids []model.ObjectID) {
	for _, r := range a.Status.Resources {
		if !r.Hook {
			ids = append(ids, model.NewID(schema.GroupKind{Group: r.Group, Kind: r.Kind}, r.Namespace, r.Name))
		}
	}
	return ids
}

func (applicationController) Holds(unit *Unit, live *unstructured.Unstructured) bool {
	return slices.ContainsFunc(model.Maps(unit.Object.Object, "status", "resources"), func(r map[string]any) bool {
		return r["name"] == live.GetName() && r["kind"] == live.GetKind() && model.Text(r, "namespace") == live.GetNamespace()
	})
}

// wave follows Wave in sync/syncwaves/waves.go.
func wave(unit *Unit) int {
	annotations := unit.Object.GetAnnotations()
	n, _ := strconv.Atoi(cmp.Or(annotations[syncWave], annotations[helm.HookWeightAnnotation])) // anything else counts as 0
	return n
}

func (applicationController) Order(unit *Unit) Order {
	return Order{Wave: wave(unit), After: func(other *Unit) string {
		return fmt.Sprintf(`annotate %s with %s: "%d", in one app of apps with %s`, unit.ID, syncWave, wave(other)+1, other.ID)
	}}
}

// applicationSetController follows Reconcile in applicationset/controllers/applicationset_controller.go.
type applicationSetController struct{}

func (applicationSetController) Deploy(before, after *Unit, _ facts.Objects) Deployment {
	d := Deployment{Tool: "Argo CD", Action: Applies}
	policy := model.Text(after.Object.Object, "spec", "syncPolicy", "applicationsSync")
	previous := map[model.ObjectID]*unstructured.Unstructured{}
	for _, o := range before.Have().Objects {
		previous[o.ID] = o.Body
	}
	for _, o := range after.Have().Objects {
		write := Write{Object: o, Previous: previous[o.ID], Lenient: true}
		if policy == "create-only" || policy == "create-delete" {
			write.When = IfAbsent
		}
		d.Writes = append(d.Writes, write)
	}
	if policy != "create-only" && policy != "create-update" {
		d.Deletions = deletesApplications(dropped(before.Have(), after.Have()), after.ID.String()+" no longer generates it.")
	}
	return d
}

// Remove leaves it to the garbage collector.
func (applicationSetController) Remove(unit *Unit, _ facts.Objects) []Deletion {
	return deletesApplications(unit.Have().Objects, "It goes with its owner, "+unit.ID.String()+".")
}

func deletesApplications(apps []model.Object, cause string) []Deletion {
	return model.Map(apps, func(o model.Object) Deletion {
		return Deletion{ID: o.ID, Cause: cause, Fix: "first merge spec.syncPolicy.preserveResourcesOnDeletion: true"}
	})
}

func (applicationSetController) Holds(unit *Unit, live *unstructured.Unstructured) bool {
	return owner.Of(live, nil).Manager == owner.Manager{Kind: owner.Controller, Name: unit.ID.Kind + " " + unit.ID.Name}
}

func (applicationSetController) Order(unit *Unit) Order { return applicationController{}.Order(unit) }
