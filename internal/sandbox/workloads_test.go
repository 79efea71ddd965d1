package sandbox_test

import (
	"strings"
	"testing"
)

func TestDeploymentRollsOutAndIsCollected(t *testing.T) {
	s := newSpace(t)
	s.kubectl("create", "deployment", "web", "--image=web:1", "--replicas=2")
	s.kubectl("rollout", "status", "deployment/web")

	s.kubectl("set", "image", "deployment/web", "web=slow:2")
	s.kubectl("rollout", "status", "deployment/web")
	s.await("pods", "{range .items[*]}{.spec.containers[0].image} {.status.phase} ip={.status.podIP};{end}",
		"slow:2 Running ip=;slow:2 Running ip=;")

	s.kubectl("delete", "deployment/web")
	s.awaitGone("pods")
}

func TestDaemonSetRunsOnEachNode(t *testing.T) {
	s := newSpace(t)
	s.create(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: main, image: agent}]`)
	s.await("daemonset/agent", "{.status.numberReady}", "2")
	if got := s.kubectl("get", "pods", "--sort-by=.spec.nodeName", "-o", "jsonpath={..nodeName}"); got != "node-1 node-2" {
		t.Errorf("the pods are on %q, want one on each node", got)
	}
}

func TestJobsEndAsTheirImagesSay(t *testing.T) {
	s := newSpace(t)
	for _, image := range []string{"fine", "crashes", "never-ends"} {
		s.create(`
apiVersion: batch/v1
kind: Job
metadata: {name: ` + image + `}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: ` + image + `}]`)
	}
	s.await("job/fine", `{.status.conditions[?(@.type=="Complete")].status}`, "True")
	s.await("job/crashes", `{.status.conditions[?(@.type=="Failed")].status}`, "True")
	s.await("pods", "{.items[*].status.phase}", "Failed Succeeded Running")

	// A Job's pods carry a finalizer, which must not hold up their deletion.
	s.kubectl("delete", "jobs", "--all")
	s.awaitGone("pods")
}

func TestBrokenPodsSayWhy(t *testing.T) {
	s := newSpace(t)
	s.kubectl("run", "a", "--image=example/never-starts:1")
	s.kubectl("run", "b", "--image=example/crashes:1")
	const state = `{.status.phase} {.status.conditions[?(@.type=="Ready")].status} {..state.waiting.reason}`
	s.await("pod/a", state, "Pending False ImagePullBackOff")
	s.await("pod/b", state, "Running False CrashLoopBackOff")

	warning := s.kubectl("get", "events", "--field-selector=type=Warning,involvedObject.name=a", "-o", "jsonpath={..message}")
	if want := `Back-off pulling image "example/never-starts:1"`; warning != want {
		t.Errorf("the warning is %q, want %q", warning, want)
	}
	if _, err := s.try("", "logs", "a"); err == nil || !strings.Contains(err.Error(), "waiting to start") {
		t.Errorf("logs of a pod that never started: %v", err)
	}

	s.kubectl("set", "image", "pod/a", "a=example/mended:2")
	s.await("pod/a", state, "Running True")
}

func TestLogsComeThroughTheAPIServer(t *testing.T) {
	s := newSpace(t)
	s.kubectl("run", "hook", "--image=example/crashes:1", "--restart=Never")
	s.await("pod/hook", "{.status.phase} {..terminated.exitCode}", "Failed 1")

	const last = "sandbox: no container runs; image example/crashes:1"
	if got := s.kubectl("logs", "hook"); !strings.HasSuffix(got, "\n"+last) {
		t.Errorf("the log is %q, want a few lines that end in %q", got, last)
	}
	if got := s.kubectl("logs", "hook", "--tail=1"); got != last {
		t.Errorf("the log's tail is %q, want %q", got, last)
	}
}

func TestStatefulSetPVCIsBoundAndReclaimed(t *testing.T) {
	s := newSpace(t)
	s.create(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: db}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {storageClassName: unheard-of, accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}`)
	s.await("statefulset/db", "{.status.readyReplicas}", "1")
	s.await("pvc/data-db-0", "{.status.phase} {.status.capacity.storage}", "Bound 3Gi")
	volume := "pv/" + s.kubectl("get", "pvc/data-db-0", "-o", "jsonpath={.spec.volumeName}")

	s.kubectl("delete", "statefulset/db", "pvc/data-db-0")
	s.awaitGone(volume)
}

func TestRetainedVolumeOutlivesItsPVC(t *testing.T) {
	s := newSpace(t)
	s.create(`
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: kept}
provisioner: example.com/disks
reclaimPolicy: Retain
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: kept, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`)
	s.await("pvc/data", "{.status.phase}", "Bound")
	volume := "pv/" + s.kubectl("get", "pvc/data", "-o", "jsonpath={.spec.volumeName}")

	s.kubectl("delete", "pvc/data")
	s.await(volume, "{.status.phase} {.spec.persistentVolumeReclaimPolicy}", "Released Retain")
}

func TestRBACIsEnforced(t *testing.T) {
	s := newSpace(t)
	s.kubectl("create", "rolebinding", "editor", "--clusterrole=edit", "--user=editor")
	if _, err := s.try("", "get", "pods", "--as=stranger"); err == nil || !strings.Contains(err.Error(), "Forbidden") {
		t.Errorf("a user without a role: %v, want Forbidden", err)
	}
	s.kubectl("get", "pods", "--as=editor")
}
