package operators

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const certManagerGroup = "cert-manager.io"

var (
	certificateKind   = schema.GroupKind{Group: certManagerGroup, Kind: "Certificate"}
	issuerKind        = schema.GroupKind{Group: certManagerGroup, Kind: "Issuer"}
	clusterIssuerKind = schema.GroupKind{Group: certManagerGroup, Kind: "ClusterIssuer"}
)

var certManager = operator{
	home:       certManagerHome,
	needs:      certManagerNeeds,
	readers:    []Reader{{clusterIssuerKind, certManagerSecrets}, {issuerKind, certManagerSecrets}, {certificateKind, certManagerSecrets}},
	referredTo: []schema.GroupKind{clusterIssuerKind, issuerKind},
	runs:       isCertManager,
	advise:     certManagerAdvice,
}

// isCertManager reports whether obj is cert-manager's controller or one of its CRDs.
func isCertManager(obj *unstructured.Unstructured) bool {
	id := model.IDOf(obj)
	return model.Is(id, model.CRD) && strings.HasSuffix(id.Name, "s."+certManagerGroup) ||
		model.Is(id, model.Deployment) && obj.GetLabels()["app.kubernetes.io/name"] == "cert-manager"
}

func certManagerHome(release model.ReleaseID, objects []model.Object) string {
	home := ""
	for _, o := range objects {
		if isCertManager(o.Body) && !model.Is(o.ID, model.CRD) {
			home = release.Namespace
		}
	}
	for _, o := range objects {
		for _, container := range model.Maps(o.Body.Object, "spec", "template", "spec", "containers") {
			args, _, _ := unstructured.NestedStringSlice(container, "args")
			for _, arg := range args {
				if value, found := strings.CutPrefix(arg, "--cluster-resource-namespace="); found {
					return strings.ReplaceAll(value, "$(POD_NAMESPACE)", o.ID.Namespace)
				}
			}
		}
	}
	return home
}

func certManagerAdvice(live, next *unstructured.Unstructured) *Advisory {
	const label = "app.kubernetes.io/version"
	rotates := version.MajorMinor(1, 18)
	from, fromErr := version.ParseGeneric(live.GetLabels()[label])
	to, toErr := version.ParseGeneric(next.GetLabels()[label])
	if !isCertManager(next) || fromErr != nil || toErr != nil || from.AtLeast(rotates) || !to.AtLeast(rotates) {
		return nil
	}
	return &Advisory{Kind: certificateKind, Inspect: unsetRotation}
}

func unsetRotation(certificate *unstructured.Unstructured) []model.Finding {
	if model.Value(certificate.Object, "spec", "isCA") != true || model.Text(certificate.Object, "spec", "privateKey", "rotationPolicy") != "" {
		return nil
	}
	return []model.Finding{check.KeyRotation.At("spec.privateKey.rotationPolicy").Warn(model.IDOf(certificate),
		"From cert-manager 1.18 this CA gets a new private key at each renewal, since it sets no rotationPolicy.",
		"set spec.privateKey.rotationPolicy to Never to keep the key, or to Always to accept this.")}
}

// certManagerNeeds follows the chain from each ClusterIssuer: its Secrets, the
// Certificates that renew those, their Issuers, and those Issuers' Secrets.
func certManagerNeeds(objects []*unstructured.Unstructured) (needs []Need) {
	var visit func(obj *unstructured.Unstructured)
	var add func(need Need)
	add = func(need Need) {
		if slices.ContainsFunc(needs, func(known Need) bool { return known.In("") == need.In("") }) {
			return
		}
		needs = append(needs, need)
		for _, obj := range objects {
			switch id := model.IDOf(obj); {
			case model.Is(id, need.Kind) && id.Name == need.Name:
				visit(obj)
			case need.Kind == model.Secret && model.Is(id, certificateKind) && model.Text(obj.Object, "spec", "secretName") == need.Name:
				add(Need{certificateKind, id.Name, need.By, true})
			}
		}
	}
	visit = func(obj *unstructured.Unstructured) {
		by := model.IDOf(obj)
		for _, name := range certManagerSecrets(obj) {
			add(Need{model.Secret, name, by, true})
		}
		for _, name := range references(obj, func(key string) bool { return key == "serviceAccountRef" }) {
			add(Need{model.ServiceAccount, name, by, false})
		}
		if issuer, name := issuerOf(obj); name != "" && !strings.Contains(issuer.Kind, "Cluster") {
			add(Need{issuer, name, by, issuer == issuerKind}) // what another project's issuer needs is unknown
		}
	}
	for _, obj := range objects {
		if obj.GetNamespace() == "" {
			visit(obj)
		}
	}
	return needs
}

func issuerOf(certificate *unstructured.Unstructured) (kind schema.GroupKind, name string) {
	ref := func(field string) string { return model.Text(certificate.Object, "spec", "issuerRef", field) }
	if len(validation.IsDNS1123Subdomain(ref("name"))) > 0 {
		return kind, ""
	}
	return schema.GroupKind{Group: cmp.Or(ref("group"), issuerKind.Group), Kind: cmp.Or(ref("kind"), issuerKind.Kind)}, ref("name")
}

// certManagerSecrets goes by the shape of a reference, not by a list of paths:
// every DNS provider adds its own, and webhook solvers' are free-form.
func certManagerSecrets(obj *unstructured.Unstructured) []string {
	return references(obj, func(key string) bool {
		return strings.Contains(strings.ToLower(key), "secret") || key == "credentialsRef"
	})
}

// references returns the names under some keys of a spec, each either {name: NAME} or a secretName.
func references(obj *unstructured.Unstructured, refers func(key string) bool) (names []string) {
	var walk func(key string, node any)
	walk = func(key string, node any) {
		switch node := node.(type) {
		case string:
			if key == "secretName" && refers(key) {
				names = append(names, node)
			}
		case []any:
			for _, item := range node {
				walk(key, item)
			}
		case map[string]any:
			if name, ok := node["name"].(string); ok && refers(key) {
				names = append(names, name)
			}
			for key, item := range node {
				walk(key, item)
			}
		}
	}
	walk("spec", obj.Object["spec"])
	// An object may hold any text there, and asking for a name that no object can have is an error.
	names = slices.DeleteFunc(names, func(name string) bool { return len(validation.IsDNS1123Subdomain(name)) > 0 })
	slices.Sort(names)
	return slices.Compact(names)
}
