package source

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// newestKubernetes is the release of the Kubernetes libraries in go.mod.
const newestKubernetes = "1.37.0"

// clusterScoped are the built-in kinds that charts ship outside any namespace.
var clusterScoped = strings.Fields(`APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition
	DeviceClass FlowSchema IngressClass MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration
	Namespace Node PersistentVolume PodSecurityPolicy PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass
	ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttributesClass`)

// OfflineCatalog stands in for a cluster of some version, or of the newest. Its
// API versions are those of `helm template`.
func OfflineCatalog(kubeVersion string) (*model.Catalog, error) {
	v, err := common.ParseKubeVersion(cmp.Or(kubeVersion, newestKubernetes))
	if err != nil {
		return nil, fmt.Errorf("--kube-version %q is not a version such as 1.29", kubeVersion)
	}
	catalog := &model.Catalog{
		Server:      version.Info{GitVersion: v.Version, Major: v.Major, Minor: v.Minor},
		APIVersions: common.DefaultVersionSet,
		Kinds:       map[schema.GroupKind]model.Kind{},
	}
	known := append(slices.Collect(maps.Keys(scheme.Scheme.AllKnownTypes())), model.APIService.WithVersion("v1"), model.CRD.WithVersion("v1"))
	for _, gvk := range known {
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		catalog.Kinds[gvk.GroupKind()] = model.Kind{
			GroupKind: gvk.GroupKind(), Resource: plural.Resource, Namespaced: !slices.Contains(clusterScoped, gvk.Kind),
			Versions: append(catalog.Kinds[gvk.GroupKind()].Versions, gvk.Version),
		}
	}
	return catalog, nil
}

// Probe renders a chart offline so that the result depends on the values alone, which
// need not fit its schema. It is for comparing renders: its keys and passwords are none.
func (s *Source) Probe(ctx context.Context, t Target, values map[string]any) (*model.Rendered, error) {
	t.Lookup = nil
	t.rendering = rendering{skipSchema: true, seed: 'a'}
	return s.renderChart(ctx, t, values, nil, postRenderer{})
}

// steadyFuncs replace the template functions that answer otherwise each time. What goes into one still shows
// in its result. Passwords and keys are made of the seed, a letter from a to f. Certificates are the same for any.
func steadyFuncs(seed byte) template.FuncMap {
	letters := func(n int) string { return strings.Repeat(string(seed), n) }
	funcs := template.FuncMap{
		"now":           func() time.Time { return time.Unix(0, 0) },
		"uuidv4":        func() string { return letters(8) + "-aaaa-4aaa-aaaa-aaaaaaaaaaaa" },
		"randInt":       func(least, _ int) int { return least },
		"randNumeric":   func(n int) string { return strings.Repeat(string(seed-'a'+'1'), n) },
		"randBytes":     func(n int) string { return base64.StdEncoding.EncodeToString([]byte(letters(n))) },
		"shuffle":       func(text string) string { return text },
		"genPrivateKey": func(string) string { return "generated" + letters(1) },
		"keys":          sortedKeys,
		"values":        sortedValues,
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii"} {
		funcs[name] = letters
	}
	for _, name := range []string{"bcrypt", "htpasswd", "encryptAES"} {
		funcs[name] = func(inputs ...string) string {
			return base64.StdEncoding.EncodeToString([]byte(strings.Join(inputs, ":")))
		}
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		funcs[name] = steadyCertificate
		funcs[name+"WithKey"] = steadyCertificate
	}
	return funcs
}

// steadyCertificate passes on the keys that it is given, and not the names, which a certificate makes public.
func steadyCertificate(inputs ...any) struct{ Cert, Key string } {
	key := "generated"
	for _, input := range inputs {
		if text := fmt.Sprint(input); strings.Contains(text, "-----") {
			key += "\n" + text
		}
	}
	return struct{ Cert, Key string }{"generated", key}
}

func sortedKeys(tables ...map[string]any) (keys []string) {
	for _, table := range tables {
		keys = append(keys, slices.Sorted(maps.Keys(table))...)
	}
	return keys
}

func sortedValues(table map[string]any) []any {
	return model.Map(sortedKeys(table), func(key string) any { return table[key] })
}
