// Command refit installs, upgrades, moves and removes Kubernetes operators.
package main

import (
	"context"
	"os"

	"github.com/refit-k8s/refit/internal/showing/cli"
)

func main() { os.Exit(cli.Main(context.Background())) }
