package source

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// rendering holds Helm's --skip-schema-validation, --enable-dns and --render-subchart-notes.
type rendering struct {
	skipSchema, dns, subchartNotes bool
	steady                         bool // for a Probe
}

// notes has the chart's own first. Helm's order is random, which would make every run a change.
func (r rendering) notes(ch *chart.Chart, files map[string]string) string {
	own := path.Join(ch.Name(), "templates", "NOTES.txt")
	all := []string{files[own]}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if r.subchartNotes && name != own && strings.HasSuffix(name, "NOTES.txt") {
			all = append(all, files[name])
		}
	}
	return strings.Join(slices.DeleteFunc(all, func(text string) bool { return text == "" }), "\n")
}

// offline renders as helm template does, where lookup finds nothing. sought may be nil.
func (r rendering) offline(ctx context.Context, ch *chart.Chart, top common.Values, sought func(kind, namespace, name string)) (map[string]string, error) {
	e := engine.Engine{EnableDNS: r.dns}
	if r.steady {
		e.CustomTemplateFuncs = steadyFuncs()
	} else if sought != nil {
		e.CustomTemplateFuncs = template.FuncMap{"lookup": func(_, kind, namespace, name string) map[string]any {
			sought(kind, namespace, name)
			return map[string]any{}
		}}
	}
	return e.RenderWithContext(ctx, ch, top)
}

// withLookup renders for a cluster. Helm's engine takes a provider or DNS, and not both.
func (r rendering) withLookup(ctx context.Context, ch *chart.Chart, top common.Values, cluster engine.ClientProvider) (map[string]string, error) {
	if !r.dns {
		return engine.RenderWithClientProvider(ch, top, cluster)
	}
	lookup := func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		all, namespaced, err := cluster.GetClientFor(apiVersion, kind)
		if err != nil {
			return nil, err
		}
		if namespaced && namespace != "" {
			return lookUp(ctx, all.Namespace(namespace), name)
		}
		return lookUp(ctx, all, name)
	}
	return engine.Engine{EnableDNS: true, CustomTemplateFuncs: template.FuncMap{"lookup": lookup}}.RenderWithContext(ctx, ch, top)
}

// reader is the part of a client that cannot write.
type reader interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions, subresources ...string) (*unstructured.Unstructured, error)
	List(ctx context.Context, opts metav1.ListOptions) (*unstructured.UnstructuredList, error)
}

// lookUp returns an object or, without a name, a list. What is absent is empty.
func lookUp(ctx context.Context, client reader, name string) (_ map[string]any, err error) {
	var found runtime.Unstructured
	if name == "" {
		found, err = client.List(ctx, metav1.ListOptions{})
	} else {
		found, err = client.Get(ctx, name, metav1.GetOptions{})
	}
	switch {
	case apierrors.IsNotFound(err):
		return map[string]any{}, nil
	case err != nil:
		return nil, err
	}
	return found.UnstructuredContent(), nil
}
