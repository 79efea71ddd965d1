package sandbox

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const slowStart = 3 * time.Second

func (in *standIn) syncPod(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	switch {
	case pod.DeletionTimestamp != nil:
		if grace := time.Until(pod.DeletionTimestamp.Time); grace > 0 && slices.ContainsFunc(allContainers(pod), lingers.in) {
			return grace, nil
		}
		if !in.programs.stop(pod) {
			return probePeriod, nil
		}
		return 0, in.finishDeletion(ctx, pod)
	case ended(pod), len(pod.Spec.SchedulingGates) > 0:
		return 0, nil
	case pod.Spec.NodeName == "":
		return 0, in.bind(ctx, pod)
	case in.programs.pathFor(pod) != "":
		return in.syncProgram(ctx, pod)
	}
	wait := in.startingFor(pod)
	return wait, in.report(ctx, pod, statusOf(pod, wait > 0, metav1.Now()))
}

// report gives a pod a status that it does not have yet.
func (in *standIn) report(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	// The warning goes first, so that whoever sees the status finds its event.
	in.warn(ctx, pod, status)
	return in.setStatus(ctx, pod, status)
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (in *standIn) bind(ctx context.Context, pod *corev1.Pod) error {
	return in.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: nodeFor(pod)},
	}, metav1.CreateOptions{})
}

// nodeFor honours only the affinity to one named node that DaemonSets set.
// Other pods get a node whatever they ask for, so that any chart's pods start.
func nodeFor(pod *corev1.Pod) string {
	for _, term := range requiredNodeTerms(pod.Spec.Affinity) {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) > 0 {
				return field.Values[0]
			}
		}
	}
	return nodeNames[crc32.ChecksumIEEE([]byte(pod.Name))%uint32(len(nodeNames))]
}

func requiredNodeTerms(a *corev1.Affinity) []corev1.NodeSelectorTerm {
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// startingFor returns how much longer a slow pod takes to start.
func (in *standIn) startingFor(pod *corev1.Pod) time.Duration {
	if !slices.ContainsFunc(allContainers(pod), slow.in) {
		return 0
	}
	since, _ := in.slowSince.LoadOrStore(pod.UID, time.Now())
	return slowStart - time.Since(since.(time.Time))
}

func (in *standIn) setStatus(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) error {
	updated := *pod
	updated.Status = status
	_, err := in.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{})
	return err
}

func (in *standIn) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	in.slowSince.Delete(pod.UID)
	// A Job may hold its finalizer until the pod has ended.
	if len(pod.Finalizers) > 0 && !ended(pod) {
		return in.setStatus(ctx, pod, killedStatus(pod, metav1.Now()))
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	return in.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
}

// warn records an event for each container that is backing off.
func (in *standIn) warn(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) {
	now := metav1.Now()
	for i, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting == nil || waiting.Reason == podInitializing {
			continue
		}
		// As with a kubelet, a refused event does not hold the pod up. Here it
		// is a repeat, or its namespace is being deleted.
		_, _ = in.client.CoreV1().Events(pod.Namespace).Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%d.%d", pod.UID, pod.Generation, i)},
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
			Type:           corev1.EventTypeWarning,
			Reason:         "BackOff",
			Message:        waiting.Message,
			Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
			FirstTimestamp: now,
			LastTimestamp:  now,
			Count:          1,
		}, metav1.CreateOptions{})
	}
}

func allContainers(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

func (in *standIn) containerLogs(w http.ResponseWriter, r *http.Request) {
	pod, err := in.client.CoreV1().Pods(r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	name := r.PathValue("container")
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name })
	if i < 0 || neverRan(statuses[i]) {
		http.Error(w, fmt.Sprintf("container %q in pod %q is waiting to start", name, pod.Name), http.StatusBadRequest)
		return
	}
	lines := []string{
		fmt.Sprintf("sandbox: pod %s/%s\n", pod.Namespace, pod.Name),
		fmt.Sprintf("sandbox: container %s\n", name),
		fmt.Sprintf("sandbox: no container runs; image %s\n", statuses[i].Image),
	}
	if in.programs.of(pod.UID) != nil {
		text, err := os.ReadFile(in.programs.logOf(pod))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		lines = slices.Collect(strings.Lines(string(text)))
	}
	if tail, err := strconv.Atoi(r.FormValue("tailLines")); err == nil && tail >= 0 && tail < len(lines) {
		lines = lines[len(lines)-tail:]
	}
	fmt.Fprint(w, strings.Join(lines, ""))
}
