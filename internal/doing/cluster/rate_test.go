package cluster

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"k8s.io/client-go/rest"
)

// At this rate no token comes before the deadline, so only the burst gets through.
func TestHelmsRateLimit(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("HELM_KUBEAPISERVER", server.URL)
	for _, c := range []struct {
		qps, burst, path string
		want             int
	}{
		{"0.0001", "3", "/api", 3},
		{"0.0001", "3", "/apis/coordination.k8s.io/v1/namespaces/a/leases/b", 10},
		{"0.0001", "-1", "/api", 10},
		{"0", "3", "/api", 10},
	} {
		t.Setenv("HELM_QPS", c.qps)
		t.Setenv("HELM_BURST_LIMIT", c.burst)
		config, err := Config(cli.New())
		if err != nil {
			t.Fatal(err)
		}
		client, err := rest.HTTPClientFor(config)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		answered := 0
		for range 10 {
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+c.path, nil)
			if resp, err := client.Do(req); err == nil && resp.Body.Close() == nil {
				answered++
			}
		}
		if cancel(); answered != c.want {
			t.Errorf("%+v: %d were answered", c, answered)
		}
	}
}
