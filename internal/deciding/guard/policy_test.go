package guard

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestIntact(t *testing.T) {
	const policy, binding = 0, 1
	for _, c := range []struct {
		object int
		spec   string
		want   bool
	}{
		{policy, `{}`, true},
		{policy, `{"auditAnnotations": [{"key": "a"}]}`, true},
		{policy, `{"validations": [{"expression": "true"}]}`, false},
		{policy, `{"matchConditions": [{"expression": "false"}]}`, false},
		{policy, `{"matchConstraints": {"objectSelector": {"matchLabels": {"a": "b"}}}}`, false},
		{binding, `{"validationActions": ["Audit", "Deny"]}`, true},
		{binding, `{"validationActions": ["Warn"]}`, false},
		{binding, `{"policyName": "other"}`, false},
		{binding, `{"matchResources": {"objectSelector": {"matchLabels": {"a": "b"}}}}`, false},
	} {
		want, live := Objects("a.io")[c.object], &unstructured.Unstructured{}
		data, err := want.MarshalJSON()
		if err == nil {
			data, err = jsonpatch.MergePatch(data, []byte(`{"spec":`+c.spec+`}`))
		}
		if err == nil {
			err = live.UnmarshalJSON(data)
		}
		if err != nil || Intact(want, live) != c.want {
			t.Errorf("%s with %s: want %v (%v)", want.GetKind(), c.spec, c.want, err)
		}
	}
}
