package ready

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

const (
	owned   = "ownerReferences: [{uid: u1, controller: true}], "
	leaving = "deletionTimestamp: '2020-01-01T00:00:00Z', "
)

func pod(metadata, spec, status string) *corev1.Pod {
	p := &corev1.Pod{}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, "{metadata: {%s}, spec: {%s}, status: {%s}}", metadata, spec, status), p); err != nil {
		panic(err)
	}
	return p
}

func TestHopeless(t *testing.T) {
	const (
		plain   = "containers: [{name: main, image: 'A:'}], "
		nonRoot = "securityContext: {runAsNonRoot: true, runAsUser: 0}, "
		invalid = `container main has the invalid image name "A:" (InvalidImageName)`
	)
	waits := func(reason string) string {
		return "containerStatuses: [{name: main, image: 'A:', state: {waiting: {reason: " + reason + "}}}]"
	}
	for name, c := range map[string]struct {
		pod  *corev1.Pod
		want string
	}{
		"invalid name":   {pod("", plain, waits("InvalidImageName")), invalid},
		"init container": {pod("", "initContainers: [{name: main, image: 'A:'}]", "initContainerStatuses: [{name: main, state: {waiting: {reason: InvalidImageName}}}]"), invalid},
		"name corrected": {pod("", "containers: [{name: main, image: a}]", waits("InvalidImageName")), ""},
		"being deleted":  {pod(leaving, plain, waits("InvalidImageName")), ""},
		"root forbidden": {pod("", plain+nonRoot, waits("CreateContainerConfigError")), "container main has both runAsNonRoot and runAsUser 0 (CreateContainerConfigError)"},
		"own user":       {pod("", nonRoot+"containers: [{name: main, securityContext: {runAsUser: 1}}]", waits("CreateContainerConfigError")), ""},
		"missing Secret": {pod("", plain, waits("CreateContainerConfigError")), ""},
		"pull back-off":  {pod("", plain, waits("ImagePullBackOff")), ""},
		"not on a node":  {pod("", plain, waits("ErrImageNeverPull")), ""},
		"crash loop":     {pod("", plain, waits("CrashLoopBackOff")), ""},
		"no status":      {pod("", plain, ""), ""},
	} {
		if got := Hopeless(c.pod); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCurrent(t *testing.T) {
	w := func(kind string) object { return workload(kind, "b", "", pods{}, "updateRevision: r2") }
	running := func(metadata, image string) *corev1.Pod {
		return pod(metadata, "containers: [{name: injected, image: x}, {name: main, image: "+image+"}]", "")
	}
	replicaSet := func(image, owner string) object {
		set := with(workload("ReplicaSet", image, "", pods{}, ""), "h", "spec", "template", "metadata", "labels", "pod-template-hash")
		return with(successor(set), []any{map[string]any{"uid": owner, "controller": true}}, "metadata", "ownerReferences")
	}
	ofSet := running("ownerReferences: [{uid: u2, controller: true}]", "b")
	daemons := with(w("DaemonSet"), "2", "metadata", "annotations", "deprecated.daemonset.template.generation")
	for name, c := range map[string]struct {
		workload   object
		pod        *corev1.Pod
		replicaSet object
		want       bool
	}{
		"Deployment":             {w("Deployment"), ofSet, replicaSet("b", "u1"), true},
		"Deployment, old":        {w("Deployment"), ofSet, replicaSet("a", "u1"), false},
		"Deployment, another's":  {w("Deployment"), ofSet, replicaSet("b", "u9"), false},
		"Deployment, not known":  {w("Deployment"), ofSet, nil, false},
		"StatefulSet":            {w("StatefulSet"), running(owned+"labels: {controller-revision-hash: r2}", "b"), nil, true},
		"StatefulSet, old":       {w("StatefulSet"), running(owned+"labels: {controller-revision-hash: r1}", "b"), nil, false},
		"StatefulSet, stale":     {with(w("StatefulSet"), int64(3), "metadata", "generation"), running(owned+"labels: {controller-revision-hash: r2}", "b"), nil, false},
		"DaemonSet":              {daemons, running(owned+"labels: {pod-template-generation: '2'}", "b"), nil, true},
		"DaemonSet, old":         {daemons, running(owned+"labels: {pod-template-generation: '1'}", "b"), nil, false},
		"DaemonSet, adopted pod": {daemons, running(owned+"labels: {pod-template-generation: '2'}", "a"), nil, false},
		"ReplicaSet":             {w("ReplicaSet"), running(owned, "b"), nil, true},
		"ReplicaSet, old":        {w("ReplicaSet"), running(owned, "a"), nil, false},
		"Job":                    {build("batch/v1", "Job", "", ""), running(owned, "b"), nil, true},
		"Job, its predecessor's": {build("batch/v1", "Job", "", ""), ofSet, nil, false},
		"Pod":                    {build("v1", "Pod", "", ""), running("uid: u1", "b"), nil, true},
	} {
		if got := Current(c.workload, c.pod, c.replicaSet); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestStuck(t *testing.T) {
	const old, canary = "name: op-1, labels: {controller-revision-hash: r1}, ", "updateStrategy: {rollingUpdate: {partition: 1}}, "
	set := func(spec string) object { return workload("StatefulSet", "b", spec, pods{}, "updateRevision: r2") }
	broken := pod(old+owned, "", "")
	for name, c := range map[string]struct {
		set  object
		pod  *corev1.Pod
		want bool
	}{
		"old and broken":      {set(""), broken, true},
		"at the partition":    {set(canary), broken, true},
		"below the partition": {set(canary + "ordinals: {start: 1}"), broken, false},
		"OnDelete":            {set(onDeleteSpec), broken, false},
		"stale status":        {with(set(""), int64(3), "metadata", "generation"), broken, false},
		"old and Ready":       {set(""), pod(old+owned, "", "conditions: [{type: Ready, status: 'True'}]"), false},
		"new and broken":      {set(""), pod("name: op-1, labels: {controller-revision-hash: r2}, "+owned, "", ""), false},
		"stopping":            {set(""), pod(old+owned+leaving, "", ""), false},
		"another's":           {set(""), pod(old, "", ""), false},
		"a DaemonSet's":       {workload("DaemonSet", "b", "", pods{}, ""), broken, false},
	} {
		if got := Stuck(c.set, c.pod); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
