package export

import (
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/cert"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

var (
	// releaseMark matches the labels and annotations that tie an object to one installation.
	releaseMark = regexp.MustCompile(`^(app\.kubernetes\.io/(instance|managed-by)|heritage|release|chart|helm\.sh/(chart|hook.*)|` +
		`meta\.helm\.sh/.*|(helm|kustomize)\.toolkit\.fluxcd\.io/(name|namespace)|argocd\.argoproj\.io/(instance|tracking-id|hook.*)|` +
		regexp.QuoteMeta(manifest.LastApplied) + `)$`)
	// helmAction tells a chart's placeholder from an annotation that merely has braces in it.
	helmAction = regexp.MustCompile(`\{\{[^}]*(\.(Values|Release|Chart|Capabilities)\b|\b(template|include) ")`)
	injector   = regexp.MustCompile(`/inject-(ca-from|apiserver-ca|cabundle)`)
)

// clean returns a copy of a CRD with only what holds for every installation.
// again is the same CRD from another render.
func (in *input) clean(body, again *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if err := checkCRD(body); err != nil {
		return nil, fmt.Errorf("%s %q: %w", model.CRD.Kind, body.GetName(), err)
	}
	out := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": body.GetAPIVersion(), "kind": body.GetKind(), "spec": body.DeepCopy().Object["spec"],
	}}
	name := body.GetName()
	out.SetName(name)
	out.SetLabels(in.cleanTable(name, "label", body.GetLabels(), again.GetLabels(), func(s string) bool { return strings.Contains(s, "{{") }))
	out.SetAnnotations(in.cleanTable(name, "annotation", body.GetAnnotations(), again.GetAnnotations(), helmAction.MatchString))
	in.cleanBundle(out, again)
	return out, nil
}

// checkCRD also makes sure that the name is safe as a file's.
func checkCRD(body *unstructured.Unstructured) error {
	want := model.Text(body.Object, "spec", "names", "plural") + "." + model.Text(body.Object, "spec", "group")
	conversion, _, _ := unstructured.NestedFieldNoCopy(body.Object, "spec", "conversion")
	switch typos := crd.Typos(body); {
	case strings.Contains(body.GetName()+want, "{{"):
		return errors.New("its name is template text; export from the chart")
	case len(validation.IsDNS1123Subdomain(body.GetName())) > 0 || body.GetName() != want:
		return errors.New("its name must be spec.names.plural, a dot and spec.group, in lower case")
	case strings.Contains(fmt.Sprint(withoutBundle(conversion)), "{{"):
		return errors.New("spec.conversion holds template text; export from the chart, which fills it in")
	case len(typos) > 0:
		return fmt.Errorf("no Kubernetes has the field %s; check the spelling and the indentation", model.Few(typos))
	}
	return nil
}

func withoutBundle(conversion any) (values []any) {
	table, _ := conversion.(map[string]any)
	source.Leaves(table, nil, func(path source.ValuePath, value any) {
		if path[len(path)-1] != "caBundle" {
			values = append(values, value)
		}
	})
	return values
}

func (in *input) cleanTable(name, noun string, table, again map[string]string, isTemplate func(string) bool) map[string]string {
	var kept map[string]string
	var templates, random []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch value := table[key]; {
		case strings.Contains(key, "{{") || isTemplate(value):
			templates = append(templates, key)
		case releaseMark.MatchString(key):
		case value != again[key]:
			random = append(random, key)
		case kept == nil:
			kept = map[string]string{key: value}
		default:
			kept[key] = value
		}
	}
	if len(templates) > 0 {
		in.warn("%s: left out %s with template text: %s.", name, model.Count(len(templates), noun), strings.Join(templates, ", "))
	}
	if len(random) > 0 {
		in.warn("%s: left out %s that each render makes anew: %s.", name, model.Count(len(random), noun), strings.Join(random, ", "))
	}
	return kept
}

// clientConfig returns the conversion webhook's address in a CRD of either API version, or nil.
func clientConfig(body *unstructured.Unstructured) map[string]any {
	for _, path := range [][]string{{"spec", "conversion", "webhook", "clientConfig"}, {"spec", "conversion", "webhookClientConfig"}} {
		if config := model.Table(body.Object, path...); config != nil {
			return config
		}
	}
	return nil
}

// cleanBundle removes a caBundle that is not the webhook's real one. Left in,
// it would overwrite the injected one at every sync.
func (in *input) cleanBundle(body, again *unstructured.Unstructured) {
	config := clientConfig(body)
	bundle := model.Text(config, "caBundle")
	injected := slices.ContainsFunc(slices.Collect(maps.Keys(body.GetAnnotations())), injector.MatchString)
	switch {
	case bundle == "":
	case injected || !trustsSomething(bundle):
		in.note("%s: left out the conversion webhook's caBundle, which is a placeholder.", body.GetName())
	case bundle != model.Text(clientConfig(again), "caBundle"):
		in.warn("%s: left out the conversion webhook's caBundle, which each render makes anew. Conversion fails until "+
			"something injects one; give the chart a fixed certificate or a CA injector.", body.GetName())
	default:
		return
	}
	delete(config, "caBundle")
}

// trustsSomething reports whether a bundle holds a certificate that has not expired.
func trustsSomething(bundle string) bool {
	data, err := base64.StdEncoding.DecodeString(bundle)
	if err != nil {
		return false
	}
	certificates, _ := cert.ParseCertsPEM(data) // a placeholder gives none
	return slices.ContainsFunc(certificates, func(c *x509.Certificate) bool { return c.NotAfter.After(time.Now()) })
}
