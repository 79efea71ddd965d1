package ready

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOtherWaits(t *testing.T) {
	parse := func(text string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	workload := func(kind, status string) *unstructured.Unstructured {
		return parse("{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: web, uid: u1, generation: 2}, spec: {replicas: 1}, status: {" + status + "}}")
	}
	pods := func(metadata, phase string) []corev1.Pod {
		return []corev1.Pod{*pod(metadata+"name: p", "", "phase: "+phase)}
	}
	ofSet := func(name string) string {
		return "labels: {pod-template-hash: abc}, ownerReferences: [{kind: ReplicaSet, name: " + name + ", controller: true}], "
	}
	deployment := workload("Deployment", "")
	refusal := errors.New("no")
	const running = "waiting: its old pod p has not ended"
	for name, c := range map[string]struct {
		got  State
		want string
	}{
		"a Deployment's pod":        {Stopped(deployment, pods(ofSet("web-abc"), "Running")), running},
		"another Deployment's pod":  {Stopped(deployment, pods(ofSet("web-two-abc"), "Running")), "ready"},
		"an evicted pod":            {Stopped(deployment, pods(ofSet("web-abc"), "Failed")), "ready"},
		"nobody's pod":              {Stopped(deployment, pods("", "Running")), "ready"},
		"a DaemonSet's pod":         {Stopped(workload("DaemonSet", ""), pods(owned, "Pending")), running},
		"a finished pod":            {Stopped(workload("DaemonSet", ""), pods(owned, "Succeeded")), "ready"},
		"drained, but not observed": {Drained(workload("ReplicaSet", "observedGeneration: 1"), nil), "waiting: ReplicaSet web is not scaled down"},
		"draining":                  {Drained(workload("ReplicaSet", "observedGeneration: 2"), pods(owned, "Running")), running},
		"scaled down":               {ScaledDown(workload("StatefulSet", "observedGeneration: 2, replicas: 1"), []int64{0}), "ready"},
		"a pod past the count":      {ScaledDown(workload("StatefulSet", "observedGeneration: 2, replicas: 2"), []int64{0, 1}), "waiting: the pods that go are stopping"},
		"a pod still in the cache":  {ScaledDown(workload("StatefulSet", "observedGeneration: 2, replicas: 2"), []int64{0}), "waiting: the pods that go are stopping"},
		"held by a finalizer":       {Deleted(parse("{kind: A, metadata: {finalizers: [a]}}"), false), "waiting: being deleted, held by the finalizer a"},
		"gone":                      {Deleted(deployment, true), "ready"},
		"deleted while awaited":     {Until(true, "").UnlessGone(true, false), "failed: it was deleted"},
		"expired once ready":        {Until(true, "").UnlessGone(true, true), "ready"},
		"expired too soon":          {Until(false, "").UnlessGone(true, true), "failed: it was deleted"},
		"a deleted CRD":             {Unserved(nil), "failed: it was deleted"},
		"a CRD whose name is taken": {Unserved(parse(`{kind: A, status: {conditions: [{type: NamesAccepted, status: "False", message: taken}]}}`)), "waiting: its names are not accepted: taken"},
		"a guard in force":          {Guard("a.io", false, "a.io", refusal), "ready"},
		"another's guard":           {Guard("a.io", false, "b.io", refusal), "waiting: it is not in force yet"},
		"a guard that lingers":      {Guard("a.io", true, "a.io", refusal), "waiting: it is still in force"},
		"a lifted guard":            {Guard("a.io", true, "", nil), "ready"},
		"a guard that is not tried": {Guard("a.io", true, "", refusal), "waiting: it could not be tried (no)"},
	} {
		if got := because(c.got.Phase.String(), c.got.Message); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
