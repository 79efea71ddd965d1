package ready

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

type object = *unstructured.Unstructured

// build makes an object from the insides of its spec and status, in YAML's flow style.
func build(apiVersion, kind, spec, status string) object {
	obj := &unstructured.Unstructured{}
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: op, uid: u1, generation: 2}, spec: {%s}, status: {%s}}", apiVersion, kind, spec, status)
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		panic(err)
	}
	return obj
}

func podTemplate(image string) string {
	return "template: {metadata: {labels: {app: op}}, spec: {containers: [{name: main, image: " + image + "}]}}, "
}

// pods are a status's counts.
type pods struct{ wanted, existing, updated, ready int }

func workload(kind, image, spec string, p pods, status string) object {
	apiVersion, counts := "apps/v1", "replicas: %d, updatedReplicas: %d, readyReplicas: %d, availableReplicas: %[3]d, "
	switch kind {
	case "DaemonSet":
		counts = "currentNumberScheduled: %d, updatedNumberScheduled: %d, numberReady: %d, numberAvailable: %[3]d, "
		status = fmt.Sprintf("desiredNumberScheduled: %d, %s", p.wanted, status)
	case "ReplicationController":
		apiVersion = "v1"
		fallthrough
	default:
		spec = fmt.Sprintf("replicas: %d, %s", p.wanted, spec)
	}
	return build(apiVersion, kind, podTemplate(image)+spec, "observedGeneration: 2, "+fmt.Sprintf(counts, p.existing, p.updated, p.ready)+status)
}

func with(obj object, value any, path ...string) object {
	obj = obj.DeepCopy()
	if err := unstructured.SetNestedField(obj.Object, value, path...); err != nil {
		panic(err)
	}
	return obj
}

func successor(obj object) object { return with(obj, "u2", "metadata", "uid") }

func deleted(obj object) object {
	return with(obj, "2020-01-01T00:00:00Z", "metadata", "deletionTimestamp")
}

type checkCase struct {
	before, now object
	phase       Phase
	message     string
}

func checkAll(t *testing.T, cases map[string]checkCase) {
	t.Helper()
	for name, c := range cases {
		if got, want := Check(c.before, c.now), (State{c.phase, c.message}); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

const (
	onDeleteSpec = "updateStrategy: {type: OnDelete}"
	noWorseText  = ", which is no worse than before this run"
)

func TestDeployment(t *testing.T) {
	const (
		rolling = "strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}}"
		late    = "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]"
		quota   = "conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]"
		paused  = "it is paused, so nothing rolls out until `kubectl rollout resume`"
	)
	full := func(spec string, p pods, status string) object { return workload("Deployment", "b", spec, p, status) }
	d := func(p pods) object { return full(rolling, p, "") }
	old := workload("Deployment", "a", rolling, pods{2, 2, 2, 2}, "")
	checkAll(t, map[string]checkCase{
		"new, up":             {nil, d(pods{2, 2, 2, 2}), Ready, ""},
		"new, starting":       {nil, d(pods{2, 2, 2, 1}), Waiting, "1 of 2 pods is Ready"},
		"new, all spare":      {nil, full("strategy: {rollingUpdate: {maxUnavailable: 1}}", pods{1, 1, 1, 0}, ""), Waiting, "0 of 1 pod is Ready"},
		"new, one spare":      {nil, d(pods{4, 4, 4, 3}), Usable, "3 of 4 pods are Ready"},
		"no surge, no spare":  {nil, full("strategy: {rollingUpdate: {maxUnavailable: 1%, maxSurge: 0}}", pods{2, 2, 2, 1}, ""), Usable, "1 of 2 pods is Ready"},
		"Recreate":            {old, full("strategy: {type: Recreate}", pods{4, 4, 4, 3}, ""), Waiting, "3 of 4 pods are Ready"},
		"stale status":        {old, with(d(pods{2, 2, 2, 2}), int64(3), "metadata", "generation"), Waiting, "its controller has not seen the change yet"},
		"rollout not begun":   {old, d(pods{2, 2, 0, 2}), Waiting, "0 of 2 pods are updated"},
		"only old pods Ready": {old, d(pods{2, 3, 1, 2}), Waiting, "1 of 2 pods is updated, and the rollout waits for 1 pod to become Ready"},
		"an old pod is left":  {old, d(pods{2, 3, 2, 3}), Usable, "1 pod must still stop"},
		"minReadySeconds":     {old, with(d(pods{2, 2, 2, 2}), int64(0), "status", "availableReplicas"), Usable, "0 of 2 pods are past minReadySeconds"},
		"past its deadline":   {old, full(rolling, pods{2, 2, 2, 0}, late), Waiting, "0 of 2 pods are Ready; its progress deadline has passed"},
		"up after deadline":   {old, full(rolling, pods{2, 2, 2, 2}, late), Ready, ""},
		"quota":               {nil, full(rolling, pods{2, 0, 0, 0}, quota), Waiting, "its pods cannot be created or deleted: exceeded quota"},
		"zero":                {old, d(pods{}), Ready, ""},
		"scaling to zero":     {old, d(pods{0, 2, 0, 2}), Usable, "2 pods must still stop"},
		"deleted":             {old, deleted(d(pods{2, 2, 2, 2})), Failed, "it is being deleted"},

		"paused":            {old, full("paused: true", pods{2, 2, 0, 2}, ""), Ready, paused},
		"paused, new":       {nil, full("paused: true", pods{2, 0, 0, 0}, ""), Ready, paused},
		"paused, rolled":    {old, full("paused: true", pods{2, 2, 2, 2}, ""), Ready, ""},
		"paused, successor": {old, successor(full("paused: true", pods{2, 0, 0, 0}, "")), Waiting, "it is paused, so it starts no pods in place of those of the Deployment that it replaces"},

		"degraded, untouched": {d(pods{2, 2, 2, 1}), d(pods{2, 2, 2, 1}), Ready, "1 of 2 pods is Ready" + noWorseText},
		"degraded, rolled":    {workload("Deployment", "a", rolling, pods{2, 2, 2, 1}, ""), d(pods{2, 2, 2, 1}), Waiting, "1 of 2 pods is Ready"},
		"degraded, replaced":  {d(pods{2, 2, 2, 1}), successor(d(pods{2, 2, 2, 1})), Waiting, "1 of 2 pods is Ready"},
		"degraded, scaled up": {d(pods{2, 2, 2, 1}), d(pods{3, 3, 3, 1}), Waiting, "1 of 3 pods is Ready"},
		"degraded, grown":     {d(pods{2, 2, 2, 1}), d(pods{3, 3, 3, 2}), Ready, "2 of 3 pods are Ready" + noWorseText},
		"degraded meanwhile":  {d(pods{2, 2, 2, 2}), d(pods{2, 2, 2, 1}), Waiting, "1 of 2 pods is Ready"},
		"down, untouched":     {d(pods{2, 2, 2, 0}), d(pods{2, 2, 2, 0}), Waiting, "0 of 2 pods are Ready; none was Ready before this run, which does not change its pods"},
		"found mid-rollout":   {d(pods{2, 2, 1, 1}), d(pods{2, 2, 1, 1}), Waiting, "1 of 2 pods is updated, and the rollout waits for 1 pod to become Ready"},
		"up from zero":        {d(pods{}), d(pods{2, 2, 2, 0}), Waiting, "0 of 2 pods are Ready"},
	})
}

func TestDaemonSet(t *testing.T) {
	const rolling = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}"
	d := func(spec string, p pods) object { return workload("DaemonSet", "b", spec, p, "") }
	old := workload("DaemonSet", "a", rolling, pods{3, 3, 3, 3}, "")
	checkAll(t, map[string]checkCase{
		"no status yet":        {nil, build("apps/v1", "DaemonSet", "", "desiredNumberScheduled: 0"), Waiting, "its controller has not seen the change yet"},
		"no node matches":      {nil, d(rolling, pods{}), Ready, ""},
		"one node, starting":   {nil, d(rolling, pods{1, 1, 1, 0}), Waiting, "0 of 1 pod is Ready"},
		"dead node, new":       {nil, d(rolling, pods{3, 3, 3, 2}), Usable, "2 of 3 pods are Ready"},
		"dead node, untouched": {d(rolling, pods{3, 3, 3, 2}), d(rolling, pods{3, 3, 3, 2}), Ready, "2 of 3 pods are Ready" + noWorseText},
		"dead node, rolled":    {old, d(rolling, pods{3, 3, 3, 2}), Usable, "2 of 3 pods are Ready"},
		"broken template":      {old, d(rolling, pods{3, 3, 1, 2}), Waiting, "1 of 3 pods is updated, and the rollout waits for 1 pod to become Ready"},
		"between two pods":     {old, d(rolling, pods{3, 2, 2, 2}), Waiting, "2 of 3 pods are Ready"},
		"OnDelete":             {old, d(onDeleteSpec, pods{3, 3, 0, 3}), Ready, "3 of 3 pods are of an older template, since its strategy is OnDelete"},
		"OnDelete, new":        {nil, d(onDeleteSpec, pods{3, 3, 3, 0}), Waiting, "0 of 3 pods are Ready"},
	})
}

func TestStatefulSet(t *testing.T) {
	const rolling, settled = "currentRevision: a, updateRevision: b", "currentRevision: b, updateRevision: b"
	from := func(n int) string { return fmt.Sprintf("updateStrategy: {rollingUpdate: {partition: %d}}", n) }
	s := func(spec string, p pods) object { return workload("StatefulSet", "b", spec, p, rolling) }
	old := func(p pods) object { return workload("StatefulSet", "a", "", p, "") }
	up, down := old(pods{3, 3, 3, 3}), old(pods{3, 1, 1, 0})
	stopping := workload("StatefulSet", "b", "", pods{3, 3, 2, 2}, settled)
	checkAll(t, map[string]checkCase{
		"rolled":               {up, s("", pods{3, 3, 3, 3}), Ready, ""},
		"rolling":              {up, s("", pods{3, 3, 2, 3}), Waiting, "2 of 3 pods are updated"},
		"last pod starting":    {up, s("", pods{3, 3, 3, 2}), Waiting, "2 of 3 pods are Ready"},
		"old broken pod":       {down, s("", pods{3, 1, 0, 0}), Waiting, "0 of 3 pods are updated, and the rollout waits for 1 pod to become Ready"},
		"scaling down":         {up, s("", pods{2, 3, 2, 2}), Usable, "1 pod must still stop"},
		"zero":                 {up, s("", pods{}), Ready, ""},
		"dead node, untouched": {stopping, stopping, Ready, "2 of 3 pods are Ready" + noWorseText},

		"partition reached":     {up, s(from(2), pods{3, 3, 1, 3}), Ready, "2 of 3 pods are of an older template, since its partition holds them back"},
		"partition not reached": {up, s(from(1), pods{3, 3, 1, 3}), Waiting, "1 of 3 pods is updated"},
		"broken canary":         {up, s(from(2), pods{3, 3, 1, 2}), Waiting, "2 of 3 pods are Ready"},
		"partition above all":   {old(pods{3, 3, 3, 2}), s(from(5), pods{3, 3, 0, 2}), Ready, "2 of 3 pods are Ready" + noWorseText},
		"partition, new":        {nil, s(from(5), pods{3, 1, 1, 0}), Waiting, "0 of 3 pods are Ready"},

		"OnDelete":           {up, s(onDeleteSpec, pods{3, 3, 0, 3}), Ready, "3 of 3 pods are of an older template, since its strategy is OnDelete"},
		"OnDelete, new":      {nil, s(onDeleteSpec, pods{3, 2, 2, 1}), Waiting, "1 of 3 pods is Ready"},
		"OnDelete, the cure": {down, s(onDeleteSpec, pods{3, 1, 0, 0}), Ready, "0 of 3 pods are Ready" + noWorseText},
		"OnDelete, grown":    {up, s(onDeleteSpec, pods{4, 4, 1, 3}), Usable, "3 of 4 pods are Ready"},
		"OnDelete, from 0":   {old(pods{}), s(onDeleteSpec, pods{1, 1, 1, 0}), Waiting, "0 of 1 pod is Ready"},
	})
}

func TestKindsThatDoNotRoll(t *testing.T) {
	for _, kind := range []string{"ReplicaSet", "ReplicationController"} {
		r := func(image string, p pods) object { return workload(kind, image, "", p, "") }
		checkAll(t, map[string]checkCase{
			kind + ", new":          {nil, r("a", pods{2, 2, 0, 1}), Waiting, "1 of 2 pods is Ready"},
			kind + ", no pods yet":  {nil, r("a", pods{2, 0, 0, 0}), Waiting, "0 of 2 pods are Ready"},
			kind + ", new template": {r("a", pods{2, 2, 0, 2}), r("b", pods{2, 2, 0, 2}), Ready, ""},
			kind + ", degraded":     {r("a", pods{2, 2, 0, 1}), r("b", pods{2, 2, 0, 1}), Ready, "1 of 2 pods is Ready" + noWorseText},
			kind + ", zero":         {nil, r("a", pods{}), Ready, ""},
		})
	}
}

func TestPod(t *testing.T) {
	p := func(status string) object { return build("v1", "Pod", "", status) }
	failed := p("phase: Failed, message: evicted")
	checkAll(t, map[string]checkCase{
		"fresh":         {nil, p(""), Waiting, "it is Pending, and not Ready"},
		"running":       {nil, p("phase: Running"), Waiting, "it is Running, and not Ready"},
		"Ready":         {nil, p("phase: Running, conditions: [{type: Ready, status: 'True'}]"), Ready, ""},
		"succeeded":     {nil, p("phase: Succeeded"), Ready, ""},
		"failed":        {nil, failed, Failed, "it failed: evicted"},
		"failed before": {failed, failed, Ready, "it had failed before this run"},
		"failed again":  {failed, successor(failed), Failed, "it failed: evicted"},
		"no room":       {nil, p("conditions: [{type: PodScheduled, status: 'False', message: no room}]"), Waiting, "it is not scheduled: no room"},
		"crash loop":    {nil, p("containerStatuses: [{name: main, state: {waiting: {reason: CrashLoopBackOff}}}]"), Waiting, "container main waits: CrashLoopBackOff"},
	})
}

func TestJob(t *testing.T) {
	j := func(spec, status string) object { return build("batch/v1", "Job", spec, status) }
	complete := j("", "failed: 1, conditions: [{type: Complete, status: 'True'}]")
	checkAll(t, map[string]checkCase{
		"running":         {nil, j("", "active: 1"), Waiting, "it has not finished"},
		"retrying":        {nil, j("", "failed: 2"), Waiting, "it has not finished, and 2 pods failed"},
		"suspended":       {nil, j("suspend: true", ""), Waiting, "it is suspended"},
		"complete":        {nil, complete, Ready, ""},
		"past its TTL":    {nil, deleted(complete), Ready, ""},
		"deleted":         {nil, deleted(j("", "")), Failed, "it was deleted before it finished"},
		"failed":          {nil, j("", "conditions: [{type: Failed, status: 'True', message: too often}]"), Failed, "it failed: too often"},
		"failing":         {nil, j("", "conditions: [{type: FailureTarget, status: 'True'}]"), Failed, "it failed"},
		"of another kind": {nil, build("example.com/v1", "Job", "", ""), Ready, ""},
	})
}
