package deciding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/doctor"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/purge"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/restore"
	"github.com/refit-k8s/refit/internal/deciding/undo"
)

// given is the first part of a fixture: a command, and the facts that it finds.
type given struct {
	Command                                                      string
	Release, From                                                string // NAMESPACE/NAME
	Scope                                                        pass.Scope
	Purge, NoHooks, Wait, WaitForJobs, CreateNamespace, NoBackup bool
	HistoryMax                                                   int
	Allow                                                        []string
	Labels                                                       map[string]string
	KeepHistory, AssumeComing, WaitForResources                  bool
	Cascade                                                      metav1.DeletionPropagation
	AsHelm                                                       bool
	// Groups are those of a guard, or of a backup or a purge by group.
	Groups []string
	// Target is the revision of a rollback.
	Target int
	// Upgrade is doctor's. SameRender says that the source renders alike for the deployed revision's number.
	Upgrade    doctor.Upgrade
	SameRender bool

	Source  rendering
	Records []record
	// Old is an offline check's older source. Files are a check's objects, or a restore's archive.
	Old, Files []body
	// Snapshot is what a failed or killed run saved. Untouched are those of its objects that a failed run did not write.
	Snapshot    model.Snapshot
	Untouched   []string
	Kubernetes  string
	Kinds       []model.Kind // beyond builtIn, and those of the cluster's CRDs
	Unavailable []string
	// SeveralServers says that the cluster is not known to have only one API server.
	SeveralServers bool
	// Cluster answers reads. What it lacks is absent.
	Cluster []body
	// Guarded are the groups whose guards are in the Cluster too.
	Guarded []string
	// Answers are by question. Any other dry run is accepted, and any other search finds nothing.
	Answers map[string]answer
}

type body = map[string]any

type rendering struct {
	Chart, Version, Notes string
	Values, Defaults      map[string]any
	// Objects include the hooks. CRDs are those of crds/.
	Objects, CRDs []body
	Switches      map[string][]body
	// Random has the keys that the chart makes at random in every Secret, with the values that set them. Ignored are values.
	Random  map[string]string
	Ignored []string
}

type record struct {
	rendering
	Release  string // the given one if empty
	Storage  string // the namespace of the record, if it is not the release's
	Revision int
	Status   common.Status
	Applied  string // Helm's apply method
	Labels   map[string]string
	Extra    model.Extra
}

type answer struct {
	Error *metav1.Status
	Value json.RawMessage
	// These are as in facts.Outcome. Same is a Result that is the live object.
	Same                        bool
	Result                      body
	CreateErr, Untyped, Refusal *metav1.Status
	Warnings                    []string
	Rules                       []crd.Rule
	Dropped                     []crd.Loss
}

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// builtIn has the group, the version and the kinds. Those with a star are in no namespace.
var builtIn = []string{
	"/v1 ConfigMap Secret Service ServiceAccount Pod PersistentVolumeClaim *PersistentVolume *Namespace",
	"apps/v1 Deployment DaemonSet StatefulSet ReplicaSet ControllerRevision",
	"batch/v1 Job CronJob", "coordination.k8s.io/v1 Lease", "autoscaling/v2 HorizontalPodAutoscaler",
	"networking.k8s.io/v1 Ingress *IngressClass", "storage.k8s.io/v1 *StorageClass *CSIDriver",
	"rbac.authorization.k8s.io/v1 Role RoleBinding *ClusterRole *ClusterRoleBinding",
	"admissionregistration.k8s.io/v1 *MutatingWebhookConfiguration *ValidatingWebhookConfiguration *ValidatingAdmissionPolicy *ValidatingAdmissionPolicyBinding",
	"apiextensions.k8s.io/v1 *CustomResourceDefinition", "apiregistration.k8s.io/v1 *APIService",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text []byte) given { return decode(must(yaml.YAMLToJSONStrict(text))) }

func decode(data []byte) (g given) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&g)
	return must(g, err)
}

func object(b body) *unstructured.Unstructured {
	if b == nil {
		return nil
	}
	obj := &unstructured.Unstructured{}
	return must(obj, obj.UnmarshalJSON(must(json.Marshal(b))))
}

func objects(bodies []body) (all []model.Object) {
	for _, b := range bodies {
		obj := object(b)
		all = append(all, model.Object{ID: model.IDOf(obj), Body: obj, Text: manifest.Marshal(obj.Object)})
	}
	return all
}

func releaseID(text string) model.ReleaseID {
	namespace, name, _ := strings.Cut(text, "/")
	return model.ReleaseID{Namespace: namespace, Name: name}
}

func failure(status *metav1.Status) error {
	if status == nil {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: *status}
}

func (g given) catalog() *model.Catalog {
	c := &model.Catalog{Kinds: map[schema.GroupKind]model.Kind{}, Unavailable: map[schema.GroupVersion]error{}}
	c.Server.GitVersion = cmp.Or(g.Kubernetes, "v1.34.0")
	for _, line := range builtIn {
		words := strings.Fields(line)
		for _, word := range words[1:] {
			name, global := strings.CutPrefix(word, "*")
			kind := schema.FromAPIVersionAndKind(words[0], name)
			c.Kinds[kind.GroupKind()] = model.Kind{
				GroupKind: kind.GroupKind(), Resource: strings.ToLower(model.Plural(name)), Namespaced: !global, Versions: []string{kind.Version}, Deletable: true,
			}
		}
	}
	for _, kind := range g.Kinds {
		c.Kinds[kind.GroupKind] = kind
	}
	for _, gv := range g.Unavailable {
		c.Unavailable[must(schema.ParseGroupVersion(gv))] = errors.New("unavailable")
	}
	return c.With(objects(g.Cluster))
}

// render places the objects, and has Helm read the hooks' annotations.
func (r rendering) render(catalog *model.Catalog, namespace string) *model.Rendered {
	out := &model.Rendered{Chart: &chart.Chart{Metadata: &chart.Metadata{Name: r.Chart, Version: r.Version}, Values: r.Defaults}, Values: r.Values, Notes: r.Notes}
	all := objects(slices.Concat(r.CRDs, r.Objects))
	catalog = catalog.With(all)
	for i, o := range all {
		o.ID = catalog.Place(o.ID, namespace)
		o.OutsideManifest = i < len(r.CRDs)
		if !manifest.IsHook(o.Body) || o.OutsideManifest {
			out.Objects = append(out.Objects, o)
			continue
		}
		specs, _, err := releaseutil.SortManifests(map[string]string{"hook": o.Text}, nil, releaseutil.InstallOrder)
		out.Hooks = append(out.Hooks, model.Hook{Object: o, Spec: must(specs, err)[0]})
	}
	manifest.Sort(out.Objects)
	if r.Random != nil {
		random := map[model.ObjectID]map[string]string{}
		for _, o := range out.Objects {
			random[o.ID] = maps.Clone(r.Random)
		}
		out.Random = func() map[model.ObjectID]map[string]string { return random }
	}
	if r.Ignored != nil {
		out.Ignored = func(*chart.Chart, string) []string { return r.Ignored }
	}
	for _, value := range slices.Sorted(maps.Keys(r.Switches)) {
		out.Switches = append(out.Switches, model.Switch{Value: value, CRDs: objects(r.Switches[value])})
	}
	return out
}

func (g given) records(id model.ReleaseID, catalog *model.Catalog) (all []*model.Record) {
	for _, r := range g.Records {
		if releaseID(cmp.Or(r.Release, g.Release)) != id {
			continue
		}
		rendered := r.render(catalog, id.Namespace)
		stored := &helm.Release{
			Name: id.Name, Namespace: id.Namespace, Version: r.Revision, Chart: rendered.Chart, Config: r.Values, Labels: r.Labels,
			Manifest: manifest.Join(rendered.Objects), ApplyMethod: r.Applied,
			Info: &helm.Info{Status: r.Status, Notes: r.Notes, FirstDeployed: now.Add(-time.Hour), LastDeployed: now.Add(-time.Hour)},
		}
		for _, hook := range rendered.Hooks {
			stored.Hooks = append(stored.Hooks, hook.Spec)
		}
		all = append(all, &model.Record{Release: stored, Extra: r.Extra, StorageNamespace: r.Storage})
		all[len(all)-1].SetObjects(rendered.Objects)
	}
	return all
}

func (g given) history(id model.ReleaseID, catalog *model.Catalog) *model.History {
	h := &model.History{Release: id}
	for _, r := range g.records(id, catalog) {
		h.Heads = append(h.Heads, model.Head{Revision: r.Version, Status: r.Info.Status})
		if slices.Contains([]common.Status{common.StatusDeployed, common.StatusSuperseded, common.StatusUninstalled}, r.Info.Status) || !h.Living() {
			h.Current = nil
		}
		h.Current = append(h.Current, r)
		h.StorageNamespace = r.StorageNamespace
	}
	return h
}

func (g given) input() pass.Input {
	catalog := g.catalog()
	id := releaseID(g.Release)
	in := pass.Input{
		Cluster: facts.Cluster{Catalog: catalog, Storage: model.Secret, Now: now, Ask: g.ask(catalog)},
		Options: pass.Options{
			Scope: g.Scope, Purge: g.Purge, NoHooks: g.NoHooks, Wait: g.Wait, WaitForJobs: g.WaitForJobs, CreateNamespace: g.CreateNamespace, NoBackup: g.NoBackup,
			HistoryMax: g.HistoryMax, Allow: must(checks.Allow(g.Allow)), Labels: g.Labels,
			AsHelm: g.AsHelm, KeepHistory: g.KeepHistory, AssumeComing: g.AssumeComing, Cascade: g.Cascade, WaitForResources: g.WaitForResources,
		},
		State: history.Read(g.history(id, catalog), nil), Source: g.Source.render(catalog, id.Namespace),
	}
	if g.SameRender {
		in.AsDeployed = in.Source
	}
	if g.From != "" {
		in.State = history.Read(in.History, g.history(releaseID(g.From), catalog))
	}
	for i, o := range in.Source.Objects {
		if g.Command != "migrate" { // whose source is the live CRDs
			in.Source.Objects[i] = manifest.Protect(o)
		}
	}
	return in
}

// plan does what the engine does between reading the records and running.
func (g given) plan(in pass.Input) *plan.Plan {
	stored := func(r *model.Record) *model.Rendered { return must(release.Rendered(r, in.Catalog)) }
	switch g.Command {
	case "apply":
		return planner.Apply(in)
	case "prepare":
		return planner.Prepare(in)
	case "rollback":
		all := g.records(in.History.Release, in.Catalog)
		target := all[slices.IndexFunc(all, func(r *model.Record) bool { return r.Version == g.Target })]
		in.Source = stored(target)
		return planner.Rollback(in, target)
	case "undo":
		if in.History.Deployed() != nil {
			in.Source = stored(in.History.Deployed())
		}
		return planner.Undo(in, g.writes())
	case "clean up":
		return planner.CleanUp(in, g.writes())
	case "give up":
		return planner.GiveUp(in)
	case "uninstall":
		in.Source = stored(in.History.Latest())
		return planner.Uninstall(in)
	case "drift":
		in.Source = &model.Rendered{Chart: in.History.Deployed().Chart, Objects: in.History.Deployed().Objects, Stored: true}
		return planner.Drift(in, in.History.Deployed())
	case "backup":
		return purge.Backup(in)
	case "guard":
		return guard.Raise(in, g.Groups)
	case "unguard":
		return guard.Lift(in, g.Groups)
	case "guards":
		return guard.List(in)
	case "backup groups":
		return purge.BackupGroups(in, g.Groups, "default")
	case "purge":
		return purge.Groups(in, g.Groups, "default")
	case "migrate":
		return planner.Migrate(in)
	case "check":
		return planner.Check(in, objects(g.Files))
	case "check offline":
		var files *model.Rendered
		if g.Files != nil {
			files = &model.Rendered{Objects: objects(g.Files)}
		}
		return must(planner.CheckOffline(in, rendering{Objects: g.Old}.render(in.Catalog, ""), files))
	case "doctor":
		return doctor.Diagnose(in.Cluster, "default", in.Allow, g.Upgrade)
	case "repair":
		return doctor.Repair(in, "default")
	case "restore":
		return must(restore.Plan(in.Cluster, must(restore.Index(g.archive())), in.Allow, func(...*unstructured.Unstructured) {}))
	}
	panic("no such command: " + g.Command)
}

// writes is the log of a failed run.
func (g given) writes() []undo.Entry {
	writes := undo.Entries(g.Snapshot)
	for i, w := range writes {
		if !slices.Contains(g.Untouched, w.ID.String()) {
			writes[i].Status = undo.Written
		}
	}
	return writes
}

func (g given) archive() restore.Archive {
	return restore.Archive{Origins: []restore.Origin{{Archive: model.Archive{Path: "backup.tar.gz"}}}, Entry: model.Path, Each: func(visit func(*unstructured.Unstructured) error) (err error) {
		for _, b := range g.Files {
			err = cmp.Or(err, visit(object(b)))
		}
		return err
	}}
}
