package effects

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// change takes the objects as the inside of a YAML map, after a head that they share.
func change(t *testing.T, head, before, after string) plan.Change {
	t.Helper()
	parse := func(text string) *unstructured.Unstructured {
		if text == "" {
			return nil
		}
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+head+", "+text+"}"), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	id := model.IDOf(parse("metadata: {name: a}"))
	return plan.Change{Change: model.Change{Action: plan.Updates, Object: id}, Before: parse(before), After: parse(after), Wanted: parse(after)}
}

const (
	deployment = "apiVersion: apps/v1, kind: Deployment"
	secret     = "apiVersion: v1, kind: Secret"
	role       = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole"
)

func TestOf(t *testing.T) {
	for _, c := range []struct{ head, before, after, want string }{
		{deployment, "spec: {template: {spec: {containers: [{name: m, image: 'op:1'}]}}}", "spec: {replicas: 2, template: {spec: {containers: [{name: m, image: 'op:2'}]}}}",
			"image m op:1 op:2; replicas 1 2; field spec.replicas; field spec.template.spec.containers[m].image"},
		{deployment, "metadata: {labels: {helm.sh/chart: a-1}}", "metadata: {labels: {helm.sh/chart: a-2}}", "field metadata.labels.helm.sh/chart; version only"},
		{deployment, "spec: {template: {metadata: {labels: {version: '1'}}}}", "spec: {template: {metadata: {labels: {version: '2'}}}}", "field spec.template.metadata.labels.version"},
		{secret, "data: {a: YQ==, b: Yg==}", "data: {a: Yw==, b: Yg==}", "field data.a"},
		{role, "rules: [{apiGroups: ['*'], resources: [pods], verbs: ['*']}, {apiGroups: [''], resources: [secrets], resourceNames: [tls], verbs: [get]}, {nonResourceURLs: [/a/*], verbs: [get]}]",
			"rules: [{apiGroups: [''], resources: [pods, secrets], verbs: [list, get]}, {apiGroups: [apps], resources: [deployments/scale], resourceNames: [w], verbs: [patch]}, {nonResourceURLs: [/a/b, /c], verbs: [get]}]",
			"permission /c get; permission deployments.apps/scale[w] patch; permission secrets get,list; field rules"},
		{role, "rules: []", "metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true', rbac.authorization.k8s.io/aggregate-to-edit: ''}}",
			"binding ClusterRole view ClusterRole a; field metadata.labels.rbac.authorization.k8s.io/aggregate-to-view"},
		{"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: view}", "subjects: [{kind: User, name: u}]", "subjects: [{kind: User, name: u}, {kind: Group, name: g}]",
			"binding Group g ClusterRole view; field subjects[g]"},
		{"apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration", "webhooks: [{name: old}]", "", "webhook old Fail"},
		{"apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition", "spec: {versions: [{name: v1, served: true, storage: true}]}",
			"spec: {conversion: {strategy: Webhook}, versions: [{name: v1, served: false}, {name: v2, served: true, storage: true}]}",
			"webhook conversion Fail; version v1 stored; version v2 stored; field spec"},
	} {
		effects, versionOnly := Of(change(t, c.head, c.before, c.after), &redact.Secrets{})
		var got []string
		for _, e := range effects {
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Topic, e.Name, e.From, e.To)), " "))
		}
		if versionOnly {
			got = append(got, "version only")
		}
		if got := strings.Join(got, "; "); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.after, got, c.want)
		}
	}
}

// A digest that varied with a password would let guesses at that be tried.
func TestDigestKnowsNoSecret(t *testing.T) {
	for _, c := range []struct {
		head, body string
		varies     bool
	}{
		{secret, "stringData: {password: WORD}", false},
		{secret, "stringData: {WORD: x}", false}, // it is the other Secret's value
		{secret, "stringData: {KEY: x}", true},
		{deployment, "spec: {args: [--password=WORD]}", false},
		{deployment, "spec: {template: {metadata: {annotations: {checksum/secret: KEY}}}}", false},
		{deployment, "metadata: {labels: {config: 0123456789abcdef0123456789abcdefKEY}}", false},
		{deployment, "spec: {env: [{name: SECRET_HASH, value: KEY}]}", false},
		{deployment, "spec: {image: 'op:0123456789abcdef0123456789abcdefKEY'}", true},
		{deployment, "spec: {env: [{name: CONFIG, value: 0123456789abcdef0123456789abcdefKEY}]}", false},
		{deployment, "spec: {env: [{name: HASH_FUNCTION, value: blake2KEY}]}", true},
		{deployment, "metadata: {annotations: {upstream-hash-by: $cookie_KEY}}", true},
		{deployment, "metadata: {annotations: {team: KEY}}", true},
	} {
		digest := func(word, key string) string {
			secrets := &redact.Secrets{}
			secrets.Learn(change(t, secret, "", "stringData: {password: "+word+"}").After)
			return Digest(change(t, c.head, "", strings.NewReplacer("WORD", word, "KEY", key).Replace(c.body)), secrets)
		}
		if varies := digest("correct-horse", "a") != digest("battery-staple", "b"); varies != c.varies {
			t.Errorf("%s: it varies: %v", c.body, varies)
		}
	}
}
