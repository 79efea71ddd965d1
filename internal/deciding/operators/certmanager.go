package operators

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
