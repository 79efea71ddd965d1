package deciding

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
)

// upgrade is one of the release ours. The cluster has the others, and else what was there before.
type upgrade struct {
	before, after, others []body
	change                func(*given)
	// want is as in a pullRequest.
	want string
}

func (u upgrade) given() given {
	g := given{Command: "apply", Release: ours.String(), Records: deployed(ours, u.before...), Source: rendering{Objects: u.after}}
	g.Source.Chart = g.Records[0].Chart
	live := slices.Clone(u.others)
	for _, b := range u.before {
		live = append(live, owner.Mark(object(b), ours).Object)
	}
	for _, b := range append(live, model.NewNamespace("ns").Object) {
		obj := object(b)
		obj.SetUID(types.UID(obj.GetKind() + "-" + obj.GetName()))
		g.Cluster = append(g.Cluster, obj.Object)
	}
	if u.change != nil {
		u.change(&g)
	}
	return g
}

func planAll(t *testing.T, rules map[string]upgrade) {
	for rule, u := range rules {
		t.Run(rule, func(t *testing.T) {
			g := u.given()
			p := g.plan(g.input())
			if faults := unmet(strings.ReplaceAll(u.want, "; ", "\n"), lines(p)); faults != nil {
				t.Errorf("%s\n\nThe plan:\n%s", strings.Join(faults, "\n"), describe(p))
			}
		})
	}
}

// workload has more fields in its pods' spec.
func workload(kind, name, more string) body {
	return fromYAML(`apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: ns}, spec: {selector: {matchLabels: {app: op}},
		template: {metadata: {labels: {app: op}}, spec: {containers: [{name: op, image: "op:1", volumeMounts: [{name: data, mountPath: /data}]}], %s}}}`, kind, name, more)
}

func mounting(pvc string) body {
	return workload("Deployment", "op", "volumes: [{name: data, persistentVolumeClaim: {claimName: "+pvc+"}}]")
}

func setting(b body, value any, path ...string) body {
	obj := object(b)
	must(0, unstructured.SetNestedField(obj.Object, value, path...))
	return obj.Object
}

func claimNamed(name string) body { return setting(claim("fast"), name, "metadata", "name") }

func statefulSet(name, size string) body {
	template := fromYAML("metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}}", size)
	return setting(workload("StatefulSet", name, ""), []any{template}, "spec", "volumeClaimTemplates")
}

func login(password string) body {
	return fromYAML("apiVersion: v1, kind: Secret, metadata: {name: login, namespace: ns}, data: {password: %q}", password)
}

func balancer(name string) body {
	return fromYAML("apiVersion: v1, kind: Service, metadata: {name: %s, namespace: ns}, spec: {type: LoadBalancer, ports: [{port: 443}]}", name)
}

func TestWhatThePodsFind(t *testing.T) {
	scratch := workload("Deployment", "op", "volumes: [{name: data, emptyDir: {}}]")
	reading := func(optional string) body {
		return workload("Deployment", "op", "volumes: [{name: data, secret: {secretName: login, optional: "+optional+"}}]")
	}
	random := func(g *given) { g.Source.Random = map[string]string{"password": "auth.password"} }
	external := fromYAML("apiVersion: example.io/v1, kind: Widget, metadata: {name: w, namespace: ns}, spec: {secretName: login}")
	planAll(t, map[string]upgrade{
		"a renamed claim starts empty": {
			before: []body{claimNamed("data"), mounting("data")}, after: []body{claimNamed("op-data"), mounting("op-data")}, want: blocks + "must blocker empty-claims Deployment ns/op-data ns/data",
		},
		"one that exists does not": {
			before: []body{claimNamed("data"), mounting("data")}, after: []body{mounting("restored")}, others: []body{claimNamed("restored")}, want: passes,
		},
		"nor does one that is cloned": {
			before: []body{claimNamed("data"), mounting("data")}, after: []body{setting(claimNamed("copy"), "data", "spec", "dataSource", "name"), mounting("copy")}, want: passes,
		},
		"an emptyDir in a claim's place does": {
			before: []body{claimNamed("data"), mounting("data")}, after: []body{scratch}, want: blocks + "must blocker empty-claims Deployment ns/data",
		},
		"a claim in an emptyDir's place is no loss": {
			before: []body{scratch}, after: []body{claimNamed("data"), mounting("data")}, want: passes,
		},
		"a renamed StatefulSet has other claims": {
			before: []body{statefulSet("db", "1Gi")}, after: []body{statefulSet("op-db", "1Gi")}, others: []body{claimNamed("data-db-0")},
			want: blocks + "must blocker empty-claims StatefulSet ns/op-db ns/data-op-db-0 ns/data-db-0",
		},
		"and so has one in a Deployment's place": {
			before: []body{claimNamed("data"), mounting("data")}, after: []body{statefulSet("op", "1Gi")}, want: blocks + "must blocker empty-claims StatefulSet ns/data",
		},
		"claims that never were hold nothing": {
			before: []body{statefulSet("db", "1Gi")}, after: []body{statefulSet("op-db", "1Gi")}, want: passes + "must Delete StatefulSet ns/db",
		},
		"a renamed Service loses its load balancer": {
			before: []body{balancer("web")}, after: []body{balancer("op-web")}, want: blocks + "must blocker service-address Service ns/web",
		},
		"one that is dropped just goes": {
			before: []body{balancer("web"), settings}, after: []body{settings}, want: passes + "must Delete Service",
		},
		"a renamed ConfigMap gets what others wrote": {
			before: []body{settings}, after: []body{configMap("op-settings", "a")}, others: []body{setting(owner.Mark(object(settings), ours).Object, "7", "data", "id")},
			want: passes + "must Patch ConfigMap ns/op-settings id 7 < Delete ConfigMap ns/settings",
		},
		"a Secret that the pods name stays": {
			before: []body{login("YQ=="), reading("false")}, after: []body{reading("false")}, want: passes + "must warning kept Secret Deployment ns/op; never Delete",
		},
		"unless it is optional": {
			before: []body{login("YQ=="), reading("true")}, after: []body{reading("true")}, want: passes + "must Delete Secret",
		},
		"or an operator makes it from now on": {
			before: []body{login("YQ=="), reading("false")}, after: []body{reading("false"), external}, others: []body{sized}, want: passes + "must Delete Secret",
		},
		"a random password under a PVC blocks": {
			before: []body{login("YQ=="), claimNamed("data")}, after: []body{login("Yg=="), claimNamed("data")}, change: random, want: blocks + "must blocker random-value Secret ns/data auth.password",
		},
		"one with no PVC does not": {
			before: []body{login("YQ==")}, after: []body{login("Yg==")}, change: random, want: passes,
		},
		"nor does one that the user changes": {
			before: []body{login("YQ=="), claimNamed("data")}, after: []body{login("Yg=="), claimNamed("data")}, change: func(g *given) { g.Source.Random = map[string]string{} },
			want: passes + "never warning secret-emptied",
		},
		"one that becomes empty warns": {
			before: []body{login("YQ==")}, after: []body{login("")}, want: passes + "must warning secret-emptied Secret password",
		},
	})
}

func converting(namespace string) body {
	return setting(widgets("size", "v2", "v1"), fromYAML("strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: %s, name: op}}}", namespace), "spec", "conversion")
}

func TestWhatAChangeMeans(t *testing.T) {
	service := fromYAML("apiVersion: v1, kind: Service, metadata: {name: op, namespace: ns}, spec: {ports: [{port: 443}]}")
	webhooks := func(policy string) body {
		return fromYAML(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: op},
			webhooks: [{name: op.example.io, failurePolicy: %s, clientConfig: {service: {namespace: ns, name: op}}}]`, policy)
	}
	defaulting := func(field string, value any) body {
		definition := object(widgets("size "+field, "v1")).Object
		model.Table(model.Maps(definition, "spec", "versions")[0], "schema", "openAPIV3Schema", "properties", "spec", "properties", field)["default"] = value
		return definition
	}
	some := []body{widget("one", "size: 1"), widget("two", "size: 2"), widget("own", "colour: 7")}
	class := func(expands bool) body {
		return fromYAML("apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, allowVolumeExpansion: %t", expands)
	}
	bound := setting(claimNamed("data-db-0"), "Bound", "status", "phase")
	versions := func(chart, from, to string) func(*given) {
		return func(g *given) {
			g.Records[0].Chart, g.Records[0].Version = chart, from
			g.Source.Chart, g.Source.Version, g.Source.Ignored = chart, to, []string{"storageSize"}
		}
	}
	hook := annotated(widget("setup", "size: 1"), "helm.sh/hook", "post-upgrade")
	planAll(t, map[string]upgrade{
		"a conversion through no Service blocks": {
			before: []body{sized, service}, after: []body{converting("kube-system"), service}, others: usersWidgets, want: blocks + "must blocker service-missing CRD kube-system/op",
		},
		"it warns if there is nothing to convert": {
			before: []body{sized}, after: []body{converting("kube-system")}, want: passes + "must warning service-missing CRD",
		},
		"the source may bring the Service": {
			before: []body{sized}, after: []body{converting("ns"), service}, others: usersWidgets, want: passes + "never warning service-missing",
		},
		"a webhook whose Service is pruned blocks": {
			before: []body{webhooks("Fail"), service}, after: []body{webhooks("Fail")}, want: blocks + "must blocker service-missing ValidatingWebhookConfiguration",
		},
		"one whose failures are ignored warns": {
			before: []body{settings}, after: []body{settings, webhooks("Ignore")}, want: passes + "must warning service-missing",
		},
		"a new default counts the objects that lack the field": {
			before: []body{coloured}, after: []body{defaulting("colour", 9)}, others: some, want: passes + "must warning new-default spec.colour 9 2 Widgets ns/one ns/two; never warning new-default ns/own",
		},
		"a changed one counts those with the old": {
			before: []body{defaulting("colour", 7)}, after: []body{defaulting("colour", 9)}, others: some[2:], want: passes + "must note new-default 7 9 1 Widget",
		},
		"that of a new field is a note": {
			before: []body{sized}, after: []body{defaulting("colour", 9)}, others: usersWidgets, want: passes + "must note new-default 2 Widgets; never warning new-default",
		},
		"a zero changes nothing": {
			before: []body{coloured}, after: []body{defaulting("colour", 0)}, others: some, want: passes + "never warning new-default",
		},
		"a template that grows takes its bound PVCs along": {
			before: []body{statefulSet("db", "1Gi")}, after: []body{statefulSet("db", "5Gi")}, others: []body{class(true), bound, claimNamed("data-db-1"), setting(bound, "data-db-other-0", "metadata", "name")},
			want: passes + "must Patch ns/data-db-0 5Gi @committed; never Patch ns/data-db-1; never Patch ns/data-db-other-0",
		},
		"or blocks if their class does not let them": {
			before: []body{statefulSet("db", "1Gi")}, after: []body{statefulSet("db", "5Gi")}, others: []body{class(false), bound}, want: blocks + "must blocker claims-stay-small ns/data-db-0",
		},
		"a value that is no longer read is named": {
			before: []body{settings}, after: []body{changed}, change: versions("op", "1.0.0", "3.0.0"), want: passes + "must warning value-ignored storageSize",
		},
		"Longhorn skips no minor version": {
			before: []body{settings}, after: []body{changed}, change: versions("longhorn", "1.5.3", "1.7.0"), want: blocks + "must blocker version-skipped 1.6",
		},
		"but may go to the next": {
			before: []body{settings}, after: []body{changed}, change: versions("longhorn", "1.5.3", "1.6.4"), want: passes,
		},
		"what a hook owns is saved": {
			before: []body{settings}, after: []body{changed, hook}, others: []body{sized, hook, login("YQ==")},
			change: func(g *given) {
				g.Answers = map[string]answer{"dependents that need a backup": {Value: []byte(`[{"ID": {"kind": "Secret", "namespace": "ns", "name": "login"},
					"Root": {"group": "example.io", "kind": "Widget", "namespace": "ns", "name": "setup"}}]`)}}
			},
			want: passes + "must warning hook-owns Widget Secret ns/login; must Backup Secret ns/login < RunHooks Widget",
		},
	})
}

func TestANullKeepsWhatTheServerDefaulted(t *testing.T) {
	null := setting(claim("fast"), nil, "spec", "storageClassName")
	for name, c := range map[string]struct {
		before body
		want   any
	}{"it was null before": {null, "standard"}, "the source had set it": {claim("standard"), nil}} {
		g := upgrade{before: []body{c.before}, after: []body{annotated(null, "new", "yes")}, others: []body{owner.Mark(object(claim("standard")), ours).Object}}.given()
		var got any = "no write"
		for _, step := range g.plan(g.input()).Steps() {
			if write, ok := step.(plan.Apply); ok {
				got = model.Value(write.Object.Object, "spec", "storageClassName")
			}
		}
		if got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestFromAStop(t *testing.T) {
	service := fromYAML("apiVersion: v1, kind: Service, metadata: {name: op, namespace: ns}, spec: {ports: [{port: 443}]}")
	stored := setting(widgets("size", "v1", "v2"), model.Value(converting("ns"), "spec", "conversion"), "spec", "conversion")
	for rule, c := range map[string]struct {
		stop, next, objects []body
		want                string
	}{
		"the cluster's objects are judged":   {[]body{coloured}, []body{widgets("colour", "v1")}, usersWidgets, blocks + "must blocker field-in-use 2 Widgets"},
		"also under another version's name":  {[]body{widgets("size", "v1", "v2")}, []body{widgets("colour", "v2")}, usersWidgets, blocks + "must blocker field-in-use 2 Widgets"},
		"the stop's webhook converts them":   {[]body{stored, service}, []body{widgets("colour", "v2")}, usersWidgets, passes},
		"but not to a version that it lacks": {[]body{stored, service}, []body{widgets("colour", "v3")}, usersWidgets, blocks + "must blocker version-gap; must blocker field-in-use"},
		"with no objects that is no matter":  {[]body{stored, service}, []body{widgets("colour", "v3")}, nil, passes},
		"the stop's manifests are compared":  {[]body{claim("a")}, []body{claim("b")}, nil, blocks + "must blocker immutable-field PersistentVolumeClaim"},
	} {
		g := given{Source: rendering{Objects: c.next}, Cluster: append([]body{sized}, c.objects...)}
		in := g.input()
		p := must(planner.FromStops(in, rendering{Objects: c.stop}.render(in.Catalog, "")))
		if faults := unmet(strings.ReplaceAll(c.want, "; ", "\n"), lines(p)); faults != nil {
			t.Errorf("%s: %s\n%s", rule, strings.Join(faults, "\n"), describe(p))
		}
	}
}

func TestFromSeveralStops(t *testing.T) {
	converts := setting(widgets("size", "v1", "v2"), model.Value(converting("ns"), "spec", "conversion"), "spec", "conversion")
	for rule, c := range map[string]struct {
		stops      []body
		next       body
		want, lost string
	}{
		"what an earlier webhook converted is not judged as it is now": {stops: []body{converts, widgets("size colour", "v2")}, next: widgets("colour", "v2"), want: passes},
		"a CRD outlasts a version without it":                          {stops: []body{settings}, next: widgets("colour", "v1"), want: blocks + "must blocker field-in-use 2 Widgets"},
		"and a stored version the stops that keep it": {
			stops: []body{widgets("size", "v1", "v2"), widgets("size", "v1", "v2", "v3")}, next: widgets("size", "v2", "v3"), want: passes + "must lists migrate CRD",
		},
		"the stop's storage version may be lost": {stops: []body{widgets("size", "v1", "v2")}, next: widgets("size", "v3"), want: passes, lost: "v2"},
	} {
		in := given{Source: rendering{Objects: []body{c.next}}, Cluster: append([]body{sized}, usersWidgets...)}.input()
		p := must(planner.FromStops(in, model.Map(c.stops, func(b body) *model.Rendered { return rendering{Objects: []body{b}}.render(in.Catalog, "") })...))
		var lost string
		for _, step := range p.Steps() {
			if migration, ok := step.(plan.Migrate); ok && slices.Contains(migration.Dropped, migration.From) {
				lost = migration.From
			}
		}
		if faults := unmet(strings.ReplaceAll(c.want, "; ", "\n"), lines(p)); faults != nil || lost != c.lost || p.OneWay != (lost != "") {
			t.Errorf("%s: %s, lost %q, one-way %v\n%s", rule, strings.Join(faults, "\n"), lost, p.OneWay, describe(p))
		}
	}
}

func TestUpgradesInARepository(t *testing.T) {
	reading := workload("Deployment", "op", "volumes: [{name: data, configMap: {name: settings}}]")
	kept := func(name string) body { return annotated(claimNamed(name), "helm.sh/resource-policy", "keep") }
	service := fromYAML("apiVersion: v1, kind: Service, metadata: {name: op, namespace: ns}, spec: {ports: [{port: 443}]}")
	checkAll(t, map[string]pullRequest{
		"a renamed claim starts empty": {
			before: one(helmRelease("op", "", kept("data"), mounting("data"))), after: one(helmRelease("op", "", kept("new"), mounting("new"))), want: blocks + "must blocker empty-claims ns/new ns/data",
		},
		"with no cluster a StatefulSet is taken to have its claims": {
			offline: true, before: one(pruned("app", statefulSet("db", "1Gi"))), after: one(pruned("app", statefulSet("op-db", "1Gi"))), want: blocks + "must blocker empty-claims ns/data-db-0",
		},
		"and a claim that is not in Git to exist": {
			offline: true, before: one(pruned("app", mounting("data"))), after: one(pruned("app", mounting("restored"))), want: passes,
		},
		"what the pods name is needed": {
			before: one(pruned("app", settings, reading)), after: one(pruned("app", reading)), want: blocks + "must blocker still-needed ConfigMap Deployment ns/op",
		},
		"a conversion needs its Service": {
			before: one(pruned("crds", sized)), after: one(pruned("crds", converting("ns"))), others: usersWidgets, want: blocks + "must blocker service-missing",
		},
		"which another unit may bring": {
			before: one(pruned("crds", sized)), after: []unit{pruned("crds", converting("ns")), pruned("op", service)}, others: usersWidgets, want: passes,
		},
	})
}

func TestAChangedNamespace(t *testing.T) {
	// in has the unit put its objects, which name no namespace, into one.
	in := func(namespace string, u unit) unit {
		u.target = namespace
		u.objects = model.Map(u.objects, func(b body) body { return setting(b, "", "metadata", "namespace") })
		return u
	}
	moved := func(u unit) unit { return in("new", u).with(func(u *unit) { u.home = "new" }) }
	const target = "releaseName: op, targetNamespace: "
	const stranded = blocks + "must blocker empty-claims StatefulSet new/db new/data-db-0 ns/data-db-0"
	const dbRuns = "\nmust warning left-running StatefulSet ns/db new/db"
	const opRuns = "\nmust warning left-running Deployment ns/op new/op"
	db := statefulSet("db", "1Gi")
	namespace := model.NewNamespace("new").Object
	data := []body{namespace, claimNamed("data-db-0")}
	checkAll(t, map[string]pullRequest{
		"Flux leaves a release's workloads and their PVCs behind": {
			before: one(in("ns", helmRelease("op", target+"ns", db))), after: one(in("new", helmRelease("op", target+"new", db))), others: data, want: stranded + dbRuns,
		},
		"also a PVC of the chart": {
			before: one(in("ns", helmRelease("op", target+"ns", claimNamed("data"), mounting("data")))), others: data[:1],
			after: one(in("new", helmRelease("op", target+"new", claimNamed("data"), mounting("data")))), want: blocks + "must blocker empty-claims Deployment new/op new/data ns/data" + opRuns,
		},
		"data that has gone ahead is found": {
			before: one(in("ns", helmRelease("op", target+"ns", db))), after: one(in("new", helmRelease("op", target+"new", db))),
			others: append([]body{setting(claimNamed("data-db-0"), "new", "metadata", "namespace")}, data...), want: passes + dbRuns,
		},
		"a workload with no PVC may move": {
			before: one(in("ns", helmRelease("op", target+"ns", deployment("a")))), after: one(in("new", helmRelease("op", target+"new", deployment("a")))), others: data, want: passes + opRuns,
		},
		"and leaves nothing running if it is pruned": {
			before: one(in("ns", pruned("app", deployment("a")))), after: one(in("new", pruned("app", deployment("a")))), others: data, want: passes,
		},
		"a Kustomization that prunes strands them": {before: one(in("ns", pruned("app", db))), after: one(in("new", pruned("app", db))), others: data, want: stranded},
		"and so does one that does not": {
			before: one(in("ns", kustomization("app", "", db))), after: one(in("new", kustomization("app", "", db))), others: data, want: stranded + dbRuns,
		},
		"and an Application": {before: one(in("ns", application("app", "", db))), after: one(in("new", application("app", "", db))), others: data, want: stranded + dbRuns},
		"a HelmRelease may itself move": {
			before: kustomization("apps", "").over(in("ns", helmRelease("op", "", db))), after: kustomization("apps", "").over(moved(helmRelease("op", "", db))), others: data, want: stranded + dbRuns,
		},
		"and its old release goes if its parent prunes": {
			before: pruned("apps").over(in("ns", helmRelease("op", "", db))), after: pruned("apps").over(moved(helmRelease("op", "", db))), others: data, want: stranded,
		},
		"one of another repository is no predecessor": {before: one(in("ns", helmRelease("op", "", db))), after: one(moved(helmRelease("op", "", db))), others: data, want: passes},
		"a release of helmfile becomes another": {
			offline: true, before: one(in("ns", helmfileRelease("op", "", db))), after: one(moved(helmfileRelease("op", "", db))), want: stranded + dbRuns,
		},
		"a second copy strands nothing": {
			offline: true, before: one(in("ns", helmfileRelease("op", "", db))), after: []unit{in("ns", helmfileRelease("op", "", db)), moved(helmfileRelease("op", "", db))}, want: passes,
		},
		"an operator's workloads count too": {
			before: one(in("ns", kustomization("app", "", widget("db", "size: 1")))), after: one(in("new", kustomization("app", "", widget("db", "size: 1")))), others: append([]body{sized, db}, data...),
			answers: map[string]answer{"dependents of any kind": {Value: []byte(`[{"ID": {"group": "apps", "kind": "StatefulSet", "namespace": "ns", "name": "db"},
				"Root": {"group": "example.io", "kind": "Widget", "namespace": "ns", "name": "db"}}]`)}},
			want: blocks + "must blocker empty-claims Widget ns/db ns/data-db-0",
		},
	})
}

func TestARandomPasswordUnderArgoCD(t *testing.T) {
	const overwritten = blocks + "must blocker random-value Secret ns/login auth.password"
	const respect = "syncOptions: [RespectIgnoreDifferences=true]"
	const outOfSync = "syncOptions: [ApplyOutOfSyncOnly=true]"
	const password = "{kind: Secret, name: login, jsonPointers: [/data/password]}"
	bump := func(policy, ignored string, secret body, want string) pullRequest {
		app := func(secret body) []unit {
			return one(application("app", policy, secret, claimNamed("data")).with(func(u *unit) {
				u.spec += ", ignoreDifferences: [" + ignored + "]"
				u.random = true
			}))
		}
		return pullRequest{before: app(login("YQ==")), after: app(secret), want: want}
	}
	next := login("Yg==")
	checkAll(t, map[string]pullRequest{
		"a sync overwrites it":                      bump("", "", next, overwritten),
		"also if its difference is ignored":         bump("", password, next, overwritten),
		"unless that is respected":                  bump(respect, password, next, passes),
		"an expression may cover it":                bump(respect, `{group: "*", kind: "*", jqPathExpressions: [.data]}`, next, passes),
		"another key's rule does not":               bump(respect, "{kind: Secret, jsonPointers: [/data/token]}", next, overwritten),
		"nor does another Secret's":                 bump(respect, "{kind: Secret, name: other, jsonPointers: [/data]}", next, overwritten),
		"a Secret that is in sync can be left out":  bump(outOfSync, password, next, passes),
		"but not one with a label of the new chart": bump(outOfSync, password, setting(next, "op-2", "metadata", "labels", "chart"), overwritten),
	})
}

func TestAJobLosesItsServiceAccount(t *testing.T) {
	job := func(more string) body {
		return fromYAML(`apiVersion: batch/v1, kind: Job, metadata: {name: setup, namespace: ns}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: op, image: "op:1"}], %s}}}`, more)
	}
	release := func(settings string, b body) []unit { return one(helmfileRelease("op", "installed: true"+settings, b)) }
	checkAll(t, map[string]pullRequest{
		"refit replaces it":        {before: release(", refit: true", job("serviceAccountName: op")), after: release(", refit: true", job("")), want: passes + "must lists replace Job"},
		"under Helm it keeps that": {before: release("", job("serviceAccountName: op")), after: release("", job("")), want: "must status unchanged"},
	})
}
