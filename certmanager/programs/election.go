package main

import (
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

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
