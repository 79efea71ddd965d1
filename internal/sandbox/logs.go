package sandbox

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// serveLogs serves the one part of the kubelet's API that `kubectl logs` needs, and returns its port.
func (in *standIn) serveLogs(ctx context.Context, creds credentials) (int, error) {
	pair, err := tls.X509KeyPair(creds.cert, creds.key)
	if err != nil {
		return 0, err
	}
	listener, port, err := listen()
	if err != nil {
		return 0, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", in.containerLogs)
	server := &http.Server{
		Handler:           mux,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{pair}},
		ReadHeaderTimeout: time.Minute,
		// Killing the API server cuts handshakes short, which is no news for stderr.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	// Serving ends only through Close, and neither error matters by then.
	in.running.Go(func() { _ = server.ServeTLS(listener, "", "") })
	in.running.Go(func() {
		<-ctx.Done()
		_ = server.Close()
	})
	return port, nil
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
