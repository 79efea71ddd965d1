package export

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/cli"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

const chartFile = "apiVersion: v2\nname: shop\nversion: 1.0.0\n"

// definition is a CRD of example.com. The other arguments are lines of its metadata and its spec.
func definition(plural, metadata, spec string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %s.example.com
%s
spec:
  group: example.com
  names: {kind: K%[1]s, plural: %[1]s}
  scope: Cluster
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
%[3]s
`, plural, metadata, spec)
}

func when(condition, text string) string {
	return "{{- if " + condition + " }}\n" + text + "\n{{- end }}\n"
}

func writeFiles(t *testing.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// requestFor points Helm's settings at an empty folder.
func requestFor(t *testing.T, ref string, values map[string]any) Request {
	return Request{
		Source:  source.Spec{Ref: ref, Values: values, Settings: &cli.EnvSettings{PluginsDirectory: t.TempDir()}},
		Release: model.ReleaseID{Namespace: "shop", Name: "shop"},
	}
}

func requestOf(t *testing.T, files map[string]string, values map[string]any) Request {
	return requestFor(t, writeFiles(t, t.TempDir(), files), values)
}

func rendered(t *testing.T, dir string, values map[string]any) *model.Rendered {
	t.Helper()
	in, err := open(t.Context(), requestFor(t, dir, values))
	if err != nil {
		t.Fatal(err)
	}
	r, err := in.render(t.Context(), in.values)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// expect checks that got has each text, or lacks it if it starts with "!".
func expect(t *testing.T, got any, texts ...string) {
	t.Helper()
	all := fmt.Sprintf("%s", got)
	for _, text := range texts {
		if text, banned := strings.CutPrefix(text, "!"); strings.Contains(all, text) == banned {
			t.Errorf("has %q: %t, in\n%s", text, banned, all)
		}
	}
}
