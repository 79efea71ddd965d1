package repository

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/postrenderer"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// fluxRelease is a HelmRelease with its references resolved.
type fluxRelease struct {
	*helmv2.HelmRelease
	fluxChart
	object *unstructured.Unstructured
	values map[string]any
	// hidden says that some values are, and unread names the new references among those.
	hidden bool
	unread []model.ObjectID
}

func (t fluxReader) helmRelease(n *node) (func() (*deployer.Content, error), error) {
	n.Skipped = t.skippedByFlux(n.Object)
	if n.Skipped != "" {
		return nil, nil
	}
	r, err := t.resolveRelease(n)
	if err != nil {
		return nil, err
	}
	n.Costly = true
	n.release = deployer.ReleaseOf(r.HelmRelease)
	n.storedAs = model.ReleaseID{Namespace: r.GetStorageNamespace(), Name: n.release.Name}
	n.digest = append(n.digest, r.values)
	catalog := t.catalog
	var before *deployer.Unit
	if t.proposed {
		before = t.before(n)
	}
	return func() (*deployer.Content, error) {
		if !t.proposed {
			content, _, err := t.renderRelease(r, deployer.Installation{}, catalog)
			return content, err
		}
		return t.proposeRelease(r, before, catalog)
	}, nil
}

func (t fluxReader) resolveRelease(n *node) (*fluxRelease, error) {
	hr, err := deployer.Decode[helmv2.HelmRelease](n.Object)
	if err != nil {
		return nil, err
	}
	r := &fluxRelease{HelmRelease: hr, object: n.Object}
	r.fluxChart, err = t.fluxChart(n)
	if err != nil {
		return nil, err
	}
	known := t.knownReferences(n, r.address)
	objects := referenced{data: map[string]map[string]string{}}
	for _, ref := range hr.Spec.ValuesFrom {
		id := model.NewID(schema.GroupKind{Kind: ref.Kind}, hr.Namespace, ref.Name)
		d, err := t.referenced(n, ref.Kind, ref.Name, ref.Optional, known(id))
		if err != nil {
			return nil, err
		}
		if d.absent {
			continue
		}
		if objects.data[id.String()] == nil {
			objects.data[id.String()] = map[string]string{}
		}
		value, found := d.values[ref.GetValuesKey()]
		switch {
		case !found && d.values != nil:
			continue
		case d.hidden && ref.TargetPath != "":
			value = hidden.Value
		case d.hidden && (!found || value == hidden.Value):
			value = "{}"
			if !known(id) && !t.isKnown(n, id) {
				r.unread = append(r.unread, id)
			}
		}
		r.hidden = r.hidden || d.hidden
		objects.data[id.String()][ref.GetValuesKey()] = value
	}
	r.values, err = chartutil.ChartValuesFromReferences(t.ctx, logr.Discard(), objects, hr.Namespace, hr.GetValues(), hr.Spec.ValuesFrom...)
	r.hidden = r.hidden || hidden.In(r.values)
	return r, err
}

// presentObject returns a unit's own object as the present state has it, or nil.
func (t fluxReader) presentObject(n *node) *unstructured.Unstructured {
	switch {
	case !t.proposed:
		return n.Object
	case t.cluster != nil && t.cluster.units[n.ID] != nil:
		return t.cluster.units[n.ID].Object
	case t.cluster == nil && t.base.units[n.ID] != nil:
		return t.base.units[n.ID].Object
	}
	return nil
}

// isKnown reports whether a HelmRelease takes values from an object already.
func (t fluxReader) isKnown(n *node, id model.ObjectID) bool {
	present := t.presentObject(n)
	return present != nil && slices.ContainsFunc(model.Maps(present.Object, "spec", "valuesFrom"), func(ref map[string]any) bool {
		return ref["kind"] == id.Kind && unhashed(model.Text(ref, "name")) == unhashed(id.Name)
	})
}

func unhashed(name string) string { return hashed.ReplaceAllString(name, "$1") }

// knownReferences returns the test for whether a Secret may be read for a HelmRelease: the cluster's must have that reference, and a chart from the same address.
func (t fluxReader) knownReferences(n *node, address string) func(model.ObjectID) bool {
	same := !t.proposed
	if present := t.presentObject(n); t.proposed && present != nil && t.cluster != nil {
		chart, err := fluxReader{t.cluster.deployed}.fluxChart(&node{Unit: &deployer.Unit{ID: n.ID, Object: present}})
		same = err == nil && chart.address == address
	}
	return func(id model.ObjectID) bool { return same && t.isKnown(n, id) }
}

// referenced is the client with which Flux's own code merges values. That only gets.
type referenced struct {
	client.Client
	data map[string]map[string]string
}

func (r referenced) Get(_ context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	secret, isSecret := obj.(*corev1.Secret)
	kind := model.ConfigMap
	if isSecret {
		kind = model.Secret
	}
	data, found := r.data[model.NewID(kind, key.Namespace, key.Name).String()]
	switch {
	case !found:
		return apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name)
	case !isSecret:
		obj.(*corev1.ConfigMap).Data = data
		return nil
	}
	secret.Data = map[string][]byte{}
	for name, value := range data {
		secret.Data[name] = []byte(value)
	}
	return nil
}

const hiddenStays = "What depends on a Secret's values is taken to stay as it is"

// proposeRelease renders a HelmRelease of the pull request. Where values are hidden, it works out the change from a render of the present one too.
func (t fluxReader) proposeRelease(r *fluxRelease, before *deployer.Unit, catalog *model.Catalog) (*deployer.Content, error) {
	present := before.Have()
	content, sawSecret, err := t.renderRelease(r, present.Installation, catalog)
	if err == nil && r.hidden {
		content.Random = nil // a hidden value may set what would be random
	}
	if err == nil {
		for _, id := range r.unread {
			content.Findings = append(content.Findings, check.Unread.Block(id, "The HelmRelease newly takes values from it, and those are not read for a pull request. The chart was rendered without them.",
				"look at them yourself, and {option}.", check.Unread.Allow()))
		}
	}
	if !r.hidden && !sawSecret || before == nil {
		return content, err
	}
	deployed := present
	if t.cluster != nil {
		deployed = fluxReader{t.cluster.deployed}.renderLive(before, catalog)
	}
	switch {
	case err != nil && errors.Is(err, errRendering) && errors.Is(deployed.Err, errRendering) && len(r.unread) == 0:
		return nil, fmt.Errorf("%w: %w", deployer.ErrHidden, err)
	case err != nil:
		return nil, err
	}
	content.Unchecked = append(content.Unchecked, hiddenStays)
	if t.cluster != nil && deployed.Err == nil && deployed.Release == content.Release {
		content.Objects = onto(present, &deployed.Rendered, &content.Rendered)
		content.Opaque = true
	}
	return content, nil
}

// renderLive renders a HelmRelease of the cluster again, at the version that is installed.
func (t fluxReader) renderLive(live *deployer.Unit, catalog *model.Catalog) *deployer.Content {
	installed := live.Have().Installation
	r, err := t.resolveRelease(&node{Unit: &deployer.Unit{ID: live.ID, Object: live.Object}})
	if err != nil || installed.Release.Name == "" {
		return &deployer.Content{Err: cmp.Or(err, errors.New("it is not installed"))}
	}
	r.pinned, _, _ = strings.Cut(installed.ChartVersion, "+")
	content, _, err := t.renderRelease(r, installed, catalog)
	if err != nil {
		return &deployer.Content{Err: err}
	}
	return content
}

// errRendering is in the error of a chart that could be had, and whose templates failed.
var errRendering = errors.New("the chart does not render")

func (t fluxReader) renderRelease(r *fluxRelease, installed deployer.Installation, catalog *model.Catalog) (_ *deployer.Content, sawSecret bool, _ error) {
	chart, deployment, err := r.load(r.pinned)
	if err != nil {
		return nil, false, err
	}
	deployment.Values = r.values
	deployment.PostRenderer = postRenderers(r.Spec.PostRenderers)
	deployment.SkipSchema = r.hidden || r.GetUpgrade().DisableSchemaValidation
	if installed.Release.Name == "" || deployer.Retargeted(r.HelmRelease, installed, chart.Metadata().Name) != "" {
		installed = deployer.Installation{ServerSide: ptr.Deref(r.GetInstall().ServerSideApply, true)}
		deployment.SkipSchema = r.hidden || r.GetInstall().DisableSchemaValidation
	}
	id := deployer.ReleaseOf(r.HelmRelease)
	rendered, sawSecret, err := t.render(chart, rendering{Deployment: deployment, release: id, installed: installed.Revision, catalog: catalog, lookup: true})
	if err != nil {
		return nil, sawSecret, fmt.Errorf("%w: %w", errRendering, err)
	}
	for _, o := range rendered.Objects {
		if !o.OutsideManifest {
			addCommonMetadata(o.Body, r.object)
		}
	}
	return &deployer.Content{Rendered: *rendered, Installation: deployer.Installation{
		Release: id, StorageNamespace: r.GetStorageNamespace(), Revision: installed.Revision + 1,
		ChartName: rendered.Chart.Name(), ChartVersion: rendered.Chart.Metadata.Version, ServerSide: installed.ServerSide,
	}}, sawSecret, nil
}

// kustomizePostRenderers are a HelmRelease's.
type kustomizePostRenderers []helmv2.PostRenderer

func postRenderers(all []helmv2.PostRenderer) postrenderer.PostRenderer {
	if len(all) == 0 {
		return nil
	}
	return kustomizePostRenderers(all)
}

func (all kustomizePostRenderers) Run(manifests *bytes.Buffer) (*bytes.Buffer, error) {
	for _, p := range all {
		if p.Kustomize == nil {
			continue
		}
		// Flux's patches and images have the fields of kustomize's.
		kustomization, err := json.Marshal(map[string]any{"resources": []string{"chart.yaml"}, "patches": p.Kustomize.Patches, "images": p.Kustomize.Images})
		files := filesys.MakeFsInMemory()
		if err := cmp.Or(err, files.WriteFile("kustomization.yaml", kustomization), files.WriteFile("chart.yaml", manifests.Bytes())); err != nil {
			return nil, err
		}
		resources, err := source.Kustomize(files, ".")
		if err != nil {
			return nil, err
		}
		text, err := resources.AsYaml()
		if err != nil {
			return nil, err
		}
		manifests = bytes.NewBuffer(text)
	}
	return manifests, nil
}
