package export

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

const helmReleaseGroup = "helm.toolkit.fluxcd.io"

// helmRelease is a HelmRelease that exists already.
type helmRelease struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		helmReleaseSpec
		cluster
		Upgrade struct {
			ChartNameChangeStrategy string `json:"chartNameChangeStrategy"`
		} `json:"upgrade"`
	} `json:"spec"`
	Status struct {
		StorageNamespace string     `json:"storageNamespace"`
		History          []snapshot `json:"history"`
	} `json:"status"`

	// body is the whole object, with the fields that refit does not know.
	body map[string]any
}

// snapshot is a revision that helm-controller has made.
type snapshot struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Version   int    `json:"version"`
	ChartName string `json:"chartName"`
}

// readHelmReleases reads a file as a source's manifests are read.
func readHelmReleases(spec source.Spec) ([]*helmRelease, error) {
	// A source that is no file would be looked for in a chart repository.
	if _, err := os.Stat(spec.Ref); err != nil && spec.Ref != "-" {
		return nil, err
	}
	file, err := source.Load(spec)
	if err != nil {
		return nil, err
	}
	return helmReleasesIn(file.Docs())
}

func helmReleasesIn(docs []manifest.Doc) (all []*helmRelease, err error) {
	if _, err := (manifest.Parser{Strict: true}).Parse(docs); err != nil {
		return nil, err
	}
	for _, doc := range docs {
		// The parser drops the status, which says what Flux has installed.
		bodies := []map[string]any{{}}
		if _, err := manifest.Values(bodies[0], doc.Path, doc.Text); err != nil {
			return nil, err
		}
		for i := 0; i < len(bodies); i++ {
			bodies = append(bodies, model.Maps(bodies[i], "items")...)
			if bodies[i]["kind"] != "HelmRelease" || path.Dir(model.Text(bodies[i], "apiVersion")) != helmReleaseGroup {
				continue
			}
			h := &helmRelease{body: bodies[i]}
			if err := kjson.UnmarshalCaseSensitivePreserveInts(toJSON(h.body), h); err != nil {
				return nil, fmt.Errorf("%s: %w", doc.Where(), err)
			}
			all = append(all, h)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it holds no HelmRelease of " + helmReleaseGroup)
	}
	return all, nil
}

func (h *helmRelease) String() string { return "HelmRelease " + path.Join(h.Namespace, h.Name) }

// release returns the release that helm-controller makes of h.
func (h *helmRelease) release() model.ReleaseID {
	name := h.Name
	if h.Spec.TargetNamespace != "" {
		name = h.Spec.TargetNamespace + "-" + h.Name
	}
	name = cmp.Or(h.Spec.ReleaseName, name)
	if len(name) > 53 {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", name[:40], sum[:6])
	}
	return model.ReleaseID{Namespace: cmp.Or(h.Spec.TargetNamespace, h.Namespace), Name: name}
}

// identity is what ties a HelmRelease to its release. When a part changes, Flux
// uninstalls the release or, for the cluster, abandons it.
type identity struct {
	object, storageNamespace string
	release                  model.ReleaseID
	// chart is empty if it is unknown.
	chart      string
	kubeConfig string
}

// identity returns what h's spec asks for.
func (h *helmRelease) identity() identity {
	id := identity{
		object: path.Join(h.Namespace, h.Name), release: h.release(), storageNamespace: cmp.Or(h.Spec.StorageNamespace, h.Namespace),
		kubeConfig: fmt.Sprint(h.Spec.KubeConfig),
	}
	// In any other source, the chart is a path that need not end in its name.
	if h.Spec.Chart != nil && h.Spec.Chart.Spec.SourceRef.Kind == "HelmRepository" {
		id.chart = path.Base(h.Spec.Chart.Spec.Chart)
	}
	return id
}

// installed returns what h's status says Flux has installed, or else what its spec asks for.
func (h *helmRelease) installed() identity {
	id := h.identity()
	id.storageNamespace = cmp.Or(h.Status.StorageNamespace, id.storageNamespace)
	if len(h.Status.History) > 0 {
		latest := slices.MaxFunc(h.Status.History, func(a, b snapshot) int { return a.Version - b.Version })
		id.release = model.ReleaseID{Namespace: latest.Namespace, Name: latest.Name}
		id.chart = latest.ChartName
	}
	return id
}

// chartMayChange reports whether Flux upgrades h's release to a chart of another name.
func (h *helmRelease) chartMayChange() bool {
	return h.Spec.Upgrade.ChartNameChangeStrategy == "InPlaceUpdate"
}

// changesTo lists the parts that differ in next.
func (id identity) changesTo(next identity) (changes []string) {
	for _, part := range []struct{ name, before, after string }{
		{"the HelmRelease", id.object, next.object},
		{"the release's name", id.release.Name, next.release.Name},
		{"the target namespace", id.release.Namespace, next.release.Namespace},
		{"the storage namespace", id.storageNamespace, next.storageNamespace},
		{"the chart's name", id.chart, next.chart},
	} {
		if conflict(part.before, part.after) {
			changes = append(changes, fmt.Sprintf("%s from %s to %s", part.name, part.before, part.after))
		}
	}
	if id.kubeConfig != next.kubeConfig {
		changes = append(changes, "the kubeConfig")
	}
	return changes
}

// conflict reports whether two values differ, of which an empty one is unknown.
func conflict(a, b string) bool { return a != b && a != "" && b != "" }
