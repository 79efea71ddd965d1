package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cert-manager/cert-manager/pkg/util/cmapichecker"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"
)

// runAPICheck is the chart's post-install hook, which waits until the webhook answers.
func runAPICheck(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet(os.Args[0], pflag.ContinueOnError)
	flags.CountP("v", "v", "ignored")
	limit := flags.Duration("wait", 0, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	config, err := podConfig()
	if err != nil {
		return err
	}
	checker, err := cmapichecker.New(config, os.Getenv("POD_NAMESPACE"))
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, time.Second, *limit, true, func(ctx context.Context) (bool, error) {
		err := checker.Check(ctx)
		if err != nil {
			fmt.Println("Not ready:", err)
		}
		return err == nil, nil
	})
}
