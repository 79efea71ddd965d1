package loss

import (
	"cmp"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// object reads "KIND FIELDS". Each holder reads "MANAGER FIELDSV1".
func object(text string, holders ...string) *unstructured.Unstructured {
	if text == "" {
		return nil
	}
	kind, body, _ := strings.Cut(text, " ")
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+body+"}"), &obj.Object); err != nil {
		panic(err)
	}
	obj.SetKind(kind)
	obj.SetAPIVersion(cmp.Or(map[string]string{"Widget": "a.io/v1", "Deployment": "apps/v1", model.CRD.Kind: model.CRD.Group + "/v1"}[kind], "v1"))
	obj.SetName("x")
	var entries []metav1.ManagedFieldsEntry
	for _, holder := range holders {
		manager, set, _ := strings.Cut(holder, " ")
		manager, subresource, _ := strings.Cut(manager, "/")
		data, err := yaml.YAMLToJSON([]byte("{" + set + "}"))
		if err != nil {
			panic(err)
		}
		entries = append(entries, metav1.ManagedFieldsEntry{Manager: manager, Subresource: subresource, FieldsV1: metav1.NewFieldsV1(string(data))})
	}
	obj.SetManagedFields(entries)
	return obj
}

func recorded(text string, fleeting bool) Known {
	if text == "" {
		return nil
	}
	return Known{model.IDOf(object(text)): {{Body: object(text), Fleeting: fleeting}}}
}

const (
	key     = ` "f:data": {"f:k": {}}`
	size    = ` "f:spec": {"f:size": {}}`
	one     = "Secret data: {k: b25l}"
	two     = "Secret data: {k: dHdv}"
	rotated = "Secret data: {k: bmV3}"
)

func TestWhatAWriteLoses(t *testing.T) {
	for name, c := range map[string]struct {
		record   string
		fleeting bool
		live     *unstructured.Unstructured
		next     string // empty for a deletion
		saved    bool
		conflict string
	}{
		"a recorded password":                 {record: one, live: object(one, "helm"+key), next: two},
		"a password recorded as stringData":   {record: "Secret stringData: {k: one}", live: object(one), next: two},
		"a password whose record goes":        {record: one, fleeting: true, live: object(one, "helm"+key), next: two, saved: true},
		"a rotated password":                  {record: one, live: object(rotated, "rotator"+key), next: two, saved: true, conflict: "rotator"},
		"one rotated by way of stringData":    {record: one, live: object(rotated, `rotator "f:stringData": {"f:k": {}}`), next: two, saved: true, conflict: "rotator"},
		"one of an unknown writer":            {record: one, live: object(rotated), next: two, saved: true, conflict: "an unknown"},
		"one that the source has caught up":   {record: one, live: object(rotated, "rotator"+key), next: rotated},
		"one that admission changed for Helm": {record: one, live: object(rotated, "helm"+key), next: two, saved: true},
		"an empty value":                      {live: object(`Secret data: {k: ""}`, "rotator"+key), next: two},
		"any Secret that is deleted":          {record: one, live: object(one, "helm"+key), saved: true},

		"a ConfigMap as recorded":      {record: "ConfigMap data: {k: a}", live: object("ConfigMap data: {k: a}", "helm"+key)},
		"one whose record goes":        {record: "ConfigMap data: {k: a}", fleeting: true, live: object("ConfigMap data: {k: a}", "helm"+key)},
		"one with a run-time key":      {record: "ConfigMap data: {}", live: object("ConfigMap binaryData: {k: AA==}"), saved: true},
		"one whose key is kept":        {live: object("ConfigMap data: {k: a}", "operator"+key), next: "ConfigMap data: {k: a, l: b}"},
		"one whose key is overwritten": {live: object("ConfigMap data: {k: a}", "operator"+key), next: "ConfigMap data: {k: b}", saved: true},

		"Helm's field":               {live: object("Widget spec: {size: 1}", "helm"+size), next: "Widget spec: {size: 2}"},
		"a person's field":           {live: object("Widget spec: {size: 1}", "kubectl-edit"+size), next: "Widget spec: {size: 2}", saved: true},
		"one that is as recorded":    {record: "Widget spec: {size: 1}", live: object("Widget spec: {size: 1}", "kubectl-edit"+size), next: "Widget spec: {size: 2}"},
		"a map that another emptied": {live: object("Widget spec: {size: 1}", "helm"+size, `other "f:spec": {}`), next: "Widget spec: {size: 2}"},
		"any custom resource":        {live: object("Widget spec: {size: 1}", "helm"+size), saved: true},

		"a status":         {live: object("Service status: {a: 1}", `controller/status "f:status": {"f:a": {}}`)},
		"a replica count":  {live: object("Deployment spec: {replicas: 5}", `autoscaler "f:spec": {"f:replicas": {}}`)},
		"a rollout's note": {live: object("Deployment metadata: {annotations: {deployment.kubernetes.io/revision: '2'}}", `k3s "f:metadata": {"f:annotations": {"f:deployment.kubernetes.io/revision": {}}}`)},
		"an annotation":    {live: object("Service metadata: {annotations: {dns: a}}", `person "f:metadata": {"f:annotations": {"f:dns": {}}}`), saved: true},
		"an injected CA":   {live: object("APIService spec: {caBundle: a}", `injector "f:spec": {"f:caBundle": {}}`)},
		"a pod":            {live: object("Pod spec: {size: 1}", "other"+size)},

		"a CRD from kubectl":       {live: object("CustomResourceDefinition spec: {size: 1}", "kubectl-client-side-apply"+size), next: "CustomResourceDefinition spec: {}"},
		"a CRD that a tool edited": {live: object("CustomResourceDefinition spec: {size: 1}", "operator"+size), next: "CustomResourceDefinition spec: {}", saved: true},
	} {
		known, next := recorded(c.record, c.fleeting), object(c.next)
		saved, conflict := known.Deleting(c.live), ""
		if next != nil {
			saved = known.Writing(c.live, next)
			if found := known.Conflict(c.live, next); found != nil {
				conflict = found.String()
			}
		}
		if saved != c.saved || (conflict == "") != (c.conflict == "") || !strings.HasPrefix(conflict, c.conflict) {
			t.Errorf("%s: saved is %v, and the conflict %q", name, saved, conflict)
		}
	}
}

func TestASuccessorKeepsWhatOthersWrote(t *testing.T) {
	old := object("Secret data: {dropped: b25l, theirs: dHdv, clash: bmV3, token: YQ==}",
		`helm "f:data": {"f:dropped": {}}`, `operator "f:data": {"f:theirs": {}, "f:clash": {}}`, `kube-controller-manager "f:data": {"f:token": {}}`)
	want := object("Secret data: {clash: b25l}")
	got := recorded("Secret data: {dropped: b25l}", false).Successor(old, want)
	if !reflect.DeepEqual(got.Object["data"], map[string]any{"clash": "b25l", "theirs": "dHdv"}) || len(EntriesOf(want)) != 1 {
		t.Errorf("got %v, from %v", got.Object["data"], want.Object["data"])
	}
}
