package main

import (
	"context"
	"os"
	"testing"

	"github.com/cert-manager/cert-manager/pkg/webhook/options"
	"github.com/cert-manager/cert-manager/pkg/webhook/server"
	webhooktest "github.com/cert-manager/cert-manager/test/webhook"
	"github.com/spf13/pflag"
)

func runWebhook(ctx context.Context, args []string) error {
	config, err := options.NewWebhookConfiguration()
	if err != nil {
		return err
	}
	flags := pflag.NewFlagSet(os.Args[0], pflag.ContinueOnError)
	options.AddConfigFlags(flags, config)
	if err := flags.Parse(args); err != nil {
		return err
	}
	secure, err := localPort(config.SecurePort)
	if err != nil {
		return err
	}
	health, err := localPort(config.HealthzPort)
	if err != nil {
		return err
	}

	// The module's one public way to start the webhook takes a *testing.T. Main exits when that test ends.
	serve := func(t *testing.T) {
		_, stop := webhooktest.StartWebhookServer(t, append(args, "--kubeconfig="+os.Getenv("KUBECONFIG")), func(s *server.Server) {
			s.ListenAddr = secure
			s.HealthzAddr = &health
		})
		<-ctx.Done()
		stop()
	}
	os.Args = []string{os.Args[0], "-test.v"}
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "webhook", F: serve}}, nil, nil)
	return nil
}
