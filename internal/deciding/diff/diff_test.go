package diff

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/redact"
)

func object(t *testing.T, text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestOnlyASecretsMetadataTypeAndKeysShow(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\ntype: Opaque\nimmutable: true\nmetadata:\n  name: s\n"
	for text, want := range map[string]string{
		head + "stringData: {password: password, pin: xyz}":                             "+immutable: true\n+kind: Secret\n+metadata:\n+  name: s\n+stringData:\n+  password: (hidden)\n+  pin: (hidden)\n+type: Opaque\n",
		"{kind: Secret, metadata: {}, type: Opaque xyz}":                                "+type: (hidden)\n",
		head + "stringData:\npin: xyz":                                                  "+pin: (hidden)\n",
		head + "stringData: {'pin:xyz'}":                                                "pin:(hidden)",
		head + "spec: {Data: [{pin: 789}, true]}":                                       "+  - pin: (hidden)\n+  - (hidden)\n",
		head + "  pin: xyz":                                                             "+  pin: (hidden)\n",
		head + "  labels: {stringData: '', pin: xyz, a/b: c}":                           "+    a/b: c\n+    pin: (hidden)\n",
		head + `  annotations: {a: '{"data":{"pin":"xyz"}}'}`:                           "+    a: (hidden)\n",
		"{apiVersion: core/v1, kind: secrets, metadata: {}, pin: xyz}":                  "+pin: (hidden)\n",
		"{apiVersion: a.test/v1, kind: Bundle, of: [{kind: Secret, data: {pin: xyz}}]}": "+    pin: (hidden)\n",
		"{apiVersion: v1, kind: ConfigMap, data: {a: b}, stringData: {pin: xyz}}":       "+  a: b\n",
	} {
		obj := object(t, text)
		got := Objects(nil, obj, 3, &redact.Secrets{})
		if !strings.Contains(got, want) || strings.Contains(got, "xyz") || strings.Contains(got, "789") {
			t.Errorf("%s\ngot\n%s", text, got)
		}
		if !reflect.DeepEqual(obj, object(t, text)) {
			t.Errorf("%s\nwas changed to %v", text, obj)
		}
	}
}

func TestChangedValuesAreMarked(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
	got := Objects(object(t, head+"data: {a: YQ==, b: YQ==}\nc: {d: 1}"), object(t, head+"data: {a: YQ==, b: Yg==}\nc: {d: 2}"), 3, &redact.Secrets{})
	if !strings.Contains(got, "-  d: (hidden)\n+  d: (hidden, changed)\n data:\n   a: (hidden)\n-  b: (hidden)\n+  b: (hidden, changed)\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestValuesRecurAsKeysAndNumbers(t *testing.T) {
	var secrets redact.Secrets
	secrets.Learn(object(t, "{apiVersion: v1, kind: Secret, stringData: {a: hunter2, b: swordfish, c: '31415926', d: secret}}"))
	got := Objects(nil, object(t, "{apiVersion: a.test/v1, kind: A, spec: {hunter2: 1, swordfish: 2, pin: 31415926, secretKeyRef: 3}}"), 3, &secrets)
	if !strings.HasSuffix(got, "+  (hidden): 1\n+  (hidden) 2: 2\n+  pin: (hidden)\n+  secretKeyRef: 3\n") {
		t.Errorf("got\n%s", got)
	}
}
