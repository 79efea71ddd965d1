package repository

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kustypes "sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// remote trusts the hosts that the present state names.
func (t *tree) remote(address string) artifact.Remote {
	_, named := t.hosts.Load(artifact.Host(address))
	return artifact.Remote{URL: address, Trusted: named || !t.proposed}
}

// learnHosts notes those that a source or an Application of the present state names.
func (r *reading) learnHosts(obj *unstructured.Unstructured) {
	spec := model.Table(obj.Object, "spec")
	if group := obj.GroupVersionKind().Group; group == sourceGroup {
		r.hosts.Store(artifact.Host(model.Text(spec, "url")), true)
	} else if group == deployer.Application.Group {
		for _, s := range append(model.Maps(spec, "sources"), model.Table(spec, "source")) {
			r.hosts.Store(artifact.Host(model.Text(s, "repoURL")), true)
		}
	}
}

// refuseHidden is for what says where something is fetched from.
func refuseHidden(parts ...string) error {
	if hidden.In(strings.Join(parts, " ")) {
		return errors.New("where it comes from depends on a hidden value, which refit puts into no URL")
	}
	return nil
}

// chartAt fetches a chart from a Helm repository or an OCI registry.
func (t *tree) chartAt(remote artifact.Remote, name, version string) (*source.Source, error) {
	if err := refuseHidden(remote.URL, name, version); err != nil {
		return nil, err
	}
	data, err := t.store.Chart(t.ctx, remote, name, version)
	if err != nil {
		return nil, err
	}
	return t.unpack(name, data)
}

func (t *tree) unpack(name string, data []byte) (*source.Source, error) {
	return artifact.Once(t.store, sha256.Sum256(data), func() (*source.Source, error) { return source.Unpack(name, data) })
}

// chartIn loads a chart from an artifact, with the dependencies that its charts/ lacks.
func (t *tree) chartIn(files artifact.Files, name string) (*source.Source, error) {
	name = clean(name)
	if strings.HasSuffix(name, ".tgz") {
		data, err := files.Read(name)
		if err != nil {
			return nil, err
		}
		return t.unpack(name, data)
	}
	return artifact.Once(t.store, [3]string{"chart", files.Dir, name}, func() (*source.Source, error) {
		whole, err := t.store.NewFiles()
		if err != nil {
			return nil, err
		}
		if err := t.assemble(whole, ".", files, name, 0); err != nil {
			return nil, err
		}
		return source.LoadChart(name, whole.Dir)
	})
}

const deepestDependency = 8

// assemble puts a chart into a folder of whole, as `helm dependency build` would leave it.
func (t *tree) assemble(whole artifact.Files, at string, files artifact.Files, dir string, depth int) error {
	if !files.Has(dir, "Chart.yaml") {
		return fmt.Errorf("there is no chart in %s", dir)
	}
	if depth > deepestDependency {
		return fmt.Errorf("the dependencies of %s are nested more than %d deep, which is refit's limit", dir, deepestDependency)
	}
	var vendored []string
	err := files.Walk(dir, func(name string) error {
		inner := strings.TrimPrefix(name, dir+"/")
		if below, found := strings.CutPrefix(inner, "charts/"); found {
			vendored = append(vendored, below)
		}
		return whole.Link(path.Join(at, inner), files, name)
	})
	for _, d := range dependencies(files, dir) {
		own := regexp.MustCompile(`^` + regexp.QuoteMeta(d.Name) + `(/|-v?\d.*\.tgz$)`)
		switch local, isLocal := strings.CutPrefix(d.Repository, "file://"); {
		case err != nil || d.Repository == "" || slices.ContainsFunc(vendored, own.MatchString):
			continue
		case isLocal:
			err = t.assemble(whole, path.Join(at, "charts", d.Name), files, path.Join(dir, local), depth+1)
		default:
			var data []byte
			data, err = t.store.Chart(t.ctx, t.remote(d.Repository), d.Name, d.Version)
			err = cmp.Or(err, whole.Write(path.Join(at, "charts", d.Name+"-"+fmt.Sprintf("%x", sha256.Sum256(data))+".tgz"), data))
		}
	}
	return err
}

// dependencies prefers the versions of a lock file. What does not parse is for Helm's loader to report.
func dependencies(files artifact.Files, dir string) []*chart.Dependency {
	read := func(names ...string) (all []*chart.Dependency) {
		for _, name := range names {
			var lock chart.Lock
			data, _ := files.Read(path.Join(dir, name))
			_ = yaml.Unmarshal(data, &lock)
			all = append(all, slices.DeleteFunc(lock.Dependencies, func(d *chart.Dependency) bool { return d == nil })...)
		}
		return all
	}
	wanted := read("Chart.yaml", "requirements.yaml")
	for _, locked := range read("Chart.lock", "requirements.lock") {
		for _, d := range wanted {
			if d.Name == locked.Name && d.Repository == locked.Repository && chartutil.IsCompatibleRange(d.Version, locked.Version) {
				d.Version = locked.Version
			}
		}
	}
	return wanted
}

// survey stands for the files below a path, and for those of a chart's local dependencies. It also reports whether any has a text.
func survey(files artifact.Files, name string, mentions func([]byte) bool, depth int) (digest string, found bool) {
	sum := sha256.New()
	err := files.Walk(name, func(name string) error {
		data, err := files.Read(name)
		fmt.Fprintf(sum, "%q %x %t\n", name, sha256.Sum256(data), err == nil)
		found = found || mentions != nil && mentions(data)
		return nil
	})
	for _, d := range dependencies(files, name) {
		if local, isLocal := strings.CutPrefix(d.Repository, "file://"); isLocal && depth < deepestDependency {
			inner, has := survey(files, path.Join(name, local), mentions, depth+1)
			fmt.Fprintln(sum, inner)
			found = found || has
		}
	}
	return fmt.Sprintf("%x %t", sum.Sum(nil), err == nil), found
}

// inflated returns the manifests of one of a kustomization's helmCharts.
func (t *tree) inflated(files artifact.Files, dir string, k *kustypes.Kustomization, h kustypes.HelmChart) (string, error) {
	home := path.Join(dir, cmp.Or(cmp.Or(k.HelmGlobals, &kustypes.HelmGlobals{}).ChartHome, kustypes.HelmDefaultHome), h.Name)
	load := func() (*source.Source, error) { return t.chartIn(files, home) }
	if h.Repo != "" && !files.Has(home, "Chart.yaml") {
		load = func() (*source.Source, error) { return t.chartAt(t.remote(h.Repo), h.Name, h.Version) }
	}
	loaded, err := load()
	if err != nil {
		return "", err
	}
	values := map[string]any{}
	inline := []byte(manifest.Marshal(h.ValuesInline))
	for i, name := range append([]string{h.ValuesFile, ""}, h.AdditionalValuesFiles...) {
		var data []byte
		if name != "" {
			data, err = files.Read(path.Join(dir, name))
		} else if i == 1 {
			data = inline
		}
		if err := cmp.Or(err, source.ReadValues(values, name, data)); err != nil {
			return "", err
		}
	}
	release := model.ReleaseID{Namespace: cmp.Or(h.Namespace, k.Namespace, "default"), Name: cmp.Or(h.ReleaseName, "release-name")}
	rendered, _, err := t.render(loaded, rendering{release: release, catalog: withAPIs(t.Catalog, h.ApiVersions), Deployment: source.Deployment{Values: values}})
	if err != nil {
		return "", err
	}
	objects := slices.DeleteFunc(rendered.Objects, func(o model.Object) bool { return o.OutsideManifest && !h.IncludeCRDs })
	if !h.SkipHooks {
		objects = append(objects, model.Map(rendered.Hooks, func(hook model.Hook) model.Object { return hook.Object })...)
	}
	return manifest.Join(objects), nil
}
