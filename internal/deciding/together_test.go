package deciding

import (
	"encoding/json"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/merge"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func pruned(name string, objects ...body) unit { return kustomization(name, pruning, objects...) }

func after(other, name string, objects ...body) unit {
	return kustomization(name, pruning+", dependsOn: [{name: "+other+"}]", objects...)
}

func TestUnitsTogether(t *testing.T) {
	plain, painted := widget("own", "size: 1"), widget("own", "size: 1, colour: 2")
	service := fromYAML("apiVersion: v1, kind: Service, metadata: {name: op, namespace: ns}, spec: {ports: [{port: 443}]}")
	webhooks := func(policy string) body {
		return fromYAML(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: op},
			webhooks: [{name: op.example.io, failurePolicy: %s, clientConfig: {service: {namespace: ns, name: op}}}]`, policy)
	}
	converted := widgets("size", "v1beta1", "v1")
	converted["spec"].(body)["conversion"] = fromYAML("strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: ns, name: op}}}")
	role := fromYAML(`apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: op}, rules: [{apiGroups: [example.io], resources: [widgets/status], verbs: [patch]}]`)
	finalized := fromYAML("apiVersion: example.io/v1, kind: Widget, metadata: {name: one, namespace: ns, finalizers: [example.io/cleanup]}")
	reader := pruned("reader").with(func(u *unit) { u.reads = []model.ObjectID{model.NewID(model.ConfigMap, "ns", "settings")} })
	checkAll(t, map[string]pullRequest{
		"an object is judged by the CRD that another unit brings": {
			before: []unit{pruned("crds", sized), after("crds", "app", plain)}, after: []unit{pruned("crds", coloured), after("crds", "app", painted)}, want: passes + "must lists update Widget",
		},
		"which may reject it": {
			after: []unit{pruned("crds", sized), after("crds", "app", widget("own", "size: large"))}, want: blocks + "must blocker object-invalid Widget spec.size",
		},
		"and so may the present one": {
			after: one(pruned("app", widget("own", "size: large"))), others: []body{sized}, want: blocks + "must blocker rejected Widget spec.size large",
		},
		"with no order the first attempt may fail": {
			before: []unit{pruned("crds", sized), pruned("app", plain)}, after: []unit{pruned("crds", coloured), pruned("app", painted)},
			want: passes + "must warning depends-on Widget dependsOn crds",
		},
		"none is needed for what both CRDs accept": {
			before: []unit{pruned("crds", sized), pruned("app", plain)}, after: []unit{pruned("crds", coloured), pruned("app", widget("own", "size: 2"))}, want: passes,
		},
		"the wrong order never ends": {
			after: []unit{after("app", "crds", sized), pruned("app", plain)}, want: blocks + "must blocker depends-on Widget only once",
		},
		"nor does an object beside the HelmRelease of its CRD": {
			after: pruned("app", plain).over(helmRelease("op", "").shipping(sized)), want: blocks + "must blocker depends-on Widget only once",
		},
		"two units that depend on each other block": {
			before: []unit{pruned("a", settings), after("a", "b")}, after: []unit{after("b", "a", settings), after("a", "b")}, want: blocks + "must blocker depends-on each other",
		},
		"and so does a misspelt dependency": {
			after: one(after("crsd", "app", settings)), want: blocks + "must blocker depends-on ns/crsd does not exist",
		},
		"a CRD is judged by the objects in the repository": {
			offline: true, before: []unit{pruned("crds", coloured), pruned("app", painted)}, after: []unit{pruned("crds", sized), pruned("app", painted)},
			want: blocks + "must blocker field-in-use spec.colour ns/own; must warning schema-change",
		},
		"but not by those that the change mends": {
			before: []unit{pruned("crds", coloured), pruned("app", painted)}, after: []unit{pruned("crds", sized), pruned("app", plain)}, want: passes,
			others: []body{annotated(pruned("app", painted).deployed()[0], manifest.LastApplied, string(must(json.Marshal(painted))))},
		},
		"an unknown kind is left open with no cluster": {
			offline: true, after: one(pruned("app", plain)), want: passes + "must note unchecked No CRD",
		},
		"two units that claim one object block": {
			before: one(pruned("a", settings)), after: []unit{pruned("a", settings), pruned("b", settings)}, want: blocks + "must blocker claimed-twice ConfigMap ns/b ns/a",
		},
		"two that did so before only warn": {
			before: []unit{pruned("a", settings), pruned("b", settings)}, after: []unit{pruned("a", settings), pruned("b", changed)}, want: passes + "must warning claimed-twice ConfigMap",
		},
		"equal copies of a CRD are no conflict": {
			after: []unit{helmRelease("a", "").shipping(sized), helmRelease("b", "").shipping(sized)}, want: passes,
		},
		"different ones are": {
			after: []unit{helmRelease("a", "").shipping(sized), helmRelease("b", "").shipping(coloured)}, want: blocks + "must blocker claimed-twice CRD differ",
		},
		"unless only one is written": {
			after: []unit{helmRelease("a", "install: {crds: Skip}").shipping(sized), helmRelease("b", "").shipping(coloured)}, want: passes,
		},
		"an object that changes hands can be deleted first": {
			before: []unit{pruned("a", settings), pruned("b")}, after: []unit{pruned("a"), pruned("b", settings)}, want: passes + "must warning changes-hands ConfigMap",
		},
		"which loses a PVC": {
			before: []unit{pruned("a", claim("a")), pruned("b")}, after: []unit{pruned("a"), pruned("b", claim("a"))}, want: blocks + "must blocker data-loss PersistentVolumeClaim in time",
		},
		"unless the old unit waits for the new": {
			before: []unit{pruned("a", claim("a")), pruned("b")}, after: []unit{after("b", "a"), pruned("b", claim("a"))}, want: passes + "never lists delete",
		},
		"what another unit reads is needed": {
			before: []unit{pruned("a", settings), reader}, after: []unit{pruned("a"), reader}, want: blocks + "must blocker still-needed ConfigMap ns/reader",
		},
		"a webhook's Service is needed": {
			before: one(pruned("op", service)), after: one(pruned("op")), others: []body{webhooks("Fail")}, want: blocks + "must blocker still-needed Service ValidatingWebhookConfiguration",
		},
		"unless its failures are ignored": {
			before: one(pruned("op", service)), after: one(pruned("op")), others: []body{webhooks("Ignore")}, want: passes,
		},
		"or it goes too": {
			before: one(pruned("op", service, webhooks("Fail"))), after: one(pruned("op")), want: passes,
		},
		"a conversion's Service is needed while there are objects": {
			before: one(pruned("op", service)), after: one(pruned("op")), others: []body{converted, plain}, want: blocks + "must blocker still-needed Service unreadable",
		},
		"an operator is needed by its finalizers": {
			before: one(pruned("op", deployment("a"), role)), after: one(pruned("op")), others: []body{sized, finalized}, want: blocks + "must blocker still-needed Deployment example.io/cleanup 1 Widget",
		},
	})
}

func TestWhatCannotBeSeen(t *testing.T) {
	broken := func(u unit) unit { return u.with(func(u *unit) { u.broken = "no such chart" }) }
	forbidden := answer{Error: &metav1.Status{Code: 403, Reason: metav1.StatusReasonForbidden, Message: `User "reader" cannot get resource "any"`}}
	secret := fromYAML("apiVersion: v1, kind: Secret, metadata: {name: login, namespace: ns}, stringData: {password: %s}", hidden.Value)
	allowing := func(text string) unit {
		return pruned("app").marked("annotations: {" + merge.AllowAnnotation + ": '" + text + "'}")
	}
	checkAll(t, map[string]pullRequest{
		"an unread unit is no all-clear": {
			before: one(pruned("app", settings)), after: one(broken(pruned("app"))), want: blocks + "must unit Kustomization ns/app unread; must blocker unread no such chart",
		},
		"one that does not change only warns": {
			before: one(broken(pruned("app"))), after: one(broken(pruned("app"))), want: "must status unchanged; must warning unread",
		},
		"the removal of an unread unit blocks": {
			before: root.over(broken(helmRelease("op", ""))), after: one(root), want: blocks + "must blocker unread HelmRelease removal",
		},
		"a unit for another cluster is named": {
			after: one(pruned("app", deployment("a")).with(func(u *unit) { u.skipped = "it has a kubeConfig" })), want: "must status unchanged; must warning unchecked kubeConfig",
		},
		"an object that may not be read blocks": {
			before: one(pruned("app", settings)), after: one(pruned("app", changed)), answers: map[string]answer{"get ConfigMap ns/settings": forbidden},
			want: blocks + "must blocker unreadable ConfigMap RBAC",
		},
		"a Secret that may not be read is left open": {
			before: one(pruned("app", settings, secret)), after: one(pruned("app", changed, secret)), answers: map[string]answer{"get Secret ns/login": forbidden},
			want: passes + "must note unchecked Secrets",
		},
		"objects that may not be counted block a CRD's deletion": {
			before: one(pruned("crds", sized)), after: one(pruned("crds")), answers: map[string]answer{"list metadata Widget": forbidden}, want: blocks + "must blocker unreadable CRD Widgets",
		},
		"a hidden value is taken to stay": {
			before: one(pruned("app", configMap("settings", "https://example.org"))), after: one(pruned("app", configMap("settings", "https://"+hidden.Value))), want: "must status unchanged",
		},
		"a hidden name is not taken for a deletion": {
			before: one(pruned("app", settings, configMap("for-prod", "a"))), after: one(pruned("app", changed, configMap("for-"+hidden.Value, "a"))),
			want: passes + "never lists delete; must note unchecked names",
		},
		"the repository may allow a loss": {
			before: one(pruned("app", claim("a"))), after: one(allowing("data-loss")), want: passes + "must warning data-loss PersistentVolumeClaim allowed",
		},
		"a misspelt allowance lifts nothing": {
			before: one(pruned("app", claim("a"))), after: one(allowing("data-los")), want: blocks + "must blocker data-loss; must warning unread annotation",
		},
	})
}
