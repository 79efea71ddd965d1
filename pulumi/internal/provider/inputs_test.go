package provider

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"sigs.k8s.io/yaml"
)

func propsOf(t *testing.T, text string) resource.PropertyMap {
	t.Helper()
	var raw map[string]any
	if err := yaml.Unmarshal([]byte(text), &raw); err != nil {
		t.Fatal(err)
	}
	return resource.NewPropertyMapFromMap(raw)
}

func urnOf(kind string) resource.URN {
	return resource.URN("urn:pulumi:dev::shop::" + kind + "::operator")
}

func mustRead(t *testing.T, kind string, props resource.PropertyMap) inputs {
	t.Helper()
	in, failed := readInputs(urnOf(kind), props)
	if err := failed.err(); err != nil {
		t.Fatal(err)
	}
	return in
}

func TestBadInputsAreNamed(t *testing.T) {
	for _, c := range []struct{ kind, text, want string }{
		{releaseType, `{}`, "source: it is required"},
		{releaseType, `{source: "-"}`, "source: a provider has no standard input"},
		{releaseType, `{source: a, namespace: A}`, "namespace: it must be"},
		{releaseType, `{source: a, from: a/b/c}`, "from: it must name a release"},
		{releaseType, `{source: a, timeout: -1s}`, "timeout: it must be a positive"},
		{releaseType, `{source: a, allow: [1]}`, "allow: it must be a list of strings"},
		{releaseType, `{source: a, values: text}`, "values: it must be a map"},
		{releaseType, `{source: a, installCRDs: true}`, "installCRDs: there is no such input"},
		{certManagerType, `{replicaCount: 2}`, "replicaCount: there is no such input; a chart's own settings go under values"},
		{certManagerType, `{helmOptions: 3}`, "helmOptions: it must be a map"},
		{certManagerType, `{helmOptions: {atomic: true}}`, "helmOptions.atomic: helmOptions takes only"},
		{certManagerType, `{source: a, helmOptions: {chart: b}}`, "helmOptions.chart: it differs from source"},
		{certManagerType, `{installCRDs: false, values: {crds: {enabled: true}}}`, "installCRDs: the chart's values say the opposite"},
	} {
		_, failed := readInputs(urnOf(c.kind), propsOf(t, c.text))
		if len(failed) != 1 || !strings.HasPrefix(failed.err().Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.text, failed.err(), c.want)
		}
	}
}

func TestTimeoutForms(t *testing.T) {
	for _, form := range []string{`90`, `"90"`, `1m30s`} {
		if in := mustRead(t, releaseType, propsOf(t, `{source: a, timeout: `+form+`}`)); in.timeout != 90*time.Second {
			t.Errorf("%s reads as %v", form, in.timeout)
		}
	}
}

func TestCertManagerSourceAndValues(t *testing.T) {
	for _, c := range []struct{ text, repo, values string }{
		{`{}`, certManagerRepo, `{"crds":{"enabled":true}}`},
		{`{version: v1.14.7}`, certManagerRepo, `{"installCRDs":true}`},
		{`{helmOptions: {version: 1.15.0, chart: cert-manager}}`, certManagerRepo, `{"crds":{"enabled":true}}`},
		{`{repo: "https://example.com"}`, "https://example.com", `{"installCRDs":true}`},
		{`{source: ./chart}`, "", `{"installCRDs":true}`},
		{`{source: ./chart, values: {crds: {keep: false}}}`, "", `{"crds":{"enabled":true,"keep":false}}`},
		{`{installCRDs: false}`, certManagerRepo, `null`},
		{`{installCRDs: true, values: {installCRDs: true}}`, certManagerRepo, `{"installCRDs":true}`},
		{`{values: {crds: {enabled: false}}}`, certManagerRepo, `{"crds":{"enabled":false}}`},
		{`{installCRDs: false, values: {a: {b: 1, d: null}}, helmOptions: {values: {a: {b: 2, c: 3}}}}`, certManagerRepo, `{"a":{"b":1,"c":3,"d":null}}`},
	} {
		in := mustRead(t, certManagerType, propsOf(t, c.text))
		if values, _ := json.Marshal(in.values); in.repo != c.repo || string(values) != c.values {
			t.Errorf("%s: got repo %q and values %s, want %q and %s", c.text, in.repo, values, c.repo, c.values)
		}
	}
}

func TestHelmOptionsAsAWhole(t *testing.T) {
	options := resource.NewProperty(propsOf(t, `{namespace: certs}`))
	in := mustRead(t, certManagerType, resource.PropertyMap{"helmOptions": resource.MakeSecret(options)})
	if in.at != (place{"certs", "operator"}) || !in.props["namespace"].IsSecret() {
		t.Errorf("secret helmOptions give %v from %v", in.at, in.props)
	}
	in = mustRead(t, certManagerType, resource.PropertyMap{"helmOptions": unknown()})
	if in.known("name") || in.known("namespace") {
		t.Errorf("unknown helmOptions give %v", in.props)
	}
}

func TestNullValueIsAChange(t *testing.T) {
	changed := changedInputs(propsOf(t, `{values: {a: 1}}`), propsOf(t, `{values: {a: 1, limits: null}}`))
	if !reflect.DeepEqual(changed, []string{"values"}) {
		t.Errorf("got %q", changed)
	}
}
