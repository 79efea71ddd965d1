package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

const workersPerResource = 4

var nodeNames = []string{"node-1", "node-2"}

// standIn does the part of the scheduler, the kubelets and a volume provisioner.
type standIn struct {
	client  kubernetes.Interface
	running *sync.WaitGroup
	// slowSince maps a slow pod's UID to the time it started; its status has only whole seconds.
	slowSince sync.Map
	programs  programs
}

func (s *Sandbox) startStandIn(client kubernetes.Interface) error {
	// client-go logs through the context, and would otherwise write to stderr.
	ctx := klog.NewContext(s.life, textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(s.log))))
	in := &standIn{client: client, running: &s.running, programs: programs{sandbox: s, client: client}}
	if s.programs != "" {
		in.proxyServices(ctx)
	}

	// This is the one part of the kubelet's API that `kubectl logs` needs.
	kubelet := http.NewServeMux()
	kubelet.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", in.containerLogs)
	port, err := s.serveTLS(kubelet)
	if err != nil {
		return err
	}
	version, err := client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	for _, name := range nodeNames {
		if _, err := client.CoreV1().Nodes().Create(ctx, readyNode(name, version.GitVersion, port), metav1.CreateOptions{}); err != nil {
			return fmt.Errorf("node %s: %w", name, err)
		}
	}
	control(ctx, in, "pods", &corev1.Pod{}, in.syncPod)
	control(ctx, in, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, in.provision)
	control(ctx, in, "persistentvolumes", &corev1.PersistentVolume{}, in.reclaim)
	return nil
}

func readyNode(name, version string, kubeletPort int) *corev1.Node {
	now := metav1.Now()
	room := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("1000"),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: runtime.GOARCH,
		}},
		Status: corev1.NodeStatus{
			Capacity:    room,
			Allocatable: room,
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
				LastHeartbeatTime: now, LastTransitionTime: now,
			}},
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubeletPort)}},
			NodeInfo:        corev1.NodeSystemInfo{KubeletVersion: version, OperatingSystem: "linux", Architecture: runtime.GOARCH},
		},
	}
}

// inform keeps a copy of all the objects of a core resource until ctx ends. deleted may be nil.
func (in *standIn) inform(ctx context.Context, resource string, example kruntime.Object, changed, deleted func(any)) cache.Store {
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(in.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.Everything()),
		ObjectType:    example,
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: deleted},
	})
	in.running.Go(func() { informer.RunWithContext(ctx) })
	return store
}

// A syncFunc moves one object on, without changing the copy it is given. It is
// called again when the object changes, after an error, and after a positive delay.
type syncFunc[T any] func(context.Context, T) (again time.Duration, err error)

// control runs sync for every object of a core resource until ctx ends.
func control[T kruntime.Object](ctx context.Context, in *standIn, resource string, example T, sync syncFunc[T]) {
	queue := workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second))
	enqueue := func(object any) { queue.Add(cache.MetaObjectToName(object.(metav1.Object)).String()) }
	store := in.inform(ctx, resource, example, enqueue, nil)
	context.AfterFunc(ctx, queue.ShutDown)
	for range workersPerResource {
		in.running.Go(func() {
			for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
				syncKey(ctx, queue, store, key, sync)
			}
		})
	}
}

func syncKey[T any](ctx context.Context, queue workqueue.TypedRateLimitingInterface[string], store cache.Store, key string, sync syncFunc[T]) {
	defer queue.Done(key)
	object, exists, _ := store.GetByKey(key) // A store in memory cannot fail.
	if !exists {
		queue.Forget(key)
		return
	}
	again, err := sync(ctx, object.(T))
	if err != nil {
		// A stale copy is the usual cause of these two, and not worth a line.
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "The stand-in will try again", "object", key)
		}
		queue.AddRateLimited(key)
		return
	}
	queue.Forget(key)
	if again > 0 {
		queue.AddAfter(key, again)
	}
}
