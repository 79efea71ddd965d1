// Package applicationset generates an ApplicationSet's Applications, as applicationset/generators and applicationset/utils of Argo CD 3.6 do.
package applicationset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Inputs are what generators read.
type Inputs struct {
	// Files returns those of a revision of a Git repository.
	Files func(url, revision string) (fs.FS, error)
	// Clusters returns the Secrets by which Argo CD knows clusters.
	Clusters func() ([]*unstructured.Unstructured, error)
}

// ErrGenerator is in the error for a generator that asks a service, such as pullRequest or plugin.
var ErrGenerator = errors.New("a generator that asks another service")

// parameters fill in a template. They are flat, with dots in their names, unless it is a Go template.
type parameters = map[string]any

type set struct {
	Inputs
	templating
}

// most is refit's limit for what one generator yields, which a matrix multiplies.
const most = 5000

// Generate returns the Applications.
func Generate(obj *unstructured.Unstructured, in Inputs) (apps []*unstructured.Unstructured, err error) {
	spec := model.Table(obj.Object, "spec")
	options, _, _ := unstructured.NestedStringSlice(spec, "goTemplateOptions")
	s := set{in, templating{goTemplate: spec["goTemplate"] == true, options: options}}
	for _, generator := range model.Maps(spec, "generators") {
		all, err := s.generate(generator)
		if err != nil {
			return nil, err
		}
		template := loader.MergeMaps(model.Table(spec, "template"), model.Table(generator, kindOf(generator), "template"))
		for _, params := range all {
			app, err := s.application(template, model.Text(spec, "templatePatch"), params)
			if err != nil {
				return nil, err
			}
			app.SetNamespace(obj.GetNamespace())
			if model.Value(spec, "syncPolicy", "preserveResourcesOnDeletion") != true && len(app.GetFinalizers()) == 0 {
				app.SetFinalizers([]string{deployer.ResourcesFinalizer})
			}
			if slices.ContainsFunc(apps, func(other *unstructured.Unstructured) bool { return other.GetName() == app.GetName() }) {
				return nil, fmt.Errorf("it generates two Applications named %s", app.GetName())
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

func (s set) application(template map[string]any, patch string, params parameters) (*unstructured.Unstructured, error) {
	filled, err := s.fill(template, params)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(filled)
	if err == nil && patch != "" {
		text, err = s.patched(text, patch, params)
	}
	if err != nil {
		return nil, err
	}
	app := &unstructured.Unstructured{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &app.Object); err != nil {
		return nil, err
	}
	app.SetGroupVersionKind(deployer.Application.WithVersion("v1alpha1"))
	if app.GetName() == "" {
		return nil, errors.New("it generates an Application with no name")
	}
	return app, nil
}

func (s set) patched(app []byte, patch string, params parameters) ([]byte, error) {
	patch, err := s.text(patch, params)
	if err != nil {
		return nil, err
	}
	text, err := yaml.YAMLToJSON([]byte(patch))
	if err != nil || string(text) == "null" {
		return app, err
	}
	return jsonpatch.MergePatch(app, text)
}

func kindOf(generator map[string]any) string {
	return cmp.Or(slices.DeleteFunc(slices.Sorted(maps.Keys(generator)), func(key string) bool { return key == "selector" })...)
}

func (s set) generate(generator map[string]any) (all []parameters, err error) {
	kind := kindOf(generator)
	spec := model.Table(generator, kind)
	switch kind {
	case "list":
		all, err = s.list(spec)
	case "git":
		all, err = s.git(spec)
	case "clusters":
		all, err = s.clusters(spec)
	case "matrix":
		all, err = s.matrix(model.Maps(spec, "generators"))
	case "merge":
		all, err = s.merge(spec)
	default:
		return nil, fmt.Errorf("%w: %s", ErrGenerator, kind)
	}
	if err != nil {
		return nil, err
	}
	selector, err := selectorOf(model.Table(generator, "selector"))
	return slices.DeleteFunc(all, func(params parameters) bool { return err != nil || !selector.Matches(labels.Set(flatten(params))) }), err
}

func selectorOf(fields map[string]any) (labels.Selector, error) {
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
		return nil, err
	}
	// A generator's parameters need not be valid labels.
	matches := labels.SelectorFromValidatedSet(selector.MatchLabels)
	selector.MatchLabels = nil
	expressions, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil, err
	}
	requirements, _ := expressions.Requirements()
	return matches.Add(requirements...), nil
}
