package sandbox

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// serviceProxy leads from each Service's cluster IP to the programs of its Ready
// pods. As with kube-proxy, a Service without any refuses connections, and a
// connection that is open stays with its pod.
type serviceProxy struct {
	in             *standIn
	pods, services cache.Store

	mu        sync.Mutex
	backends  map[string][]string // by a Service's address and port
	listeners map[string]net.Listener
}

func (in *standIn) proxyServices(ctx context.Context) {
	p := &serviceProxy{in: in, listeners: map[string]net.Listener{}}
	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	p.services = in.inform(ctx, "services", &corev1.Service{}, notify, notify)
	p.pods = in.inform(ctx, "pods", &corev1.Pod{}, notify, func(object any) {
		if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if pod, ok := object.(*corev1.Pod); ok {
			in.programs.forget(pod.UID)
		}
		notify(object)
	})
	in.running.Go(func() {
		defer p.route(ctx, nil)
		for {
			select {
			case <-changed:
				p.route(ctx, p.routes())
			case <-ctx.Done():
				return
			}
		}
	})
}

// routes returns the backends of each address that has any.
func (p *serviceProxy) routes() map[string][]string {
	routes := map[string][]string{}
	for _, s := range p.services.List() {
		service := s.(*corev1.Service)
		if len(service.Spec.Selector) == 0 || !net.ParseIP(service.Spec.ClusterIP).IsLoopback() {
			continue
		}
		for _, item := range p.pods.List() {
			pod := item.(*corev1.Pod)
			i := p.in.programs.of(pod.UID)
			if i == nil || !serves(pod, service) {
				continue
			}
			for _, port := range service.Spec.Ports {
				if backend, declared := i.address(pod.Spec.Containers[0], port.TargetPort); declared {
					address := net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(port.Port)))
					routes[address] = append(routes[address], backend)
				}
			}
		}
	}
	return routes
}

func serves(pod *corev1.Pod, service *corev1.Service) bool {
	return pod.Namespace == service.Namespace && pod.DeletionTimestamp == nil && ready.PodReady(pod) &&
		labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
}

// route listens on the addresses that have backends, and on no others.
func (p *serviceProxy) route(ctx context.Context, backends map[string][]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.backends = backends
	for address, listener := range p.listeners {
		if backends[address] == nil {
			_ = listener.Close() // It was open.
			delete(p.listeners, address)
		}
	}
	for address := range backends {
		if p.listeners[address] != nil {
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			klog.FromContext(ctx).Error(err, "A Service cannot be served", "address", address)
			continue
		}
		p.listeners[address] = listener
		p.in.running.Go(func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				p.in.running.Go(func() { p.forward(client, address) })
			}
		})
	}
}

// forward ends when either side does, which the sandbox's end sees to.
func (p *serviceProxy) forward(client net.Conn, address string) {
	defer client.Close()
	p.mu.Lock()
	backends := p.backends[address]
	p.mu.Unlock()
	if len(backends) == 0 {
		return
	}
	server, err := net.Dial("tcp", backends[rand.IntN(len(backends))])
	if err != nil {
		return
	}
	defer server.Close()
	p.in.running.Go(func() {
		_, _ = io.Copy(server, client)
		_ = server.(*net.TCPConn).CloseWrite()
	})
	_, _ = io.Copy(client, server)
}
