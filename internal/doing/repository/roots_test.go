package repository

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhatIsARepository(t *testing.T) {
	const release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\n"
	for name, c := range map[string]struct {
		text string
		want bool
	}{
		"a HelmRelease":          {release, true},
		"with a byte order mark": {"\ufeff" + release, true},
		"as JSON":                {`{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "a"}}`, true},
		"with the kind first":    {"kind: Application\r\nmetadata: {name: a}\r\napiVersion: argoproj.io/v1alpha1\r\n", true},
		"as a template":          {"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n{{- include \"head\" . }}\n", true},
		"a helmfile":             {"\ufeffreleases:\r\n  - name: a\r\n", true},
		"another of Argo's":      {"apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: a}\n", false},
		"an object of Flux's":    {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {helm.toolkit.fluxcd.io/name: a}}\n", false},
		"kustomize's own":        {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", false},
	} {
		file := filepath.Join(t.TempDir(), "file.yaml")
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if Is(file) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
