package cluster

import (
	"net/http"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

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
