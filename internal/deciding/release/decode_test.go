package release

import (
	"encoding/base64"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestDecodeManifest(t *testing.T) {
	stored, err := Encode(&helm.Release{Name: "op", Namespace: "shop", Version: 3, Manifest: "kind: Widget\n"}, room)
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name, kind, data string
		whole            bool
	}{
		{"in a ConfigMap", "ConfigMap", string(stored), true},
		{"in a Secret", "Secret", base64.StdEncoding.EncodeToString(stored), true},
		{"cut short", "ConfigMap", string(stored[:len(stored)/2]), false},
		{"empty", "Secret", "", false},
	} {
		record, err := DecodeManifest(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": test.kind, "metadata": map[string]any{"namespace": "flux"}, "data": map[string]any{"release": test.data},
		}})
		if (err == nil) != test.whole {
			t.Errorf("%s: %v", test.name, err)
		} else if test.whole && (record.ID().String() != "shop/op" || record.Stored().Namespace != "flux" || record.Version != 3 || record.Manifest != "kind: Widget\n") {
			t.Errorf("%s: %+v in %s", test.name, record.Release, record.StorageNamespace)
		}
	}
}
