package owner

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Manager is an owner other than a Helm release. The zero Manager is none.
type Manager struct {
	Kind Kind
	Name string
}

// Kind is that of a Manager, as a message puts it.
type Kind string

// The first three deploy from Git.
const (
	HelmRelease   Kind = "Flux HelmRelease"
	Kustomization Kind = "Flux Kustomization"
	Application   Kind = "Argo CD Application"
	Controller    Kind = "its controller,"
	OLM           Kind = "OLM"
	AddOnManager  Kind = "the cluster's add-on manager"
)

const (
	kustomizationName      = "kustomize.toolkit.fluxcd.io/name"
	kustomizationNamespace = "kustomize.toolkit.fluxcd.io/namespace"
	kustomizationPrune     = "kustomize.toolkit.fluxcd.io/prune"
	helmReleaseName        = "helm.toolkit.fluxcd.io/name"
	helmReleaseNamespace   = "helm.toolkit.fluxcd.io/namespace"
	argoTrackingID         = "argocd.argoproj.io/tracking-id"
	argoInstance           = "argocd.argoproj.io/instance"
	argoSyncOptions        = "argocd.argoproj.io/sync-options"
)

// managerOf tries first the marks that no chart sets. A controller often copies the others to what it makes.
func managerOf(obj metav1.Object) Manager {
	labels := obj.GetLabels()
	application, _, _ := strings.Cut(obj.GetAnnotations()[argoTrackingID], ":")
	controller := metav1.GetControllerOf(obj)
	switch {
	case labels[kustomizationName] != "":
		return Manager{Kustomization, fluxName(labels[kustomizationNamespace], labels[kustomizationName])}
	case application != "":
		return Manager{Application, application}
	case controller != nil:
		return Manager{Controller, controller.Kind + " " + controller.Name}
	case labels[helmReleaseName] != "":
		return Manager{HelmRelease, fluxName(labels[helmReleaseNamespace], labels[helmReleaseName])}
	case labels[argoInstance] != "" || writtenBy(obj, "argocd-controller", "argocd-application-controller"):
		// Before version 3, Argo CD tracks by the label that charts set too. It marks no CRD, so that may have no name.
		return Manager{Application, cmp.Or(labels[argoInstance], labels[instance])}
	case labels["addonmanager.kubernetes.io/mode"] != "" || writtenBy(obj, "eks"):
		return Manager{Kind: AddOnManager}
	}
	for key := range labels {
		if key == "olm.managed" || key == "olm.owner" || strings.HasPrefix(key, "operators.coreos.com/") {
			return Manager{Kind: OLM}
		}
	}
	return Manager{}
}

func fluxName(namespace, name string) string { return strings.TrimPrefix(namespace+"/"+name, "/") }

func writtenBy(obj metav1.Object, fieldManagers ...string) bool {
	return slices.ContainsFunc(fieldManagersOf(obj), func(name string) bool { return slices.Contains(fieldManagers, name) })
}

// fieldManagersOf spares an Unstructured the conversion of all its managed fields.
func fieldManagersOf(obj metav1.Object) []string {
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		return model.Map(model.Maps(whole.Object, "metadata", "managedFields"), func(entry map[string]any) string { return model.Text(entry, "manager") })
	}
	return model.Map(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) string { return entry.Manager })
}

// ManagerOf returns the HelmRelease that made a living release. Flux adds its labels in a post-renderer, so the stored manifest has them.
func ManagerOf(h *model.History) Manager {
	if !h.Living() {
		return Manager{}
	}
	for _, r := range slices.Backward(h.Current) {
		for _, o := range r.Objects {
			if manager := managerOf(o.Body); manager.Kind == HelmRelease {
				return manager
			}
		}
	}
	return Manager{}
}

// GitOps reports whether the manager is Flux or Argo CD.
func (m Manager) GitOps() bool {
	return m.Kind == HelmRelease || m.Kind == Kustomization || m.Kind == Application
}

// Deployed reports whether an object with some manager is among those that m has deployed. Argo CD marks no CRD.
func (m Manager) Deployed(id model.ObjectID, its Manager) bool {
	return m.GitOps() && (m == its || m.Kind == Application && its.Kind == Application && model.Is(id, model.CRD))
}

// deletes reports whether deleting the manager takes obj along.
func (m Manager) deletes(obj metav1.Object) bool {
	return m.Name != "" && !fluxKeeps(obj) && !strings.Contains(obj.GetAnnotations()[argoSyncOptions], "Delete=false") || !m.GitOps()
}

// StopPruning returns the annotation that would stop the manager from pruning obj, or "" if it does not.
func (m Manager) StopPruning(obj metav1.Object) string {
	options := obj.GetAnnotations()[argoSyncOptions]
	switch {
	case m.Kind == Kustomization && !fluxKeeps(obj):
		return kustomizationPrune + ": disabled"
	case m.Kind == Application && m.Name != "" && !strings.Contains(options, "Prune=false") && !strings.Contains(options, "Prune=confirm"):
		return argoSyncOptions + ": Prune=false"
	}
	return ""
}

func fluxKeeps(obj metav1.Object) bool {
	return obj.GetAnnotations()[kustomizationPrune] == "disabled" || obj.GetLabels()[kustomizationPrune] == "disabled"
}

func (m Manager) String() string {
	if m == (Manager{Kind: Application}) {
		return "Argo CD"
	}
	return strings.TrimSpace(string(m.Kind) + " " + m.Name)
}
