package deciding

import (
	"crypto/rand"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	pruning = "prune: true"
	passes  = "must status planned; "
	blocks  = "must status blocked; "
)

var (
	settings     = configMap("settings", "a")
	changed      = configMap("settings", "b")
	sized        = widgets("size", "v1")
	coloured     = widgets("size colour", "v1")
	usersWidgets = []body{widget("one", "size: 1"), widget("two", "size: 2")}
	root         = kustomization("root", pruning)
)

// noise is text that does not compress.
func noise(size int) string {
	data := make([]byte, size*3/4)
	must(rand.Read(data))
	return base64.StdEncoding.EncodeToString(data)
}

func TestFluxKustomizations(t *testing.T) {
	const flux = "kustomize.toolkit.fluxcd.io/"
	data := func(spec string, objects ...body) []unit { return one(kustomization("app", spec, objects...)) }
	checkAll(t, map[string]pullRequest{
		"the same repository concerns nothing": {
			before: data(pruning, settings), after: data(pruning, settings), want: "must status unchanged; never lists",
		},
		"a new value is listed, and no more": {
			before: data(pruning, settings, claim("a")), after: data(pruning, changed, claim("a")),
			want: passes + "must unit Kustomization ns/app apply; must lists update ConfigMap; never lists PersistentVolumeClaim",
		},
		"a pruned PVC is lost": {
			before: data(pruning, claim("a")), after: data(pruning), want: blocks + "must blocker data-loss PersistentVolumeClaim ns/data prunes",
		},
		"nothing is pruned without prune": {
			before: data("", settings, claim("a")), after: data("", changed), want: passes + "never lists delete",
		},
		"the live object's annotation stops a prune": {
			before: data(pruning, settings, annotated(claim("a"), flux+"prune", "disabled")), after: data(pruning, changed), want: passes + "never lists delete",
		},
		"an object that is ignored is not judged": {
			before: data(pruning, settings, deployment("a")), after: data(pruning, changed, annotated(deployment("b"), flux+"ssa", "Ignore")), want: passes + "never lists Deployment",
		},
		"IfNotPresent leaves the live object alone": {
			before: data(pruning, settings, deployment("a")), after: data(pruning, changed, annotated(deployment("b"), flux+"ssa", "IfNotPresent")), want: passes + "never lists Deployment",
		},
		"an immutable field sticks": {
			before: data(pruning, deployment("a")), after: data(pruning, deployment("b")), want: blocks + "must blocker immutable-field Deployment ns/op spec.selector kustomize.toolkit.fluxcd.io/force",
		},
		"what is stuck already only warns": {
			before: one(kustomization("app", pruning, settings, deployment("a")).with(func(u *unit) { u.failure = "Deployment/ns/op dry-run failed: spec.selector is immutable" })),
			after:  data(pruning, changed, deployment("b")), want: passes + "must warning immutable-field Deployment already",
		},
		"force replaces a Deployment": {
			before: data("force: true", deployment("a")), after: data("force: true", deployment("b")), want: passes + "must lists replace Deployment",
		},
		"force loses a PVC": {
			before: data("force: true", claim("a")), after: data("force: true", claim("b")), want: blocks + "must blocker data-loss PersistentVolumeClaim force",
		},
		"a Namespace takes along what others put there": {
			before: data(pruning, model.NewNamespace("ns").Object, settings), after: data(pruning), others: []body{claim("a"), configMap("kube-root-ca.crt", "ca"), configMap("theirs", "x")},
			want: blocks + "must blocker data-loss Namespace ns 1 PersistentVolumeClaim 1 ConfigMap",
		},
		"a removed Kustomization takes its objects": {
			before: root.over(kustomization("app", pruning, claim("a"))), after: one(root),
			want: blocks + "must unit Kustomization ns/app remove; must blocker data-loss PersistentVolumeClaim Orphan",
		},
		"unless it orphans them": {
			before: root.over(kustomization("app", pruning+", deletionPolicy: Orphan", claim("a"))), after: one(root), want: passes + "never lists PersistentVolumeClaim",
		},
		"a renamed Kustomization may delete first": {
			before: root.over(kustomization("app", pruning, claim("a"))), after: root.over(kustomization("renamed", pruning, claim("a"))),
			want: blocks + "must blocker data-loss PersistentVolumeClaim ns/renamed",
		},
		"a missing namespace sticks": {
			after: data(pruning, fromYAML("apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: absent}")), want: blocks + "must blocker namespace-missing absent",
		},
		"and so does none": {
			after: data(pruning, fromYAML("apiVersion: v1, kind: ConfigMap, metadata: {name: a}")), want: blocks + "must blocker rejected ConfigMap spec.targetNamespace",
		},
		"an API that is gone sticks": {
			after: data(pruning, fromYAML("apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a, namespace: ns}")), want: blocks + "must blocker api-version CronJob batch/v1",
		},
		"an invalid object sticks": {
			after: data(pruning, configMap("Not_A_Name", "a")), want: blocks + "must blocker rejected ConfigMap metadata.name",
		},
		"a folder prunes": {
			offline: true, before: one(unit{kind: deployer.Folder, name: "app", objects: []body{claim("a")}}), after: one(unit{kind: deployer.Folder, name: "app"}),
			want: blocks + "must blocker data-loss PersistentVolumeClaim",
		},
	})
}

func TestFluxHelmReleases(t *testing.T) {
	op := func(spec string, objects ...body) unit { return helmRelease("op", spec, objects...) }
	kept := annotated(sized, manifest.Policy, "keep")
	hook := func(events string) body { return annotated(configMap("hook", "a"), "helm.sh/hook", events) }
	checkAll(t, map[string]pullRequest{
		"a new version is named, and runs its hooks": {
			before: one(op("", settings)), after: one(op("", changed, hook("pre-upgrade")).of("op 2.0.0+abc")),
			want: passes + "must unit HelmRelease ns/op upgrade op 1.0.0 → 2.0.0; must lists hook ConfigMap ns/hook",
		},
		"a hook of another event does not run": {
			after: one(op("", settings, hook("pre-upgrade"))), want: passes + "must unit HelmRelease ns/op install; never lists hook",
		},
		"a removed release takes the CRDs of its templates": {
			before: root.over(op("", sized)), after: one(root), others: usersWidgets, want: blocks + "must blocker data-loss CRD 2 Widgets uninstalls",
		},
		"but no CRD without objects is a loss": {
			before: root.over(op("", sized)), after: one(root), want: passes + "must lists delete CRD",
		},
		"with no cluster any CRD is": {
			offline: true, before: root.over(op("", sized)), after: one(root), want: blocks + "must blocker data-loss CRD all Widgets",
		},
		"those that are kept stay": {
			before: root.over(op("", kept)), after: one(root), others: usersWidgets, want: passes + "never lists delete CRD",
		},
		"and so do those of crds/": {
			before: root.over(op("", settings).shipping(sized)), after: one(root), others: usersWidgets, want: passes + "never lists delete CRD",
		},
		"a suspended release is not uninstalled": {
			before: root.over(op("suspend: true", sized)), after: one(root), others: usersWidgets, want: passes + "never lists delete CRD",
		},
		"a CRD that moves to crds/ is deleted": {
			before: one(op("", sized)), after: one(op("").shipping(sized)), others: usersWidgets, want: blocks + "must blocker data-loss CRD 2 Widgets moved",
		},
		"unless Flux first writes it with the resource policy": {
			before: one(op("", sized)), after: one(op("upgrade: {crds: CreateReplace}").shipping(kept)), others: usersWidgets, want: passes + "never lists delete CRD",
		},
		"which Skip does not": {
			before: one(op("", sized)), after: one(op("upgrade: {crds: Skip}").shipping(kept)), others: usersWidgets, want: blocks + "must blocker data-loss CRD 2 Widgets moved",
		},
		"also if only the template had keep, and Flux writes the new copy first": {
			before: one(op("", kept)), after: one(op("upgrade: {crds: CreateReplace}").shipping(sized)), others: usersWidgets, want: blocks + "must blocker data-loss CRD 2 Widgets Skip",
		},
		"but not if that has it": {
			before: one(op("", sized)), after: one(op("upgrade: {crds: CreateReplace}").shipping(kept)), others: usersWidgets, want: passes + "never lists delete",
		},
		"another releaseName uninstalls": {
			before: one(op("", claim("a"))), after: one(op("releaseName: other", claim("a"))),
			want: blocks + "must unit HelmRelease ns/op reinstall; must blocker data-loss PersistentVolumeClaim releaseName",
		},
		"and so does another chart": {
			before: one(op("", claim("a"))), after: one(op("", claim("a")).of("fork 1.0.0")),
			want: blocks + "must unit HelmRelease op 1.0.0 → fork 1.0.0; must blocker data-loss PersistentVolumeClaim InPlaceUpdate",
		},
		"unless it is updated in place": {
			before: one(op("", claim("a"))), after: one(op("upgrade: {chartNameChangeStrategy: InPlaceUpdate}", claim("a")).of("fork 2.0.0")), want: passes + "never lists delete",
		},
		"crds/ stay stale under a client-side upgrade": {
			before: one(op("", settings).shipping(sized)), after: one(op("", changed).shipping(coloured)), want: passes + "must warning stale-crd CRD CreateReplace",
		},
		"CreateReplace writes them": {
			before: one(op("", settings).shipping(sized)), after: one(op("upgrade: {crds: CreateReplace}", changed).shipping(coloured)), want: passes + "must lists update CRD",
		},
		"Skip leaves a missing one out": {
			after: one(op("install: {crds: Skip}", settings).shipping(sized)), want: passes + "must warning stale-crd CRD lacks",
		},
		"a dropped stored version sticks": {
			before: one(op("", widgets("size", "v1beta1"))), after: one(op("", sized)), others: []body{storing(op("", widgets("size", "v1beta1")).deployed()[0], "v1beta1")},
			want: blocks + "must blocker stored-version CRD v1beta1",
		},
		"a schema that drops a field in use loses it": {
			before: one(op("", sized)), after: one(op("", widgets("colour", "v1"))), others: usersWidgets, want: blocks + "must blocker field-in-use spec.size 2 Widgets",
		},
		"Helm cannot write an object with its CRD's template": {
			after: one(op("", sized, widget("own", "size: 1"))), want: blocks + "must blocker api-version Widget no matches for kind",
		},
		"it can with crds/": {
			after: one(op("", widget("own", "size: 1")).shipping(sized)), want: passes + "must lists create Widget",
		},
		"a record that is too large sticks": {
			after: one(op("", configMap("a", noise(600<<10)), configMap("b", noise(600<<10)))), want: blocks + "must blocker rejected HelmRelease ns/op 1 MiB",
		},
		"Flux takes an object over unless that is disabled": {
			after: one(op("install: {disableTakeOwnership: true}", settings)), others: []body{settings}, want: blocks + "must blocker unowned ConfigMap disableTakeOwnership",
		},
		"a stored manifest with an API that is gone sticks": {
			before: one(op("", settings, fromYAML("apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a, namespace: ns}"))), after: one(op("", changed)),
			want: blocks + "must blocker api-version CronJob mapkubeapis",
		},
	})
}

func TestArgoCD(t *testing.T) {
	const (
		options   = "argocd.argoproj.io/sync-options"
		automated = "automated: {prune: true}"
		cascades  = "finalizers: [" + deployer.ResourcesFinalizer + "]"
	)
	app := func(policy string, objects ...body) []unit { return one(application("app", policy, objects...)) }
	apps := application("apps", automated, settings)
	large := annotated(sized, "description", strings.Repeat("x", 150<<10))
	large["spec"].(body)["versions"].([]any)[0].(body)["schema"].(body)["openAPIV3Schema"].(body)["description"] = strings.Repeat("y", 150<<10)
	set := func(spec string) unit { return unit{kind: deployer.ApplicationSet, name: "set", spec: spec} }
	generated := application("app", automated, claim("a")).marked(cascades)
	checkAll(t, map[string]pullRequest{
		"a prune ignores Helm's keep": {
			before: app(automated, settings, annotated(claim("a"), manifest.Policy, "keep")), after: app(automated, settings),
			want: blocks + "must blocker data-loss PersistentVolumeClaim resource policy",
		},
		"Prune=false stops it": {
			before: app(automated, settings, annotated(claim("a"), options, "Validate=false, Prune=false")), after: app(automated, changed), want: passes + "never lists delete",
		},
		"a prune that waits for a person warns": {
			before: app("", settings, claim("a")), after: app("", settings), want: passes + "must warning data-loss PersistentVolumeClaim; must lists delete confirms",
		},
		"an Application that becomes empty waits too": {
			before: app(automated, claim("a")), after: app(automated), want: passes + "must warning data-loss PersistentVolumeClaim",
		},
		"a CRD is never pruned": {
			before: app(automated, settings, sized), after: app(automated, changed), others: usersWidgets, want: passes + "never lists delete",
		},
		"a removed Application cascades with the finalizer": {
			before: apps.over(generated), after: one(apps), want: blocks + "must blocker data-loss PersistentVolumeClaim finalizer",
		},
		"and not without it": {
			before: apps.over(application("app", automated, claim("a"))), after: one(apps), want: passes + "must unit Application ns/app remove; never lists PersistentVolumeClaim",
		},
		"a large CRD is too long for client-side apply": {
			after: app("", large), want: blocks + "must blocker rejected CRD ServerSideApply=true",
		},
		"and not for server-side apply": {
			after: app("syncOptions: [ServerSideApply=true]", large), want: passes + "must lists create CRD",
		},
		"Force and Replace recreate with every change": {
			before: app("", claim("a")), after: app("", annotated(claim("a"), options, "Force=true,Replace=true")), want: blocks + "must blocker data-loss PersistentVolumeClaim Force=true",
		},
		"Force alone recreates what is refused": {
			before: app("", deployment("a")), after: app("", annotated(deployment("b"), options, "Force=true")), want: passes + "must lists replace Deployment",
		},
		"Helm's hooks of an upgrade run in a sync, and its tests do not": {
			before: app("", settings), after: app("", changed, annotated(configMap("hook", "a"), "helm.sh/hook", "pre-upgrade"), annotated(configMap("test", "a"), "helm.sh/hook", "test")),
			want: passes + "must lists hook ns/hook; never lists ns/test",
		},
		"an unknown kind only warns with SkipDryRunOnMissingResource": {
			after: app("syncOptions: [SkipDryRunOnMissingResource=true, CreateNamespace=true]", widget("own", "size: 1")), want: passes + "must warning api-version Widget",
		},
		"nothing orders two Applications of one wave": {
			after: apps.over(application("crds", "", sized), application("app", "", widget("own", "size: 1"))), want: passes + "must warning depends-on Widget argocd.argoproj.io/sync-wave 1",
		},
		"a later wave does": {
			after: apps.over(application("crds", "", sized), application("app", "", widget("own", "size: 1")).marked(`annotations: {argocd.argoproj.io/sync-wave: "1"}`)), want: passes,
		},
		"an ApplicationSet deletes what it no longer generates": {
			before: set("").over(generated), after: one(set("")), want: blocks + "must blocker data-loss PersistentVolumeClaim",
		},
		"unless it only creates": {
			before: set("").over(generated), after: one(set("syncPolicy: {applicationsSync: create-only}")), want: "must status unchanged",
		},
		"a removed ApplicationSet takes its Applications": {
			before: append(apps.over(set("").over(generated)[0]), generated), after: one(apps), want: blocks + "must blocker data-loss PersistentVolumeClaim",
		},
	})
}

func TestHelmfile(t *testing.T) {
	const refit = "installed: true, refit: true"
	op := func(settings string, objects ...body) unit { return helmfileRelease("op", settings, objects...) }
	checkAll(t, map[string]pullRequest{
		"installed: false uninstalls": {
			before: one(op("", sized)), after: one(op("installed: false")), others: usersWidgets, want: blocks + "must blocker data-loss CRD 2 Widgets installed",
		},
		"refit keeps the CRD": {
			before: one(op("", sized, settings)), after: one(op("installed: false, refit: true")), others: usersWidgets, want: passes + "must lists delete ConfigMap; never lists delete CRD",
		},
		"a release that is no longer listed stays": {
			before: one(op("", sized)), others: usersWidgets, want: "must status unchanged",
		},
		"Helm sticks on an immutable field": {
			before: one(op("", deployment("a"))), after: one(op("", deployment("b"))), want: blocks + "must blocker immutable-field Deployment helmBinary",
		},
		"refit replaces the object": {
			before: one(op("", deployment("a"))), after: one(op(refit, deployment("b"))), want: passes + "must lists replace Deployment",
		},
		"but no PVC": {
			before: one(op("", claim("a"))), after: one(op(refit, claim("b"))), want: blocks + "must blocker immutable-field PersistentVolumeClaim new name",
		},
		"Helm never upgrades crds/": {
			before: one(op("", settings).shipping(sized)), after: one(op("installed: true, serverSide: true", changed).shipping(coloured)), want: passes + "must warning stale-crd CRD spec.colour",
		},
		"refit does": {
			before: one(op("", settings).shipping(sized)), after: one(op(refit, changed).shipping(coloured)), want: passes + "must lists update CRD",
		},
		"Helm takes no object that exists": {
			after: one(op("", settings)), others: []body{settings}, want: blocks + "must blocker unowned ConfigMap invalid ownership metadata",
		},
		"unless it is told to": {
			after: one(op("installed: true, takeOwnership: true, createNamespace: true", settings)), others: []body{settings}, want: passes,
		},
		"Helm 4 refuses an unknown field": {
			after: one(op("installed: true, serverSide: true", widget("own", "sise: 1"))), others: []body{sized}, want: blocks + "must blocker unknown-field Widget spec.sise",
		},
		"Helm 3 drops it": {
			after: one(op("", widget("own", "sise: 1"))), others: []body{sized}, want: passes + "must warning unknown-field Widget spec.sise",
		},
		"needs would order two releases": {
			after: []unit{op("", sized), helmfileRelease("app", "", widget("own", "size: 1"))}, want: passes + "must warning depends-on Widget needs ns/op",
		},
	})
}
