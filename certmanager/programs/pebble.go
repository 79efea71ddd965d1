package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http/httptest"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/wfe"
)

const pebblePort = 14000

// runPebble serves ACME accounts, under a certificate that nobody trusts. It has
// no validation authority, so no challenge can make it dial out.
func runPebble(ctx context.Context, _ []string) error {
	port, err := localPort(pebblePort)
	if err != nil {
		return err
	}
	store := db.NewMemoryStore()
	authority := ca.New(log.Default(), store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {}})
	frontEnd := wfe.New(log.Default(), store, nil, authority, nil, false, false, 0, 0)

	server := httptest.NewUnstartedServer(frontEnd.Handler())
	_ = server.Listener.Close() // It was open.
	server.Listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	server.StartTLS()
	defer server.Close()
	<-ctx.Done()
	return nil
}
