package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const loopback = "127.0.0.1"

// controllers go by their short names, the only ones that servers before 1.28 know.
// Node lifecycle is left out because the stand-in nodes send no heartbeats.
var controllers = []string{
	"deployment", "replicaset", "replicationcontroller", "daemonset", "statefulset", "job", "cronjob",
	"garbagecollector", "namespace", "serviceaccount", "serviceaccount-token", "clusterrole-aggregation",
	"pvc-protection", "pv-protection", "persistentvolume-binder", "ephemeral-volume",
	"ttl-after-finished", "root-ca-cert-publisher", "disruption", "resourcequota", "endpoint",
}

func (s *Sandbox) startEtcd(clientPort, peerPort int) error {
	s.EtcdURL = loopbackURL("http", clientPort)
	peerURL := loopbackURL("http", peerPort)
	err := s.spawn(etcd,
		"--data-dir="+s.path("etcd"),
		"--listen-client-urls="+s.EtcdURL,
		"--advertise-client-urls="+s.EtcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
		"--quota-backend-bytes=8000000000", // the benchmark outgrows the default
		// A lone member still waits out part of an election before it leads.
		"--heartbeat-interval=20",
		"--election-timeout=100",
	)
	if err != nil {
		return err
	}
	return s.await(etcd, func(ctx context.Context) error { return get(ctx, s.EtcdURL+"/health") })
}

func (s *Sandbox) startAPIServer(client kubernetes.Interface, etcdURL string, port int) error {
	// Each server announces itself by a Lease, as all do from Kubernetes 1.26.
	gates := "APIServerIdentity=true"
	versionFlag := "--enable-priority-and-fairness=false"
	probe := "/readyz"
	if s.legacy {
		// Old servers also listen without TLS unless told not to.
		versionFlag = "--insecure-port=0"
		probe = "/healthz"
		gates = ""
	}
	err := s.spawn(apiServer,
		"--etcd-servers="+etcdURL,
		"--feature-gates="+gates,
		"--secure-port="+strconv.Itoa(port),
		"--tls-cert-file="+s.path(certFile),
		"--tls-private-key-file="+s.path(keyFile),
		"--token-auth-file="+s.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+s.path(signingKeyFile),
		"--service-account-signing-key-file="+s.path(signingKeyFile),
		"--kubelet-certificate-authority="+s.path(certFile),
		"--kubelet-preferred-address-types=InternalIP",
		"--allow-privileged",
		versionFlag,
		// Only the node lifecycle controller would lift this plugin's taint.
		"--disable-admission-plugins=TaintNodesByCondition",

		// Nothing leaves loopback: a Service resolves to its pods, which have
		// no address, and cluster IPs are loopback addresses besides. Only
		// programs are reached, by those.
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=127.77.0.0/16",
		"--enable-aggregator-routing="+strconv.FormatBool(s.programs == ""),
	)
	if err != nil {
		return err
	}
	return s.await(apiServer, func(ctx context.Context) error {
		return client.Discovery().RESTClient().Get().AbsPath(probe).MaxRetries(0).Do(ctx).Error()
	})
}

func (s *Sandbox) startControllerManager() error {
	return s.spawn(controllerManager,
		"--kubeconfig="+s.path(controllersKubeconfig),
		"--controllers="+strings.Join(controllers, ","),
		"--service-account-private-key-file="+s.path(signingKeyFile),
		"--root-ca-file="+s.path(certFile),
		"--flex-volume-plugin-dir="+s.path("flex-volumes"),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		// The binder retries a lost race only at its next full pass.
		"--pvclaimbinder-sync-period=1s",
	)
}

// checkControllers wants the default ServiceAccount, and the aggregated roles. Of those
// it looks at admin alone, because rules flow from view through edit into it.
func checkControllers(ctx context.Context, client kubernetes.Interface) error {
	if _, err := client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
		return err
	}
	roles := client.RbacV1().ClusterRoles()
	admin, err := roles.Get(ctx, "admin", metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, name := range []string{"system:aggregate-to-view", "system:aggregate-to-edit", "system:aggregate-to-admin"} {
		part, err := roles.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, rule := range part.Rules {
			if !slices.ContainsFunc(admin.Rules, func(has rbacv1.PolicyRule) bool { return has.String() == rule.String() }) {
				return fmt.Errorf("the admin role lacks the rules of %s", name)
			}
		}
	}
	return nil
}

// await polls ready until it succeeds or the sandbox ends.
func (s *Sandbox) await(what string, ready func(context.Context) error) error {
	for {
		ctx, cancel := context.WithTimeout(s.life, 5*time.Second)
		err := ready(ctx)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-s.Done():
			return fmt.Errorf("waiting for %s (%w): %w", what, err, s.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func get(ctx context.Context, url string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, resp.Status)
	}
	return nil
}

// freePorts returns distinct ports that were free a moment ago; Start tries again if one is lost.
func freePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, port, err := listen()
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports[i] = port
	}
	return ports, nil
}

func listen() (net.Listener, int, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return nil, 0, err
	}
	return listener, listener.Addr().(*net.TCPAddr).Port, nil
}

func loopbackURL(scheme string, port int) string {
	return fmt.Sprintf("%s://%s:%d", scheme, loopback, port)
}
