package sandbox

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

// startSecondServer adds an API server on the same etcd, and points Config and
// Kubeconfig at a balancer that gives each request to either server.
func (s *Sandbox) startSecondServer(port int) error {
	relay, err := s.startRelay()
	if err != nil {
		return err
	}
	second := rest.CopyConfig(s.Config)
	second.Host = loopbackURL("https", port)
	s.Servers = append(s.Servers, second)
	client, err := newClient(second)
	if err != nil {
		return err
	}
	if err := s.startAPIServer(client, relay, port); err != nil {
		return err
	}
	balancer, err := s.startBalancer()
	if err != nil {
		return err
	}
	s.Config = rest.CopyConfig(s.Config)
	s.Config.Host = balancer
	return s.writeKubeconfig(adminKubeconfig, s.Config.BearerToken)
}

func (s *Sandbox) startBalancer() (string, error) {
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	if err != nil {
		return "", err
	}
	var servers []http.Handler
	for _, server := range s.Servers {
		target, err := url.Parse(server.Host)
		if err != nil {
			return "", err
		}
		servers = append(servers, s.newProxy(target, transport))
	}
	port, err := s.serveTLS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		servers[rand.IntN(len(servers))].ServeHTTP(w, r)
	}))
	return loopbackURL("https", port), err
}

// serveTLS is serveLoopback with the API server's certificate.
func (s *Sandbox) serveTLS(handler http.Handler) (int, error) {
	return s.serveLoopback(&http.Server{Handler: handler, TLSConfig: &tls.Config{}})
}

// serveLoopback runs a server until the sandbox ends, and returns its port.
func (s *Sandbox) serveLoopback(server *http.Server) (int, error) {
	listener, port, err := listen()
	if err != nil {
		return 0, err
	}
	server.ErrorLog = log.New(s.log, "proxy: ", 0)
	context.AfterFunc(s.life, func() { _ = server.Close() })
	s.running.Go(func() {
		if server.TLSConfig == nil {
			s.end(server.Serve(listener))
		} else {
			s.end(server.ServeTLS(listener, s.path(certFile), s.path(keyFile)))
		}
	})
	return port, nil
}

// SetLag changes how late the second API server learns of changes to CRDs. It
// also applies to the changes that are being held back.
func (s *Sandbox) SetLag(lag time.Duration) { s.lag.Store(int64(lag)) }

// startRelay returns an address for etcd at which the answers to a watch of CRDs come late.
func (s *Sandbox) startRelay() (string, error) {
	target, err := url.Parse(s.EtcdURL)
	if err != nil {
		return "", err
	}
	var grpc http.Protocols
	grpc.SetUnencryptedHTTP2(true)
	transport := &http.Transport{Protocols: &grpc}
	relay := func(w http.ResponseWriter, r *http.Request) {
		r.Host = target.Host // older clients send a whole URL
		proxy := s.newProxy(target, transport)
		if strings.HasSuffix(r.URL.Path, "/Watch") {
			watch := &watchRequest{ReadCloser: r.Body}
			r.Body = watch
			proxy.ModifyResponse = func(resp *http.Response) error {
				if watch.ofCRDs.Load() {
					resp.Body = s.delay(resp.Body)
				}
				return nil
			}
		}
		proxy.ServeHTTP(w, r)
	}
	port, err := s.serveLoopback(&http.Server{Handler: http.HandlerFunc(relay), Protocols: &grpc})
	return loopbackURL("http", port), err
}

func (s *Sandbox) newProxy(target *url.URL, transport http.RoundTripper) *httputil.ReverseProxy {
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = transport
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(s.log, "proxy: ", 0)
	return proxy
}

// watchRequest is a stream to etcd's Watch, which names the keys before etcd answers.
type watchRequest struct {
	io.ReadCloser
	ofCRDs atomic.Bool
}

func (w *watchRequest) Read(data []byte) (int, error) {
	n, err := w.ReadCloser.Read(data)
	if bytes.Contains(data[:n], []byte("/customresourcedefinitions/")) {
		w.ofCRDs.Store(true)
	}
	return n, err
}

// delay passes each part of a stream on once it is as old as the lag.
func (s *Sandbox) delay(stream io.ReadCloser) io.ReadCloser {
	type part struct {
		data []byte
		came time.Time
	}
	parts := make(chan part, 1<<16)
	go func() {
		defer close(parts)
		buffer := make([]byte, 32<<10)
		for {
			n, err := stream.Read(buffer)
			parts <- part{bytes.Clone(buffer[:n]), time.Now()}
			if err != nil {
				return
			}
		}
	}()
	late, to := io.Pipe()
	go func() {
		defer to.Close()
		for p := range parts {
			for time.Since(p.came) < time.Duration(s.lag.Load()) && s.Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			_, _ = to.Write(p.data) // if the reader has gone, the stream ends with its request
		}
	}()
	return late
}
