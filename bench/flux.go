package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// install has Helm install the oldest version of each release.
func (b *bench) install(f fleet) error {
	var lines []string
	for _, m := range f {
		lines = append(lines, fmt.Sprintf("helm4 install %s %s/%[2]s -n %s --create-namespace --version %s --no-hooks", m.release, m.name, m.team, oldest))
	}
	return b.shell(lines...)
}

// reconcile leaves the cluster as Flux would, having deployed a checkout. No controller of Flux's runs.
func (b *bench) reconcile(dir string, f fleet) error {
	if err := errors.Join(b.install(f), b.installFluxCRDs()); err != nil {
		return err
	}
	commit, err := b.execute("git", "-C", dir, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	revision := "main@sha1:" + strings.TrimSpace(commit)
	err = b.applyKustomization("flux-system", filepath.Join(dir, "cluster"), filepath.Join(dir, "cluster", "sync.yaml"), revision)
	for _, team := range f.teams() {
		name := team[0].team
		err = errors.Join(err, b.applyKustomization(name, filepath.Join(dir, "teams", name), filepath.Join(dir, "cluster", name+".yaml"), revision))
	}
	now := time.Now().UTC().Format(time.RFC3339)
	for _, m := range f {
		snapshot := map[string]any{
			"name": m.release, "namespace": m.team, "version": 1, "status": "deployed", "chartName": m.name, "chartVersion": oldest,
			"digest": "", "configDigest": "", "firstDeployed": now, "lastDeployed": now,
		}
		err = errors.Join(err, b.setStatus(model.NewID(deployer.HelmRelease, m.team, m.release), "v2", map[string]any{"storageNamespace": m.team, "history": []any{snapshot}}))
	}
	return err
}

func (b *bench) installFluxCRDs() error {
	objects, err := b.output("flux install --export")
	crds := slices.DeleteFunc(objects, func(o model.Object) bool { return !model.Is(o.ID, model.CRD, model.Namespace) })
	return errors.Join(err, b.write("flux.yaml", manifest.Join(crds)), b.shell("kubectl create -f flux.yaml", "kubectl wait --for condition=Established crd --all"))
}

func (b *bench) applyKustomization(name, path, file, revision string) error {
	objects, err := b.output(fmt.Sprintf("flux build kustomization %s --path %s --kustomization-file %s --dry-run", name, path, file))
	if err != nil {
		return err
	}
	entries := model.Map(objects, func(o model.Object) map[string]string {
		return map[string]string{"id": strings.Join([]string{o.ID.Namespace, o.ID.Name, o.ID.Group, o.ID.Kind}, "_"), "v": o.Body.GroupVersionKind().Version}
	})
	return errors.Join(b.shell("kubectl apply --server-side --field-manager kustomize-controller -f "+outputFile),
		b.setStatus(model.NewID(deployer.Kustomization, "flux-system", name), "v1", map[string]any{"lastAttemptedRevision": revision, "inventory": map[string]any{"entries": entries}}))
}

const outputFile = "output.yaml"

// output returns the objects that a shell line prints.
func (b *bench) output(line string) ([]model.Object, error) {
	if err := b.shell(line + " > " + outputFile); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(b.dir, outputFile))
	objects, parseErr := manifest.Parser{}.Stored(string(text))
	return objects, errors.Join(err, parseErr)
}

func (b *bench) setStatus(id model.ObjectID, version string, status map[string]any) error {
	resource, _ := meta.UnsafeGuessKindToResource(id.GroupKind().WithVersion(version))
	patch, _ := json.Marshal(map[string]any{"status": status}) // texts and numbers always encode
	_, err := dynamic.NewForConfigOrDie(b.cluster.Config).Resource(resource).Namespace(id.Namespace).Patch(b.ctx, id.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
