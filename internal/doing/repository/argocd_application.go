package repository

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/applicationset"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
)

// argoReader reads a tree's units as Argo CD does.
type argoReader struct{ *tree }

// app is an Application with its sources resolved.
type app struct {
	*deployer.App
	tree    *tree
	catalog *model.Catalog
	// refs are the sources that others take values from.
	refs map[string]appSource
}

type appSource struct {
	deployer.AppSource
	// open is nil for a chart from a repository.
	open  opener
	local bool
}

func isHub(destination string) bool {
	return destination == applicationset.InCluster || strings.TrimSuffix(destination, "/") == applicationset.InClusterServer
}

// inHand reports whether a destination is the cluster that is checked.
func (r *reading) inHand(destination string) bool {
	if r.Destination != "" && !isHub(r.Destination) {
		return destination == r.Destination
	}
	return isHub(destination) || destination == r.Server && r.Server != ""
}

func (t argoReader) application(n *node) (func() (*deployer.Content, error), error) {
	decoded, err := deployer.Decode[deployer.App](n.Object)
	if err != nil {
		return nil, err
	}
	destination := cmp.Or(decoded.Spec.Destination.Server, decoded.Spec.Destination.Name)
	n.hub = isHub(destination) && !t.inHand(destination)
	switch {
	case !n.hub && !t.inHand(destination):
		n.Skipped = forAnotherCluster + destination
		return nil, nil
	case decoded.Spec.SourceHydrator != nil:
		return nil, fmt.Errorf("%w a sourceHydrator", errUnsupported)
	case len(decoded.AllSources()) == 0:
		return nil, errors.New("it has no source")
	}
	a := &app{App: decoded, tree: t.tree, catalog: t.catalog, refs: map[string]appSource{}}
	var sources []appSource
	quick := false // a source can be read, and only by reading it, be told from another
	for _, spec := range a.AllSources() {
		s, err := t.appSource(n, spec)
		if err != nil {
			return nil, err
		}
		sources = append(sources, s)
		a.refs["$"+s.Ref] = s
		quick = quick || s.local && s.Path != "" && !t.files.Has(s.Path, "Chart.yaml")
	}
	for _, s := range sources {
		a.survey(n, s)
	}
	n.Costly = !quick
	return func() (*deployer.Content, error) { return a.build(n, sources) }, nil
}

func (t argoReader) appSource(n *node, spec deployer.AppSource) (appSource, error) {
	s := appSource{AppSource: spec}
	remote := t.remote(spec.RepoURL)
	switch {
	case spec.Chart != "":
		return s, nil
	case strings.HasPrefix(spec.RepoURL, "oci://"):
		s.open = func() (artifact.Files, error) { return t.appArtifact(remote, spec.TargetRevision) }
		return s, nil
	}
	revision := artifact.Revision{Name: spec.TargetRevision}
	if _, err := semver.NewConstraint(spec.TargetRevision); err == nil && strings.ContainsAny(spec.TargetRevision, "*^~<>=") {
		revision = artifact.Revision{Range: spec.TargetRevision}
	}
	probe := &node{Unit: &deployer.Unit{}}
	open, err := t.gitSource(probe, spec.RepoURL, revision, len(t.remotes) == 0 && t.files.Has(spec.Path, ""))
	s.open = open
	s.local = probe.local
	n.local = n.local || s.local
	return s, err
}

// appArtifact returns the files of an OCI source. A chart's are those of its one folder.
func (t argoReader) appArtifact(remote artifact.Remote, revision string) (artifact.Files, error) {
	reference := artifact.Reference{Name: cmp.Or(revision, "latest")}
	if strings.ContainsAny(revision, "*^~<>=") {
		reference = artifact.Reference{Range: revision}
	}
	data, _, err := t.store.Pull(t.ctx, remote, reference, "")
	if err != nil {
		return artifact.Files{}, err
	}
	files, err := t.store.Unpack(data)
	if entries, _ := os.ReadDir(files.Dir); len(entries) == 1 && files.Has(entries[0].Name(), "Chart.yaml") {
		files.Dir, err = files.Path(entries[0].Name())
	}
	return files, err
}

// survey notes what a source has of the checkout, and whether that may define other Applications.
func (a *app) survey(n *node, s appSource) {
	mentions := func(data []byte) bool {
		return bytes.Contains(data, []byte("argoproj.io/v1alpha1")) || slices.ContainsFunc(a.tree.remotes, func(remote string) bool {
			_, name, _ := strings.Cut(remote, "/")
			return bytes.Contains(bytes.ToLower(data), []byte(name))
		})
	}
	var names []string
	if s.local && s.Path != "" {
		names = append(names, s.Path)
	}
	if s.Helm != nil {
		n.nests = n.nests || mentions(fmt.Append(nil, s.Helm.Values, s.Helm.ValuesObject))
		for _, name := range append(model.Map(s.Helm.FileParameters, func(p deployer.AppFileParameter) string { return p.Path }), s.Helm.ValueFiles...) {
			if from, inner := a.locate(s, name); from.local {
				names = append(names, globBase(inner))
			}
		}
	}
	for _, name := range names {
		digest, found := survey(a.tree.files, name, mentions, 0)
		n.digest = append(n.digest, digest)
		n.nests = n.nests || found
	}
}

// build keeps the last of several sources' copies of an object. Of an Application for Argo CD's own cluster it may keep only the units.
func (a *app) build(n *node, sources []appSource) (*deployer.Content, error) {
	unitsOnly := n.hub
	content := &deployer.Content{}
	at := map[model.ObjectID]int{}
	for _, s := range sources {
		rendered, err := a.render(s)
		if err != nil {
			return nil, err
		}
		if rendered.Chart != nil && content.Chart == nil {
			content.Chart = rendered.Chart
			content.Values = rendered.Values
			content.ChartName = rendered.Chart.Name()
			content.ChartVersion = rendered.Chart.Metadata.Version
		}
		a.addRandom(n, content, rendered)
		content.Findings = append(content.Findings, rendered.Findings...)
		content.Hooks = append(content.Hooks, rendered.Hooks...)
		for _, o := range a.tree.placed(rendered.Objects, a.Spec.Destination.Namespace).Objects {
			o.OutsideManifest = false
			if i, repeated := at[o.ID]; repeated && o.ID.Name != "" {
				content.Objects[i] = o
			} else if !unitsOnly || model.Is(o.ID, unitKinds...) {
				at[o.ID] = len(content.Objects)
				content.Objects = append(content.Objects, o)
			}
		}
	}
	if unitsOnly {
		content.Hooks = nil
	}
	return content, nil
}

func (t argoReader) applicationSet(n *node) (func() (*deployer.Content, error), error) {
	n.hub = !t.inHand(applicationset.InCluster)
	asksClusters := strings.Contains(fmt.Sprint(model.Value(n.Object.Object, "spec", "generators")), "clusters:")
	if last := model.NewID(model.Secret, n.ID.Namespace, ""); asksClusters && !t.settled && !t.elsewhere.Has(last) {
		return nil, notYet(last)
	}
	return func() (*deployer.Content, error) {
		apps, err := applicationset.Generate(n.Object, applicationset.Inputs{
			Files: func(address, revision string) (fs.FS, error) {
				s, err := t.appSource(n, deployer.AppSource{RepoURL: address, TargetRevision: revision})
				if err != nil {
					return nil, err
				}
				files, err := s.open()
				return os.DirFS(files.Dir), err
			},
			Clusters: func() ([]*unstructured.Unstructured, error) { return t.clusterSecrets(n.ID.Namespace) },
		})
		if errors.Is(err, applicationset.ErrGenerator) {
			return nil, fmt.Errorf("%w %w", errUnsupported, err)
		}
		content := &deployer.Content{}
		for _, obj := range apps {
			obj.SetNamespace(n.ID.Namespace)
			content.Objects = append(content.Objects, model.Object{ID: model.IDOf(obj), Body: obj, Path: n.File, Line: n.Line})
		}
		return content, err
	}, nil
}

// clusterSecrets returns the repository's and the cluster's.
func (t argoReader) clusterSecrets(namespace string) ([]*unstructured.Unstructured, error) {
	const label, value = "argocd.argoproj.io/secret-type", "cluster"
	all := map[model.ObjectID]*unstructured.Unstructured{}
	if t.cluster != nil {
		live, err := t.cluster.Ask.Objects(facts.Query{Kind: model.Secret, Namespace: namespace, Labels: label + "=" + value})
		if err != nil {
			return nil, fmt.Errorf("%w the cluster generator without Argo CD's cluster Secrets: %w", errUnsupported, err)
		}
		for _, secret := range live {
			all[model.IDOf(secret)] = secret
		}
	}
	for id, obj := range t.objects {
		if model.Is(id, model.Secret) && obj.GetLabels()[label] == value && !encrypted(obj) {
			all[id] = obj
		}
	}
	return model.Map(sortedIDs(all), func(id model.ObjectID) *unstructured.Unstructured { return all[id] }), nil
}
