package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"helm.sh/helm/v4/pkg/cli"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"
)

// Config finds the cluster as Helm does.
func Config(settings *cli.EnvSettings) (*rest.Config, error) {
	config, err := settings.RESTClientGetter().ToRawKubeConfigLoader().ClientConfig()
	// With no kubeconfig at all, client-go offers an address that nobody means.
	if clientcmd.IsEmptyConfig(err) || err == nil && settings.KubeAPIServer == "" && config.Host == clientcmd.ClusterDefaults.Server && noContext(settings) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig and --kube-context")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	limitRate(config, settings.QPS, settings.BurstLimit)
	return config, nil
}

func noContext(settings *cli.EnvSettings) bool {
	raw, err := settings.RESTClientGetter().ToRawKubeConfigLoader().RawConfig()
	return err == nil && raw.CurrentContext == "" && settings.KubeContext == ""
}

// limitRate applies Helm's --qps and --burst-limit. Without a rate there is no limit.
func limitRate(config *rest.Config, qps float32, burst int) {
	if qps <= 0 || burst < 0 {
		return
	}
	limiter := flowcontrol.NewTokenBucketRateLimiter(qps, max(burst, 1))
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(req *http.Request) (*http.Response, error) {
			// A renewal that stood in line would lose the release's Lease.
			if !strings.Contains(req.URL.Path, "/apis/coordination.k8s.io/v1/namespaces/") {
				if err := limiter.Wait(req.Context()); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(req)
		})
	})
}
