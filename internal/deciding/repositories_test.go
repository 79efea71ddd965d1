package deciding

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/merge"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// pullRequest is a repository before and after a change. The cluster has what was there before, and the others.
type pullRequest struct {
	before, after []unit
	others        []body
	offline       bool
	answers       map[string]answer
	allow         []string
	// want is as in a fixture. A warning must be expected too.
	want string
}

// unit is by default in the namespace ns, where it also puts its objects.
type unit struct {
	kind                  schema.GroupKind
	name, metadata, spec  string // the last two are YAML, without the braces
	objects, crds         []body
	chart, parent, broken string
	skipped, failure      string
	serverSide, random    bool
	// home is the namespace of its own object, and target that of its objects, if they are not ns.
	home, target string
	reads        []model.ObjectID
}

func kustomization(name, spec string, objects ...body) unit {
	return unit{kind: deployer.Kustomization, name: name, spec: spec, objects: objects}
}

func helmRelease(name, spec string, objects ...body) unit {
	return unit{kind: deployer.HelmRelease, name: name, spec: spec, objects: objects, chart: "op 1.0.0"}
}

func application(name, syncPolicy string, objects ...body) unit {
	return unit{kind: deployer.Application, name: name, spec: "destination: {namespace: ns}, syncPolicy: {" + syncPolicy + "}", objects: objects}
}

func helmfileRelease(name, settings string, objects ...body) unit {
	return unit{kind: model.Release, name: name, spec: cmp.Or(settings, "installed: true"), objects: objects, chart: "op 1.0.0"}
}

func (u unit) with(change func(*unit)) unit {
	change(&u)
	return u
}

func (u unit) shipping(crds ...body) unit { return u.with(func(u *unit) { u.crds = crds }) }
func (u unit) of(chart string) unit       { return u.with(func(u *unit) { u.chart = chart }) }
func (u unit) marked(text string) unit    { return u.with(func(u *unit) { u.metadata = text }) }

// over returns a unit, which has the objects of some others among its own, and those others.
func (u unit) over(children ...unit) []unit {
	for i, child := range children {
		children[i].parent = u.name
		u.objects = append(slices.Clone(u.objects), child.body())
	}
	return append([]unit{u}, children...)
}

func (u unit) body() body {
	return fromYAML("apiVersion: %s/v1, kind: %s, metadata: {name: %s, namespace: %s, %s}, spec: {%s}", u.kind.Group, u.kind.Kind, u.name, cmp.Or(u.home, "ns"), u.metadata, u.spec)
}

func fromYAML(format string, args ...any) (b body) {
	err := yaml.Unmarshal([]byte("{"+fmt.Sprintf(format, args...)+"}"), &b)
	return must(b, err)
}

func annotated(b body, key, value string) body {
	obj := object(b)
	must(0, unstructured.SetNestedField(obj.Object, value, "metadata", "annotations", key))
	return obj.Object
}

func (u unit) content(catalog *model.Catalog) *deployer.Content {
	if u.broken != "" {
		return &deployer.Content{Err: errors.New(u.broken)}
	}
	content := &deployer.Content{Failure: u.failure}
	namespace := cmp.Or(u.target, "ns")
	if u.chart == "" {
		content.Objects = objects(u.objects)
		for i, o := range content.Objects {
			content.Objects[i].ID = catalog.Place(o.ID, u.target)
		}
		if u.random {
			content.Random = rendering{Objects: u.objects, Random: map[string]string{"password": "auth.password"}}.render(catalog, namespace).Random
		}
		return content
	}
	content.Rendered = *rendering{Objects: u.objects, CRDs: u.crds}.render(catalog, namespace)
	content.Release = model.ReleaseID{Namespace: namespace, Name: cmp.Or(model.Text(u.body(), "spec", "releaseName"), u.name)}
	content.ChartName, content.ChartVersion, _ = strings.Cut(u.chart, " ")
	content.StorageNamespace = "ns"
	content.ServerSide = u.serverSide
	return content
}

// deployed returns a unit's objects with the marks of its deployer.
func (u unit) deployed() (all []body) {
	for _, b := range u.objects {
		obj := object(b)
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), u.target))
		switch u.kind {
		case deployer.Kustomization, deployer.HelmRelease:
			obj.SetLabels(map[string]string{u.kind.Group + "/name": u.name, u.kind.Group + "/namespace": "ns"})
		case deployer.Application:
			obj = object(annotated(obj.Object, "argocd.argoproj.io/tracking-id",
				fmt.Sprintf("%s:%s/%s:%s/%s", u.name, obj.GroupVersionKind().Group, obj.GetKind(), cmp.Or(obj.GetNamespace(), "ns"), obj.GetName())))
		}
		if u.chart != "" {
			obj = owner.Mark(obj, model.ReleaseID{Namespace: "ns", Name: u.name})
		}
		all = append(all, obj.Object)
	}
	return append(all, u.crds...)
}

func (pr pullRequest) cluster() given {
	g := given{Answers: pr.answers}
	for _, kind := range []schema.GroupKind{deployer.Kustomization, deployer.HelmRelease, deployer.Application, deployer.ApplicationSet} {
		g.Kinds = append(g.Kinds, model.Kind{GroupKind: kind, Resource: strings.ToLower(model.Plural(kind.Kind)), Namespaced: true, Versions: []string{"v1"}, Deletable: true})
	}
	if pr.offline {
		return g
	}
	all := map[model.ObjectID]body{}
	for _, b := range slices.Concat([]body{model.NewNamespace("ns").Object}, slices.Concat(model.Map(pr.before, unit.deployed)...), pr.others) {
		obj := object(b)
		obj.SetUID(types.UID(obj.GetKind() + "-" + obj.GetName()))
		all[model.IDOf(obj)] = obj.Object
	}
	for _, id := range slices.SortedFunc(maps.Keys(all), model.CompareIDs) {
		g.Cluster = append(g.Cluster, all[id])
	}
	return g
}

func (pr pullRequest) check() *plan.Plan {
	g := pr.cluster()
	in := merge.Input{Cluster: facts.Cluster{Catalog: g.catalog(), Now: now}, Allow: must(checks.Allow(pr.allow)), Present: map[model.ObjectID]*deployer.Unit{}}
	if !pr.offline {
		in.Ask = g.ask(in.Catalog)
	}
	build := func(units []unit) (all []*deployer.Unit) {
		byName := map[string]*deployer.Unit{}
		for i, u := range units {
			content := u.content(in.Catalog)
			byName[u.name] = &deployer.Unit{
				ID: model.NewID(u.kind, cmp.Or(u.home, "ns"), u.name), Object: object(u.body()), Parent: byName[u.parent], File: u.name + ".yaml", Line: i + 1,
				Reads: u.reads, Skipped: u.skipped, Costly: u.chart != "", Content: func() *deployer.Content { return content },
			}
			all = append(all, byName[u.name])
		}
		return all
	}
	for _, u := range build(pr.before) {
		in.Present[u.ID] = u
	}
	for i, u := range build(pr.after) {
		same := slices.ContainsFunc(pr.before, func(old unit) bool { return reflect.DeepEqual(old, pr.after[i]) })
		in.Pairs = append(in.Pairs, deployer.Pair{Before: in.Present[u.ID], After: u, Same: same})
	}
	return merge.Check(in)
}

// checkAll also tries each blocker's --allow.
func checkAll(t *testing.T, rules map[string]pullRequest) {
	for rule, pr := range rules {
		t.Run(rule, func(t *testing.T) {
			p := pr.check()
			faults := unmet(strings.ReplaceAll(pr.want, "; ", "\n"), lines(p))
			for _, f := range p.Findings {
				if f.Severity == model.Warning && !strings.Contains(pr.want, "must warning "+f.Check) {
					faults = append(faults, "not expected: warning "+f.Check)
				}
				if f.Severity == model.Blocker && (f.Fix == "" || f.Unit == "" || f.File == "") {
					faults = append(faults, f.Check+" lacks a fix or a place")
				}
				for _, option := range f.Remedy.Options {
					allowing := pr
					allowing.allow = append(slices.Clone(pr.allow), option.Value)
					if slices.ContainsFunc(allowing.check().Findings, func(left model.Finding) bool {
						return left.Severity == model.Blocker && left.Check == f.Check && left.Object == f.Object
					}) {
						faults = append(faults, option.Flag()+" does not lift "+f.Check)
					}
				}
			}
			if faults != nil {
				t.Errorf("%s\n\nThe check:\n%s", strings.Join(faults, "\n"), describe(p))
			}
		})
	}
}

func one(u unit) []unit { return []unit{u} }

func configMap(name, value string) body {
	return fromYAML("apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: ns}, data: {key: %q}", name, value)
}

func deployment(selector string) body {
	return fromYAML(`apiVersion: apps/v1, kind: Deployment, metadata: {name: op, namespace: ns},
		spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: op, image: "op:1"}]}}}`, selector)
}

func claim(class string) body {
	return fromYAML(`apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ns},
		spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, class)
}

// widgets is a CRD with some integer fields in each of some versions, of which the last is stored.
func widgets(fields string, versions ...string) body {
	properties := model.Map(strings.Fields(fields), func(name string) string { return name + ": {type: integer}" })
	stored := versions[len(versions)-1]
	listed := model.Map(versions, func(v string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}}}}}}",
			v, v == stored, strings.Join(properties, ", "))
	})
	return fromYAML(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.io},
		spec: {group: example.io, scope: Namespaced, names: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}, versions: [%s]}`, strings.Join(listed, ", "))
}

func storing(definition body, versions ...any) body {
	definition["status"] = body{"storedVersions": versions}
	return definition
}

func widget(name, spec string) body {
	return fromYAML("apiVersion: example.io/v1, kind: Widget, metadata: {name: %s, namespace: ns}, spec: {%s}", name, spec)
}
