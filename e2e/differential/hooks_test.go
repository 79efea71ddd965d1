package differential_test

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kfields "k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

const (
	// hookImage runs in the sandbox until the test ends it.
	hookImage = "never-ends"
	// journal is a ConfigMap in which each hook's program notes its turn, and what it found.
	journal = "journal"
)

// patience outlasts a controller that writes the same object.
var patience = wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}

// playHooks plays the program of each hook's pod, since the sandbox runs none.
func (l *lab) playHooks(t *testing.T) {
	ctx := t.Context()
	var group sync.WaitGroup
	played := map[types.UID]bool{}
	play := func(obj any) {
		pod := obj.(*corev1.Pod)
		if pod.Spec.Containers[0].Image != hookImage || played[pod.UID] {
			return
		}
		played[pod.UID] = true
		group.Go(func() {
			if err := l.playHook(ctx, pod); err != nil && ctx.Err() == nil {
				t.Errorf("hook %s/%s: %v", pod.Namespace, pod.Name, err)
			}
		})
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(l.typed.CoreV1().RESTClient(), "pods", metav1.NamespaceAll, kfields.OneTermEqualSelector("status.phase", "Running")),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: play},
	})
	group.Go(func() { informer.RunWithContext(ctx) })
	t.Cleanup(group.Wait)
}

func (l *lab) playHook(ctx context.Context, pod *corev1.Pod) error {
	program, configs := pod.Spec.Containers[0], l.typed.CoreV1().ConfigMaps(pod.Namespace)
	found, err := configs.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// Other hooks' objects show the order of hooks, and when delete policies act.
	entry := program.Command[0] + "("
	for _, c := range found.Items {
		if c.Data["from"] != "" {
			entry += " " + c.Name + "@" + c.Data["from"]
		}
	}
	err = update(ctx, configs, journal, func(c *corev1.ConfigMap) { c.Data["turns"] += entry + " ) " })
	if err != nil {
		return err
	}
	for _, arg := range program.Args {
		if err := l.edit(ctx, pod.Namespace, edit(arg)); err != nil {
			return err
		}
	}
	const ended = `{"status": {"phase": "Succeeded", "conditions": null, "containerStatuses": [
		{"name": "main", "image": "` + hookImage + `", "state": {"terminated": {"exitCode": 0}}}]}}`
	_, err = l.typed.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, []byte(ended), metav1.PatchOptions{}, "status")
	return err
}
