package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
