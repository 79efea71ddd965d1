// Command programs is cert-manager's programs and Pebble, for the sandbox to run in
// place of their containers. The name under which it is started says which.
//
// cert-manager's module has the webhook, the injector and the controllers, but
// not their main packages. The files here read the flags that the chart
// passes, refuse any other, and start those parts.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

var programs = map[string]func(ctx context.Context, args []string) error{
	"cert-manager-cainjector":      runInjector,
	"cert-manager-controller":      runController,
	"cert-manager-startupapicheck": runAPICheck,
	"cert-manager-webhook":         runWebhook,
	"pebble":                       runPebble,
}

func main() {
	if err := run(filepath.Base(os.Args[0]), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(name string, args []string) error {
	program := programs[name]
	if program == nil || os.Getenv("KUBECONFIG") == "" {
		return fmt.Errorf("%s is for `refit-sandbox run --programs` to start, under the name of an image", name)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	ctrl.SetLogger(klog.Background())
	return program(ctx, args)
}

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet(os.Args[0], pflag.ContinueOnError)
	flags.IntP("v", "v", 0, "ignored")
	return flags
}

// podConfig has the token of the pod's ServiceAccount.
func podConfig() (*rest.Config, error) {
	return clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
}

// localPort returns the port that the sandbox has chosen for a container port.
func localPort(containerPort int32) (int, error) {
	port, err := strconv.Atoi(os.Getenv(fmt.Sprint("SANDBOX_PORT_", containerPort)))
	if err != nil {
		return 0, fmt.Errorf("the container does not declare port %d", containerPort)
	}
	return port, nil
}

// elected parses the flags, and returns the options of a manager that works while
// it holds a Lease. The defaults are cert-manager's.
func elected(lease string, flags *pflag.FlagSet, args []string) (*rest.Config, ctrl.Options, error) {
	opts := ctrl.Options{
		Metrics:                       metricsserver.Options{BindAddress: "0"},
		LeaderElection:                true,
		LeaderElectionID:              lease,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 flags.Duration("leader-election-lease-duration", 60*time.Second, ""),
		RenewDeadline:                 flags.Duration("leader-election-renew-deadline", 40*time.Second, ""),
		RetryPeriod:                   flags.Duration("leader-election-retry-period", 15*time.Second, ""),
	}
	flags.StringVar(&opts.LeaderElectionNamespace, "leader-election-namespace", "kube-system", "")
	if err := flags.Parse(args); err != nil {
		return nil, opts, err
	}
	config, err := podConfig()
	return config, opts, err
}
