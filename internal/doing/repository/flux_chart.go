package repository

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// fluxChart is the chart of a HelmRelease.
type fluxChart struct {
	// address says where it comes from, short of its version.
	address string
	// load gets it. pinned, unless it is empty, is a version to take in place of a range.
	load   func(pinned string) (*source.Source, source.Deployment, error)
	pinned string
}

func (t fluxReader) fluxChart(n *node) (fluxChart, error) {
	if model.Value(n.Object.Object, "spec", "chartRef") == nil {
		return t.chartOfSpec(n, model.Table(n.Object.Object, "spec", "chart", "spec"), sourceOf(n.Object, "chart", "spec", "sourceRef"))
	}
	id := sourceOf(n.Object, "chartRef")
	if id.Kind == externalArtifact {
		return t.chartOfSpec(n, map[string]any{"chart": "."}, id)
	}
	obj, err := t.require(n, id)
	if err != nil {
		return fluxChart{}, err
	}
	if id.Kind == helmChart {
		return t.chartOfSpec(n, model.Table(obj.Object, "spec"), sourceOf(obj, "sourceRef"))
	}
	return fluxChart{address: model.Text(obj.Object, "spec", "url"), load: func(pinned string) (*source.Source, source.Deployment, error) {
		return t.chartOfOCIRepository(obj, pinned)
	}}, nil
}

// chartOfOCIRepository appends a part of the digest to the chart's version, as Flux does.
func (t fluxReader) chartOfOCIRepository(repository *unstructured.Unstructured, pinned string) (*source.Source, source.Deployment, error) {
	if pinned != "" && model.Text(repository.Object, "spec", "ref", "semver") != "" {
		repository = repository.DeepCopy()
		model.Table(repository.Object, "spec", "ref")["semver"] = pinned
	}
	data, digest, err := t.pull(repository)
	if err != nil {
		return nil, source.Deployment{}, err
	}
	chart, err := t.unpack(repository.GetName(), data)
	if err != nil {
		return nil, source.Deployment{}, err
	}
	version, err := semver.NewVersion(chart.Metadata().Version)
	if err != nil {
		return nil, source.Deployment{}, err
	}
	stamped, err := version.SetMetadata(digest[:12])
	return chart, source.Deployment{Version: stamped.String()}, err
}

// chartOfSpec is for the spec of a HelmChart.
func (t fluxReader) chartOfSpec(n *node, spec map[string]any, id model.ObjectID) (fluxChart, error) {
	name := model.Text(spec, "chart")
	if name == "" {
		return fluxChart{}, errors.New("it has neither spec.chart nor spec.chartRef")
	}
	if id.Kind != helmRepository {
		return t.chartOfArtifact(n, spec, id)
	}
	repository, err := t.require(n, id)
	if err != nil {
		return fluxChart{}, err
	}
	remote := t.remote(model.Text(repository.Object, "spec", "url"))
	remote.PlainHTTP = model.Value(repository.Object, "spec", "insecure") == true
	return fluxChart{address: remote.URL + " " + name, load: func(pinned string) (*source.Source, source.Deployment, error) {
		chart, err := t.chartAt(remote, name, cmp.Or(pinned, model.Text(spec, "version")))
		if err != nil {
			return nil, source.Deployment{}, err
		}
		defaults, err := valuesFiles(spec, func(name string) ([]byte, error) {
			if data, found := chart.File(clean(name)); found {
				return data, nil
			}
			return nil, fmt.Errorf("the chart's %s: %w", name, fs.ErrNotExist)
		})
		return chart, source.Deployment{Defaults: defaults}, err
	}}, nil
}

func (t fluxReader) chartOfArtifact(n *node, spec map[string]any, id model.ObjectID) (fluxChart, error) {
	open, err := t.fluxSource(n, id, 0)
	if err != nil {
		return fluxChart{}, err
	}
	dir := model.Text(spec, "chart")
	address := id.String() + " " + dir
	if n.local {
		files, err := open()
		if err != nil {
			return fluxChart{}, err
		}
		names, _, _ := unstructured.NestedStringSlice(spec, "valuesFiles")
		for _, name := range append(names, dir) {
			digest, _ := survey(files, name, nil, 0)
			n.digest = append(n.digest, digest)
		}
		address += fmt.Sprint(n.digest) // a pull request can change such a chart
	}
	return fluxChart{address: address, load: func(string) (*source.Source, source.Deployment, error) {
		files, err := open()
		if err != nil {
			return nil, source.Deployment{}, err
		}
		chart, err := t.chartIn(files, dir)
		if err != nil {
			return nil, source.Deployment{}, err
		}
		defaults, err := valuesFiles(spec, files.Read)
		return chart, source.Deployment{Defaults: defaults}, err
	}}, nil
}

// valuesFiles returns what takes the place of the chart's values.yaml, or nil.
func valuesFiles(spec map[string]any, read func(name string) ([]byte, error)) (map[string]any, error) {
	names, _, _ := unstructured.NestedStringSlice(spec, "valuesFiles")
	var values map[string]any
	for _, name := range names {
		data, err := read(name)
		if errors.Is(err, fs.ErrNotExist) && spec["ignoreMissingValuesFiles"] == true {
			continue
		}
		if values == nil {
			values = map[string]any{}
		}
		if err := cmp.Or(err, source.ReadValues(values, name, data)); err != nil {
			return nil, err
		}
	}
	return values, nil
}
