// Package export writes a source's CRDs, or a whole release, as input for other
// tools: kubectl, Helm, Flux and Argo CD. It never talks to a cluster, and the
// same source always gives the same bytes.
package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// Request is what every export starts from.
type Request struct {
	Source source.Spec
	// Release is what a chart is rendered for. Its name defaults to the chart's.
	Release model.ReleaseID
	// KubeVersion is the Kubernetes to fit the CRDs to. It defaults to the newest.
	KubeVersion string

	// inherited values lie below those of Source.
	inherited map[string]any
}

// Result is an export that has not been written yet.
type Result struct {
	// Title tells this export from another that might be sent to the same folder.
	Title   string
	Files   Files
	Remarks Remarks
}

// Files maps slash-separated paths to contents.
type Files map[string][]byte

func (f Files) names() []string { return slices.Sorted(maps.Keys(f)) }

// put adds other's files below dir.
func (f Files) put(dir string, other Files) {
	for name, data := range other {
		f[path.Join(dir, name)] = data
	}
}

const kustomizationFile = "kustomization.yaml"

// kustomized adds a kustomization that lists all the files.
func (f Files) kustomized() Files {
	f[kustomizationFile] = encode(struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Resources  []string `json:"resources"`
	}{"kustomize.config.k8s.io/v1beta1", "Kustomization", f.names()})
	return f
}

// Remarks are what the user should know about an export, in the order in which they arose.
type Remarks []string

func (r *Remarks) note(format string, args ...any) {
	*r = append(*r, "Note: "+fmt.Sprintf(format, args...))
}

func (r *Remarks) warn(format string, args ...any) {
	*r = append(*r, "Warning: "+fmt.Sprintf(format, args...))
}

func encode(value any) []byte { return []byte(manifest.Marshal(value) + "\n") }

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	must(err)
	return data
}

// documents encodes a YAML stream.
func documents[T any](values ...T) (out []byte) {
	for _, value := range values {
		out = append(append(out, "---\n"...), encode(value)...)
	}
	return out
}

// must is for errors that only data which did not come from JSON could cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
