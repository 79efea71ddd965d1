package ready

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Hopeless says why a pod can never start, or returns "". Only a fault in the
// pod's own spec counts: an image can still be pushed or loaded, a Secret
// created, a node added, and a crash loop can end. A hopeless pod dooms a wait
// only if it is [Current].
func Hopeless(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Name })
		if i < 0 || statuses[i].State.Waiting == nil {
			continue
		}
		// A bare Pod's image is changed in place, and its status follows later.
		stale := metav1.GetControllerOf(pod) == nil && cmp.Or(statuses[i].Image, c.Image) != c.Image
		switch reason := statuses[i].State.Waiting.Reason; {
		case reason == "InvalidImageName" && !stale:
			return fmt.Sprintf("container %s has the invalid image name %q (%s)", c.Name, c.Image, reason)
		case reason == "CreateContainerConfigError" && forbiddenRoot(pod, c):
			return fmt.Sprintf("container %s has both runAsNonRoot and runAsUser 0 (%s)", c.Name, reason)
		}
	}
	return ""
}

func forbiddenRoot(pod *corev1.Pod, c corev1.Container) bool {
	shared := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	own := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	return ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) && ptr.Equal(cmp.Or(own.RunAsUser, shared.RunAsUser), new(int64(0)))
}

// Current reports whether a pod is known to come from a workload's present
// template, or is that very Pod. Only a Deployment needs replicaSet, which is
// the pod's controller; with nil the answer is no.
func Current(workload *unstructured.Unstructured, pod *corev1.Pod, replicaSet *unstructured.Unstructured) bool {
	id := model.IDOf(workload)
	switch {
	case model.Is(id, model.Pod):
		return pod.UID == workload.GetUID()
	case model.Is(id, model.Deployment):
		// The revision annotation will not do: under Recreate it names the old ReplicaSet until that is empty.
		return replicaSet != nil && metav1.IsControlledBy(pod, replicaSet) && metav1.IsControlledBy(replicaSet, workload) &&
			reflect.DeepEqual(unhashed(replicaSet), unhashed(workload))
	case !metav1.IsControlledBy(pod, workload):
		return false
	case model.Is(id, model.Job):
		return true
	case model.Is(id, model.StatefulSet):
		return observed(workload) && pod.Labels[appsv1.StatefulSetRevisionLabel] == model.Text(workload.Object, "status", "updateRevision")
	case model.Is(id, model.DaemonSet):
		// A successor counts its generations anew, so an adopted pod's may match by chance.
		generation := workload.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		return generation != "" && pod.Labels["pod-template-generation"] == generation && sameImages(workload, pod)
	}
	return sameImages(workload, pod) // nothing else tells a ReplicaSet's pods apart
}

func unhashed(w *unstructured.Unstructured) map[string]any {
	t := template(w)
	unstructured.RemoveNestedField(t, "metadata", "labels", appsv1.DefaultDeploymentUniqueLabelKey)
	return t
}

// sameImages passes over containers that admission has added.
func sameImages(workload *unstructured.Unstructured, pod *corev1.Pod) bool {
	spec := template(workload)
	actual := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, want := range slices.Concat(model.Maps(spec, "spec", "initContainers"), model.Maps(spec, "spec", "containers")) {
		if !slices.ContainsFunc(actual, func(c corev1.Container) bool { return c.Name == want["name"] && c.Image == want["image"] }) {
			return false
		}
	}
	return true
}

// Stuck reports whether a pod holds up a StatefulSet's rollout until somebody
// deletes it: it is due to be replaced, and the controller waits for it to be
// Ready first. Under OnDelete, and below the partition, none is due.
func Stuck(set *unstructured.Unstructured, pod *corev1.Pod) bool {
	if !model.Is(model.IDOf(set), model.StatefulSet) || !observed(set) || onDelete(set) ||
		!metav1.IsControlledBy(pod, set) || pod.DeletionTimestamp != nil || Current(set, pod, nil) {
		return false
	}
	ordinal, err := strconv.ParseInt(strings.TrimPrefix(pod.Name, set.GetName()+"-"), 10, 64)
	return err == nil && ordinal >= model.Int(set.Object, "spec", "ordinals", "start")+partition(set) && !PodReady(pod)
}

// PodReady reports whether a pod takes traffic.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Owns reports whether a pod is a workload's, or is that very Pod. A Deployment's
// ReplicaSets go by how it names them, since their pods may outlast them.
func Owns(workload *unstructured.Unstructured, pod *corev1.Pod) bool {
	if controller := metav1.GetControllerOf(pod); controller != nil && model.Is(model.IDOf(workload), model.Deployment) {
		return controller.Kind == model.ReplicaSet.Kind && controller.Name == workload.GetName()+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}
	return pod.UID == workload.GetUID() || metav1.IsControlledBy(pod, workload)
}

// Trouble says what keeps a pod from starting, or returns "" if it is only slow. It
// names no pod, so that the pods and workloads with one trouble read the same.
func Trouble(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return because("no node takes the pod", c.Message)
		}
	}
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == s.Name })
		if s.State.Waiting == nil || i < 0 {
			continue
		}
		switch reason := s.State.Waiting.Reason; reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull": // the first two take turns
			return "image " + containers[i].Image + " cannot be pulled"
		case "CrashLoopBackOff":
			return "container " + s.Name + " keeps crashing"
		case "CreateContainerConfigError": // its message names the Secret or ConfigMap that is missing
			return because("container "+s.Name+" cannot start", s.State.Waiting.Message)
		default:
			return fmt.Sprintf("container %s cannot start: %s", s.Name, reason)
		}
	}
	return ""
}
