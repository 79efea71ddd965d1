package sandbox

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
