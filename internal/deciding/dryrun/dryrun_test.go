package dryrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apimachinery/pkg/version"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// The verdicts are held to a real server's in e2e/dryrunoracle. Here is what that cannot show.

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

// holding is a cluster of Kubernetes 1.minor with some objects.
func holding(minor int, objects ...*unstructured.Unstructured) facts.Ask {
	all := model.Map(objects, func(obj *unstructured.Unstructured) model.Object { return model.Object{ID: model.IDOf(obj), Body: obj} })
	catalog := &model.Catalog{Server: version.Info{GitVersion: fmt.Sprintf("v1.%d.0", minor)}, Kinds: map[schema.GroupKind]model.Kind{}}
	return Locally(func(questions ...facts.Question) {
		for _, question := range questions {
			q := question.(*facts.Object)
			q.Fail(nil)
			if i := slices.Index(model.IDs(all), q.ID); i >= 0 {
				q.Answer(objects[i], nil)
			}
		}
	}, catalog.With(all))
}

func tried(ask facts.Ask, live, next *unstructured.Unstructured) *facts.DryRun {
	run := &facts.DryRun{Write: model.Write{ID: model.IDOf(next), Object: next, Live: live}}
	ask(run)
	return run
}

func named(err error) string {
	return strings.Join(model.Map(apierr.Causes(err), func(cause metav1.StatusCause) string { return cause.Field }), " ")
}

const (
	service  = `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: ns}, spec: {ports: [{port: 80}], %s}}`
	claim    = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ns}, spec: {accessModes: [ReadWriteOnce], %s}}`
	podsOfDB = `selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}`
	widgets  = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {
  group: example.com, names: {kind: Widget, plural: widgets}, %s}}`
	sized = `scope: Namespaced, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
  size: {type: integer, x-kubernetes-validations: [{rule: "%s"}]}}}}}]`
	widget = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: one, namespace: ns}, %s}`
)

func TestOlderManifest(t *testing.T) {
	statefulSet := `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: ns}, spec: {` + podsOfDB + `, %s}}`
	size := func(s string) string { return "resources: {requests: {storage: " + s + "}}" }
	growing := fmt.Sprintf(sized, "self >= oldSelf")
	for _, c := range []struct {
		name            string
		minor           int
		form, old, next string
		refused         string
		unchanged       bool
	}{
		{"the allocated address may be the one that is pinned", 34, service, "", "clusterIP: 10.0.0.9", "", false},
		{"an address that is left out stays", 34, service, "clusterIP: 10.0.0.9", "", "", true},
		{"an address cannot change", 34, service, "clusterIP: 10.0.0.9", "clusterIP: 10.0.0.8", "spec.clusterIPs[0]", false},
		{"an address cannot go", 34, service, "", "clusterIP: None", "spec.clusterIPs[0]", false},
		{"a default may be spelt out", 34, service, "", "type: ClusterIP", "", true},
		{"an old fault stands", 34, service, "selector: {app: a b}", "selector: {app: a b}, type: NodePort", "", false},
		{"a PVC is taken to be bound", 34, claim, size("1Gi"), size("2Gi"), "", false},
		{"a PVC cannot shrink", 34, claim, size("2Gi"), size("1Gi"), "spec.resources.requests.storage", false},
		{"the default class may be the one that is named", 34, claim, size("1Gi"), size("1Gi") + ", storageClassName: fast", "", false},
		{"a class cannot go", 34, claim, size("1Gi") + ", storageClassName: fast", size("1Gi"), "spec", false},
		{"a newer server lets the history change", 34, statefulSet, "", "revisionHistoryLimit: 2", "", false},
		{"an older one does not", 30, statefulSet, "", "revisionHistoryLimit: 2", "spec", false},
		{"the storage version is taken to be stored", 34, widgets, growing, strings.Replace(growing, "v1", "v2", 1), "status.storedVersions[0]", false},
		{"a CRD is taken to be established", 34, widgets, growing, strings.Replace(growing, "Namespaced", "Cluster", 1), "spec.scope", false},
		{"a transition rule holds", 34, widget, "size: 2", "size: 1", "size", false},
		{"but not where the server has no rules", 24, widget, "size: 2", "size: 1", "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			old := object(t, fmt.Sprintf(c.form, c.old))
			run := tried(holding(c.minor, object(t, fmt.Sprintf(widgets, growing))), old, object(t, fmt.Sprintf(c.form, c.next)))
			if named(run.Err()) != c.refused || c.refused == "" && run.Err() != nil || run.Value.CreateErr != nil {
				t.Fatalf("got %v, and for a create %v; want a refusal of %q", run.Err(), run.Value.CreateErr, c.refused)
			}
			if run.Err() == nil && fields.Same(old, run.Value.Result) != c.unchanged {
				t.Errorf("it changes %v", fields.Differences(old.Object, run.Value.Result.Object))
			}
		})
	}
}

func TestRuleThatIsTooNew(t *testing.T) {
	definition := object(t, fmt.Sprintf(widgets, fmt.Sprintf(sized, "isIP('10.0.0.1')")))
	for minor, want := range map[int]int{29: 1, 34: 0} {
		run := tried(holding(minor), nil, definition)
		if run.Err() != nil || len(run.Value.Rules) != want || (run.Value.Refusal != nil) != (want > 0) {
			t.Errorf("1.%d: got %v, %+v", minor, run.Err(), run.Value)
		}
	}
}

func TestGrowingTakesAClassThatAllowsIt(t *testing.T) {
	live := object(t, fmt.Sprintf(claim, "storageClassName: disk, resources: {requests: {storage: 1Gi}}"))
	live.SetUID("1")
	live.Object["status"] = map[string]any{"phase": "Bound"}
	next := object(t, fmt.Sprintf(claim, "storageClassName: disk, resources: {requests: {storage: 2Gi}}"))
	for _, allowed := range []bool{true, false} {
		class := object(t, fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, allowVolumeExpansion: %v}", allowed))
		if err := tried(holding(34, class), live, next).Err(); (err == nil) != allowed || apierrors.IsForbidden(err) == allowed || apierr.Denied(err) {
			t.Errorf("allowed %v: got %v", allowed, err)
		}
	}
}

func TestOnlyReadsArePassedOn(t *testing.T) {
	denied := errors.New("denied")
	var passed []facts.Question
	definition := object(t, fmt.Sprintf(widgets, fmt.Sprintf(sized, "true")))
	catalog := &model.Catalog{Kinds: map[schema.GroupKind]model.Kind{model.KindOf(definition).GroupKind: model.KindOf(definition)}}
	ask := Locally(func(questions ...facts.Question) {
		for _, q := range questions {
			q.Fail(denied)
			passed = append(passed, q)
		}
	}, catalog)
	one := object(t, fmt.Sprintf(widget, "size: 1"))
	first, second := &facts.DryRun{Write: model.Write{ID: model.IDOf(one), Object: one}}, &facts.DryRun{Write: model.Write{ID: model.IDOf(one), Object: one}}
	ordinary, system := &facts.DryDelete{ID: model.NamespaceID("shop")}, &facts.DryDelete{ID: model.NamespaceID("kube-system")}
	access, heads := &facts.Access{}, &facts.Heads{}
	ask(first, second, ordinary, system, access, heads)

	if unread, ok := errors.AsType[*facts.Unread](second.Err()); !ok || unread.ID != model.IDOf(definition) || first.Err() == nil {
		t.Errorf("without its CRD a Widget gets %v and %v", first.Err(), second.Err())
	}
	if ordinary.Err() != nil || !apierrors.IsForbidden(system.Err()) || !errors.Is(access.Err(), facts.ErrReadOnly) {
		t.Errorf("got %v, %v and %v", ordinary.Err(), system.Err(), access.Err())
	}
	if len(passed) != 2 || passed[0].(*facts.Object).ID != model.IDOf(definition) || passed[1] != heads {
		t.Errorf("passed on were %#v", passed)
	}
}

func TestNoSecretValueIsQuoted(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: ns}, type: kubernetes.io/dockerconfigjson, immutable: true, stringData: {.dockerconfigjson: %s}}`
	run := tried(holding(34), object(t, fmt.Sprintf(secret, `"{}"`)), object(t, fmt.Sprintf(secret, "hunter2")))
	if text := fmt.Sprint(run.Err(), run.Value.CreateErr); named(run.Err()) != "data[.dockerconfigjson] data" || strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMg") {
		t.Error(text)
	}
}
