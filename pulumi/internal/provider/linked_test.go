package provider

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestProviderLacksHelmsCommands(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/pulumi-resource-refit").Output()
	if linked := strings.Fields(string(out)); err != nil || !slices.Contains(linked, "helm.sh/helm/v4/pkg/engine") || slices.Contains(linked, "helm.sh/helm/v4/pkg/cmd") {
		t.Errorf("%v: the provider links\n%s", err, out)
	}
}
