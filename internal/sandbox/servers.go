package sandbox

import (
	"context"
	"crypto/tls"
	"log"
	"math/rand/v2"
	"net/http"
	"net/url"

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
