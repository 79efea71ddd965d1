package owner

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var web = model.ReleaseID{Namespace: "shop", Name: "web"}

func withMetadata(t *testing.T, metadata string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("metadata: {"+metadata+"}"), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestMarks(t *testing.T) {
	const own, marks = "labels: {a: b}, annotations: {c: d}", "meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop"
	plain := withMetadata(t, own)
	withMarks := Mark(plain, web)
	for name, c := range map[string]struct {
		got      *unstructured.Unstructured
		metadata string
		release  model.ReleaseID
	}{
		"the argument": {plain, own, model.ReleaseID{}},
		"marked":       {withMarks, "labels: {a: b, app.kubernetes.io/managed-by: Helm}, annotations: {c: d, " + marks + "}", web},
		"unmarked":     {Unmark(withMarks), "labels: {a: b, app.kubernetes.io/managed-by: Helm}, annotations: {c: d}", model.ReleaseID{}},
		"the patch":    {&unstructured.Unstructured{Object: MarkPatch(web)}, "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {" + marks + "}", web},
	} {
		if !reflect.DeepEqual(c.got, withMetadata(t, c.metadata)) || marked(c.got) != c.release {
			t.Errorf("%s: got %v, marked for %v", name, c.got, marked(c.got))
		}
	}
	if got := marked(withMetadata(t, "annotations: {meta.helm.sh/release-name: web}")); got != (model.ReleaseID{}) {
		t.Errorf("without a namespace: got %v", got)
	}
}
