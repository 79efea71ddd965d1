package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	delay = 100 * time.Millisecond
	// distant is the flag with which refit, Helm and kubectl go through the proxy.
	distant = " --kubeconfig distant"
)

// proxy holds up each request to the API server, as a real network does.
type proxy struct {
	*httptest.Server
	mu sync.Mutex
	// trips is the longest chain of requests of which each began after the one before had ended.
	trips int64
}

func (b *bench) startProxy() (*proxy, error) {
	target, err := url.Parse(b.cluster.Config.Host)
	if err != nil {
		return nil, err
	}
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.ErrorLog = log.New(io.Discard, "", 0)
	upstream.FlushInterval = -1
	upstream.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(b.cluster.Config))
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.LoadFromFile(b.cluster.Kubeconfig)
	if err != nil {
		return nil, err
	}
	p := &proxy{}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before := p.reach(0)
		time.Sleep(delay)
		upstream.ServeHTTP(w, r)
		p.reach(before + 1)
	}))
	p.EnableHTTP2 = true
	p.Config.ErrorLog = upstream.ErrorLog
	p.StartTLS()
	for _, cluster := range config.Clusters {
		cluster.Server = p.URL
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw})
	}
	return p, clientcmd.WriteToFile(*config, filepath.Join(b.dir, "distant"))
}

// reach notes a chain of so many requests, and returns the longest.
func (p *proxy) reach(trips int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trips = max(p.trips, trips)
	return p.trips
}
