// Command pulumi-resource-refit is refit's Pulumi provider. Pulumi starts it;
// docs/pulumi.md describes its resources.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	plugin "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/refit-k8s/refit/pulumi/internal/provider"
)

func main() {
	err := plugin.Main("refit", func(host *plugin.HostClient) (rpc.ResourceProviderServer, error) {
		// Pulumi shows whatever a plugin prints, and Helm's warnings quote values.
		log.SetOutput(io.Discard)
		return provider.New(host)
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
