package flux

import "strings"

// edit is a trait of a repository, or a change to it.
type edit struct {
	name string
	do   func(*repository)
	// chance is how often a trait is drawn.
	chance float64
	// racy says that the outcome depends on which controller is quicker, so that a blocker holds though nothing came of it.
	racy bool
}

func setting(ref string, pairs ...string) func(*repository) {
	return func(r *repository) { r.set(ref, pairs...) }
}

func removing(refs ...string) func(*repository)  { return func(r *repository) { r.remove(refs...) } }
func adding(file, text string) func(*repository) { return func(r *repository) { r.add(file, text) } }

func annotating(ref, key, value string) func(*repository) {
	return func(r *repository) { r.annotate(ref, key, value) }
}

func schemaOf(ref, path, value string) func(*repository) {
	return func(r *repository) { r.setSchema(ref, path, value) }
}

func both(edits ...func(*repository)) func(*repository) {
	return func(r *repository) {
		for _, do := range edits {
			do(r)
		}
	}
}

const (
	release   = "HelmRelease/op"
	infra     = "Kustomization/infra"
	apps      = "Kustomization/apps"
	operator  = "Kustomization/operator"
	widgetCRD = "CRD/widgets"
	gadgetCRD = "CRD/gadgets"
	store     = "PersistentVolumeClaim/store"
	cache     = "PersistentVolumeClaim/cache"
	chartFile = chartDir + "Chart.yaml"
	templates = chartDir + "templates/"

	prune = "kustomize.toolkit.fluxcd.io/prune"
	keep  = "helm.sh/resource-policy"

	unitSpec = `interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: platform}`
	oldAPI   = `{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web, namespace: ID-apps}, spec: {minAvailable: 1}}`
	badPort  = `{apiVersion: v1, kind: Service, metadata: {name: faulty, namespace: ID-apps}, spec: {ports: [{port: 70000}]}}`
)

// moveCRD takes the chart's CRD from the templates to crds/, or back.
func moveCRD(r *repository) {
	if file, _ := r.find(widgetCRD); strings.HasPrefix(file, templates) {
		r.move(widgetCRD, chartDir+"crds/crd.yaml")
	} else {
		r.move(widgetCRD, templates+"crd.yaml")
	}
}

// oldTrouble is a unit that is stuck before the change, and that no change concerns.
const oldTrouble = "broken"

// traits are deployed before the change. A later one wins over an earlier.
var traits = []edit{
	{name: "infra does not prune", chance: .15, do: setting(infra, "spec.prune", "false")},
	{name: "infra orphans", chance: .1, do: setting(infra, "spec.deletionPolicy", "Orphan")},
	{name: "infra deletes", chance: .15, do: setting(infra, "spec.deletionPolicy", "Delete")},
	{name: "infra forces", chance: .25, do: setting(infra, "spec.force", "true")},
	{name: "infra lists its files", chance: .3, do: func(r *repository) { r.raw["infra/kustomization.yaml"] = "" }},
	{name: "the CRD is not pruned", chance: .2, do: annotating(gadgetCRD, prune, "disabled")},
	{name: "the Namespace is not pruned", chance: .25, do: annotating("Namespace/ID-data", prune, "disabled")},
	{name: "the PVC is not pruned", chance: .25, do: annotating(store, prune, "disabled")},
	{name: "the PVC is forced", chance: .15, do: annotating(store, "kustomize.toolkit.fluxcd.io/force", "enabled")},
	{name: "the Deployment is only created", chance: .1, do: annotating("Deployment/web", "kustomize.toolkit.fluxcd.io/ssa", "IfNotPresent")},
	{name: "operator does not prune", chance: .1, do: setting(operator, "spec.prune", "false")},
	{name: "the chart has crds/", chance: .35, do: moveCRD},
	{name: "the chart keeps its CRD", chance: .3, do: annotating(widgetCRD, keep, "keep")},
	{name: "the chart keeps its PVC", chance: .4, do: annotating(cache, keep, "keep")},
	{name: "upgrades create CRDs", chance: .15, do: setting(release, "spec.upgrade.crds", "Create")},
	{name: "upgrades skip CRDs", chance: .2, do: setting(release, "spec.upgrade.crds", "Skip")},
	{name: "upgrades replace CRDs", chance: .25, do: setting(release, "spec.upgrade.crds", "CreateReplace")},
	{name: "Helm applies on the client", chance: .3, do: setting(release, "spec.install.serverSideApply", "false")},
	{name: "the release is named", chance: .3, do: setting(release, "spec.releaseName", "widgets")},
	{name: "the release has a target", chance: .2, do: setting(release, "spec.targetNamespace", "ID-apps")},
	{name: "a failed upgrade is rolled back", chance: .12, do: setting(release, "spec.upgrade.remediation", "{retries: 1}")},
	{name: "a failed upgrade is uninstalled", chance: .08, do: setting(release, "spec.upgrade.remediation", "{retries: 1, strategy: uninstall}")},
	{name: "a value is secret", chance: .25, do: both(
		adding("operator/login.yaml", `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: ID-op}, stringData: {password: correct-horse}}`),
		setting(release, "spec.valuesFrom.-", "{kind: Secret, name: login, valuesKey: password, targetPath: password}"))},
	{name: "the chart is in Git", chance: .15, do: func(r *repository) {
		r.chartInGit = true
		r.set(release, "spec.chart.spec", "{chart: ./"+chartDir+", sourceRef: {kind: GitRepository, name: platform, namespace: ID-flux}}")
	}},
	{name: "another unit is stuck", chance: .1, do: both(adding(oldTrouble+"/service.yaml", badPort), adding("cluster/broken.yaml",
		`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: broken, namespace: ID-flux}, spec: {path: ./broken, `+unitSpec+`}}`))},
}

// lateTraits are merged once the rest is deployed.
var lateTraits = []edit{
	{name: "infra is suspended", chance: .06, do: both(setting(infra, "spec.suspend", "true"), setting(apps, "spec.dependsOn", "null"))},
	{name: "the release is suspended", chance: .06, do: setting(release, "spec.suspend", "true")},
}

// risky changes lose data or get stuck, unless a trait prevents it.
var risky = []edit{
	{name: "remove the HelmRelease", do: removing(release)},
	{name: "remove the HelmRelease's Kustomization", do: removing(operator)},
	{name: "rename the HelmRelease", racy: true, do: setting(release, "metadata.name", "widgets-operator")},
	{name: "rename the HelmRelease's Kustomization", racy: true, do: setting(operator, "metadata.name", "operators")},
	{name: "change releaseName", do: setting(release, "spec.releaseName", "other")},
	{name: "spell out releaseName", do: setting(release, "spec.releaseName", "op")},
	{name: "change targetNamespace", do: setting(release, "spec.targetNamespace", "ID-spare")},
	{name: "change storageNamespace", do: setting(release, "spec.storageNamespace", "ID-spare")},
	{name: "rename the chart", do: setting(chartFile, "name", "widgets-next")},
	{name: "rename the chart in place", do: both(setting(chartFile, "name", "widgets-next"), setting(release, "spec.upgrade.chartNameChangeStrategy", "InPlaceUpdate"))},
	{name: "move the chart's CRD", do: moveCRD},
	{name: "move the chart's CRD and keep it", do: both(moveCRD, annotating(widgetCRD, keep, "keep"))},
	{name: "drop the chart's CRD", do: removing(widgetCRD)},
	{name: "switch the chart's CRD off", do: setting(release, "spec.values.crds", "false")},
	{name: "switch the chart's PVC off through valuesFrom", do: func(r *repository) {
		r.get("ConfigMap/values")["data"] = document{"values.yaml": "tier: back\npersistence: false"}
	}},
	{name: "rename the chart's PVC", do: setting(cache, "metadata.name", "cache-v2")},
	{name: "shrink the chart's PVC", do: setting(cache, "spec.resources.requests.storage", "1Gi")},
	{name: "change the chart's selector", do: setting("Deployment/controller", "spec.selector.matchLabels.part", "widgets")},
	{name: "change the chart's selector through values", do: setting(release, "spec.values.tier", "middle")},
	{name: "change the chart's selector by dropping valuesFrom", do: setting(release, "spec.valuesFrom.0", "null")},
	{name: "change the chart's selector in a post-renderer", do: setting(release, "spec.postRenderers",
		`[{kustomize: {patches: [{target: {name: controller}, patch: '[{"op": "add", "path": "/spec/selector/matchLabels/part", "value": "widgets"}]'}]}}]`)},
	{name: "label the chart's volumeClaimTemplates", do: setting("StatefulSet/db", "spec.volumeClaimTemplates.0.metadata.labels.chart", "widgets-2")},
	{name: "drop the chart's stored version", do: setting(widgetCRD, "spec.versions.0.name", "v2")},
	{name: "drop a field in use from the chart's CRD", do: schemaOf(widgetCRD, "shape", "null")},
	{name: "narrow the chart's CRD", do: schemaOf(widgetCRD, "size.maximum", "5")},
	{name: "add a Widget that its CRD rejects", do: adding(templates+"widget.yaml", `{apiVersion: ID.example.com/v1, kind: Widget, metadata: {name: default}, spec: {size: 11}}`)},
	{name: "require a value", do: setting("Deployment/controller", "metadata.labels.licence", "'{{ required `a licence` .Values.licence }}'")},
	{name: "break a template", do: func(r *repository) { r.raw[templates+"broken.yaml"] = "{{ if }}\n" }},
	{name: "use a removed API in the chart", do: adding(templates+"budget.yaml", oldAPI)},
	{name: "add an invalid Service to the chart", do: adding(templates+"service.yaml", badPort)},
	{name: "ask for a chart that is not there", do: setting(release, "spec.chart.spec.chart", "nothing")},
	{name: "take values from nowhere", do: setting(release, "spec.valuesFrom.-", "{kind: ConfigMap, name: nowhere}")},

	{name: "remove infra", do: both(removing(infra), setting(apps, "spec.dependsOn", "null"))},
	{name: "rename infra", racy: true, do: both(setting(infra, "metadata.name", "base"), setting(apps, "spec.dependsOn", "[{name: base}]"))},
	{name: "remove apps", do: removing(apps)},
	{name: "remove the CRD", do: removing(gadgetCRD, "Gadget/declared")},
	{name: "remove the PVC", do: removing(store)},
	{name: "remove the Namespace", do: removing(store, "Namespace/ID-data")},
	{name: "remove the operator's Namespace", do: removing(operator, "Namespace/ID-op")},
	{name: "remove the PVC and stop pruning", racy: true, do: both(removing(store), setting(infra, "spec.prune", "false"))},
	{name: "move the PVC to another Kustomization", racy: true, do: func(r *repository) { r.move(store, "operator/store.yaml") }},
	{name: "give apps a targetNamespace", do: setting(apps, "spec.targetNamespace", "ID-spare")},
	{name: "point infra at a folder that is not there", do: setting(infra, "spec.path", "./nowhere")},
	{name: "depend on a Kustomization that is not there", do: setting(apps, "spec.dependsOn.-", "{name: nowhere}")},
	{name: "change a selector", do: setting("Deployment/web", "spec.selector.matchLabels.tier", "front")},
	{name: "change a selector and force", do: both(setting("Deployment/web", "spec.selector.matchLabels.tier", "front"), setting(infra, "spec.force", "true"))},
	{name: "change a selector in a patch", do: setting(infra, "spec.patches",
		`[{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/selector/matchLabels/tier", "value": "front"}]'}]`)},
	{name: "change a selector through substituteFrom", do: setting("ConfigMap/variables", "data.tier", "back")},
	{name: "rename a PVC through postBuild", do: setting(apps, "spec.postBuild.substitute.claim", "files")},
	{name: "use a variable that is not set", do: setting("ConfigMap/banner", "data.text", "'hello ${nobody}'")},
	{name: "change the PVC's class", do: setting(store, "spec.storageClassName", "fast")},
	{name: "change the PVC's class and force", do: both(setting(store, "spec.storageClassName", "fast"), setting(infra, "spec.force", "true"))},
	{name: "grow a PVC whose class cannot", do: setting(store, "spec.resources.requests.storage", "3Gi")},
	{name: "change a roleRef", do: setting("RoleBinding/web", "roleRef.name", "edit")},
	{name: "change an immutable ConfigMap", do: setting("ConfigMap/frozen", "data.mode", "slow")},
	{name: "switch to Recreate", do: setting("Deployment/web", "spec.strategy", "{type: Recreate}")},
	{name: "repeat an env name", do: setting("Deployment/web", "spec.template.spec.containers.0.env.-", "{name: MODE, value: slow}")},
	{name: "misspell a field", do: setting("Deployment/web", "spec.replica", "1")},
	{name: "drop the stored version", do: setting(gadgetCRD, "spec.versions.0.name", "v2")},
	{name: "drop the stored version and force", do: both(setting(gadgetCRD, "spec.versions.0.name", "v2"), setting(infra, "spec.force", "true"))},
	{name: "drop the version that apps uses", do: setting(gadgetCRD, "spec.versions.1", "null")},
	{name: "drop a field in use", do: schemaOf(gadgetCRD, "shape", "null")},
	{name: "narrow the CRD", do: schemaOf(gadgetCRD, "size.maximum", "5")},
	{name: "make a Gadget invalid", do: setting("Gadget/declared", "spec.size", "11")},
	{name: "give a Gadget an unknown field", do: setting("Gadget/declared", "spec.color", "red")},
	{name: "use a removed API", do: adding("infra/budget.yaml", oldAPI)},
	{name: "use a kind without a CRD", do: adding("apps/thing.yaml", `{apiVersion: ID.example.com/v1, kind: Thing, metadata: {name: one, namespace: ID-apps}}`)},
	{name: "use a namespace that is not there", do: setting("ConfigMap/banner", "metadata.namespace", "ID-nowhere")},
	{name: "add an invalid Service", do: adding("apps/service.yaml", badPort)},
	{name: "break a file", do: func(r *repository) { r.raw["apps/broken.yaml"] = "kind: [\n" }},
}

// harmless changes must never block.
var harmless = []edit{
	{name: "bump an image", do: setting("Deployment/web", "spec.template.spec.containers.0.image", "web:2")},
	{name: "bump the chart's image", do: setting("Deployment/controller", "spec.template.spec.containers.0.image", "controller:2")},
	{name: "change a value", do: setting(release, "spec.values.greeting", "hi")},
	{name: "take optional values from nowhere", do: setting(release, "spec.valuesFrom.-", "{kind: ConfigMap, name: perhaps, optional: true}")},
	{name: "change a variable", do: setting(apps, "spec.postBuild.substitute.colour", "blue")},
	{name: "label everything", do: setting(infra, "spec.commonMetadata", "{labels: {team: platform}}")},
	{name: "add a ConfigMap", do: adding("infra/notes.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: notes, namespace: ID-apps}}`)},
	{name: "remove a ConfigMap", do: removing("ConfigMap/banner")},
	{name: "remove a Deployment", do: removing("Deployment/shop")},
	{name: "remove the chart's StatefulSet", do: removing("StatefulSet/db")},
	{name: "move the PVC to another file", do: func(r *repository) {
		if file, _ := r.find(store); strings.HasPrefix(file, "infra/") {
			r.move(store, "infra/storage/claim.yaml")
		}
	}},
	{name: "spell out defaults", do: both(setting(store, "spec.volumeMode", "Filesystem"), setting("StatefulSet/db", "spec.volumeClaimTemplates.0.spec.volumeMode", "Filesystem"))},
	{name: "add a field to the CRDs", do: both(schemaOf(gadgetCRD, "weight", "{type: integer}"), schemaOf(widgetCRD, "weight", "{type: integer}"))},
	{name: "drop an unused field from the CRDs", do: both(schemaOf(gadgetCRD, "unused", "null"), schemaOf(widgetCRD, "unused", "null"))},
	{name: "narrow the CRDs to what is in use", do: both(schemaOf(gadgetCRD, "colour.maxLength", "9"), schemaOf(widgetCRD, "colour.maxLength", "9"))},
	{name: "drop an unused version from the chart's CRD", do: setting(widgetCRD, "spec.versions.1", "null")},
	{name: "use a field that the same change adds", do: both(schemaOf(gadgetCRD, "depth", "{type: integer}"), setting("Gadget/declared", "spec.depth", "2"))},
	{name: "add a CRD with an object", do: both(
		adding("apps/gizmo.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gizmos.ID.example.com}, spec: {group: ID.example.com,
  scope: Namespaced, names: {kind: Gizmo, plural: gizmos}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`),
		adding("apps/gizmo.yaml", `{apiVersion: ID.example.com/v1, kind: Gizmo, metadata: {name: one, namespace: ID-apps}}`))},
	{name: "add a Kustomization with a Namespace", do: both(
		adding("cluster/extra.yaml", `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: extra, namespace: ID-flux}, spec: {path: ./extra, `+unitSpec+`}}`),
		adding("extra/all.yaml", `{apiVersion: v1, kind: Namespace, metadata: {name: ID-extra}}`),
		adding("extra/all.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: ID-extra}}`))},
	{name: "change the intervals", do: both(setting(infra, "spec.interval", "2h"), setting(release, "spec.interval", "2h"))},
}

// alone are harmless too, but would race with other changes.
var alone = []edit{
	{name: "change nothing", do: func(*repository) {}},
	{name: "suspend the release", do: setting(release, "spec.suspend", "true")},
	{name: "suspend apps", do: setting(apps, "spec.suspend", "true")},
	{name: "stop pruning", do: setting(infra, "spec.prune", "false")},
	{name: "protect the CRDs", do: both(annotating(gadgetCRD, prune, "disabled"), annotating(widgetCRD, keep, "keep"))},
}
