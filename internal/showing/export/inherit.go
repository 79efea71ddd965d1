package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// tookOver marks a HelmRelease that holds the settings of the one that it replaced.
// It lists the CRD switches that refit turned off, which are not among those settings.
const tookOver = "refit-k8s.github.io/took-over"

type takeoverNote struct {
	TurnedOff []source.ValuePath `json:"turnedOff,omitempty"`
}

// values returns h's values as they were before any export.
func (h *helmRelease) values() (map[string]any, error) {
	var note takeoverNote
	if text, found := h.Annotations[tookOver]; found {
		if err := json.Unmarshal([]byte(text), &note); err != nil || slices.ContainsFunc(note.TurnedOff, func(p source.ValuePath) bool { return len(p) == 0 }) {
			return nil, fmt.Errorf("the annotation %s of %s is damaged; restore it from Git", tookOver, h)
		}
	}
	values := h.Spec.Values
	for _, path := range note.TurnedOff {
		values = path.Set(values, true)
	}
	return values, nil
}

// inherit returns the replaced HelmRelease with the chart, the values and the CRD policy of next.
// The fields of its identity stay as they are, also those that it leaves to Flux's defaults.
func (f flux) inherit(next object[helmReleaseSpec]) object[map[string]any] {
	old, _, _ := unstructured.NestedMap(f.replaced.body, "spec")
	f.warnOfSettings(old)
	skip := map[string]any{"crds": "Skip"}
	spec := loader.MergeMaps(loader.MergeMaps(map[string]any{"interval": fluxInterval}, old), map[string]any{"install": skip, "upgrade": skip})
	for _, key := range []string{"chart", "chartRef", "values"} {
		delete(spec, key)
	}
	if next.Spec.Chart != nil {
		spec["chart"] = next.Spec.Chart
	} else {
		spec["chartRef"] = next.Spec.ChartRef
	}
	if len(next.Spec.Values) > 0 {
		spec["values"] = next.Spec.Values
	}
	for _, ref := range next.Spec.ValuesFrom { // last, since they win over the others as the values did
		refs, _ := spec["valuesFrom"].([]any)
		refs = slices.DeleteFunc(refs, func(old any) bool { return slices.Equal(encode(old), encode(ref)) })
		spec["valuesFrom"] = append(refs, ref)
	}
	for _, remover := range next.Spec.PostRenderers {
		renderers, _ := spec["postRenderers"].([]any)
		if !slices.ContainsFunc(renderers, func(r any) bool { return slices.Equal(encode(r), encode(remover)) }) {
			spec["postRenderers"] = append(renderers, remover)
		}
	}
	metadata := metav1.ObjectMeta{
		Name: f.replaced.Name, Namespace: f.replaced.Namespace, Labels: lasting(f.replaced.Labels), Annotations: lasting(f.replaced.Annotations),
	}
	maps.Copy(metadata.Annotations, next.Metadata.Annotations)
	metadata.Annotations[tookOver] = f.takeoverNote()
	return object[map[string]any]{next.APIVersion, next.Kind, metadata, spec}
}

// lasting leaves out the marks of whatever applied an object, and requests to reconcile it.
func lasting(marks map[string]string) map[string]string {
	kept := labels.Merge(marks, nil)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return releaseMark.MatchString(key) || strings.HasPrefix(key, "reconcile.fluxcd.io/")
	})
	return kept
}

func (f flux) takeoverNote() string {
	var note takeoverNote
	source.Leaves(f.values, nil, func(path source.ValuePath, value any) {
		if given, _, _ := unstructured.NestedFieldNoCopy(f.input.values, path...); value == false && given != false {
			note.TurnedOff = append(note.TurnedOff, path)
		}
	})
	return string(toJSON(note))
}

// warnOfSettings names the settings of the old spec that will not work as they did.
func (f flux) warnOfSettings(spec map[string]any) {
	h := f.replaced
	if lost := lostSettings(spec, f.source.IsChart()); len(lost) > 0 {
		f.warn("The export leaves out %s of %s.", strings.Join(lost, ", "), h)
	}
	if spec["valuesFrom"] != nil {
		f.warn("The export keeps spec.valuesFrom, which refit cannot read. If those values turn CRDs on or change them, pass the same with --set.")
	}
	if spec["suspend"] == true {
		f.note("%s is suspended, and stays so.", h)
	}
	// An object from a cluster has been through substitution.
	if h.UID == "" && h.Annotations[fluxSubstitute] != "disabled" {
		var variables []string
		source.Leaves(spec, source.ValuePath{"spec"}, func(path source.ValuePath, value any) {
			if path[1] != "chart" && path[1] != "chartRef" && strings.Contains(fmt.Sprint(value), "${") {
				variables = append(variables, path.String())
			}
		})
		if len(variables) > 0 {
			f.warn("Flux substitutes no variables in the export, so ${...} stays as it is in %s. To have them filled in, %s.", model.Few(variables), h.askCluster())
		}
	}
}

// lostSettings lists what goes with the old chart's source.
func lostSettings(spec map[string]any, takesValues bool) (lost []string) {
	paths := []string{"chart.metadata", "chart.spec.valuesFile", "chart.spec.valuesFiles", "chart.spec.verify"}
	if !takesValues {
		paths = append(paths, "values")
	}
	for _, path := range paths {
		if value, _, _ := unstructured.NestedFieldNoCopy(spec, strings.Split(path, ".")...); value != nil {
			lost = append(lost, "spec."+path)
		}
	}
	return lost
}
