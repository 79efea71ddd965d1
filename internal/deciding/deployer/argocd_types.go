package deployer

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kustypes "sigs.k8s.io/kustomize/api/types"
)

// Argo CD's module cannot be imported without all of Kubernetes, so these are the parts of its types that refit reads.

// App is an Application.
type App struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Source         *AppSource     `json:"source"`
		Sources        []AppSource    `json:"sources"`
		SourceHydrator map[string]any `json:"sourceHydrator"`
		Destination    struct {
			Server    string `json:"server"`
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"destination"`
		SyncPolicy struct {
			Automated *struct {
				Enabled    *bool `json:"enabled"`
				Prune      bool  `json:"prune"`
				AllowEmpty bool  `json:"allowEmpty"`
			} `json:"automated"`
			SyncOptions []string `json:"syncOptions"`
		} `json:"syncPolicy"`
		IgnoreDifferences []AppIgnored `json:"ignoreDifferences"`
	} `json:"spec"`
	Status struct {
		Resources []struct {
			Group     string `json:"group"`
			Kind      string `json:"kind"`
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
			Hook      bool   `json:"hook"`
		} `json:"resources"`
	} `json:"status"`
}

// AppIgnored names fields whose differences Argo CD ignores. Group and Kind are patterns.
type AppIgnored struct {
	Group                 string   `json:"group"`
	Kind                  string   `json:"kind"`
	Name                  string   `json:"name"`
	Namespace             string   `json:"namespace"`
	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// AllSources returns spec.sources, or else spec.source.
func (a *App) AllSources() []AppSource {
	if len(a.Spec.Sources) > 0 || a.Spec.Source == nil {
		return slices.Clone(a.Spec.Sources)
	}
	return []AppSource{*a.Spec.Source}
}

// AppSource is one source of an Application.
type AppSource struct {
	RepoURL        string         `json:"repoURL"`
	TargetRevision string         `json:"targetRevision"`
	Path           string         `json:"path"`
	Chart          string         `json:"chart"`
	Ref            string         `json:"ref"`
	Helm           *AppHelm       `json:"helm"`
	Kustomize      *AppKustomize  `json:"kustomize"`
	Directory      *AppDirectory  `json:"directory"`
	Plugin         map[string]any `json:"plugin"`
}

// AppHelm is how a source's chart is rendered.
type AppHelm struct {
	ReleaseName             string             `json:"releaseName"`
	Namespace               string             `json:"namespace"`
	KubeVersion             string             `json:"kubeVersion"`
	APIVersions             []string           `json:"apiVersions"`
	ValueFiles              []string           `json:"valueFiles"`
	IgnoreMissingValueFiles bool               `json:"ignoreMissingValueFiles"`
	Values                  string             `json:"values"`
	ValuesObject            map[string]any     `json:"valuesObject"`
	Parameters              []AppParameter     `json:"parameters"`
	FileParameters          []AppFileParameter `json:"fileParameters"`
	SkipCrds                bool               `json:"skipCrds"`
	SkipSchemaValidation    bool               `json:"skipSchemaValidation"`
}

// AppParameter is a --set.
type AppParameter struct {
	Name        string `json:"name"`
	Value       string `json:"value"`
	ForceString bool   `json:"forceString"`
}

// AppFileParameter is a --set-file.
type AppFileParameter struct {
	Name string `json:"name"`
	Path string `json:"path"`
}

// AppKustomize is what Argo CD edits into a source's kustomization.
type AppKustomize struct {
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Namespace               string            `json:"namespace"`
	Images                  []string          `json:"images"`
	CommonLabels            map[string]string `json:"commonLabels"`
	LabelWithoutSelector    bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates   bool              `json:"labelIncludeTemplates"`
	CommonAnnotations       map[string]string `json:"commonAnnotations"`
	Patches                 []kustypes.Patch  `json:"patches"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
	Replicas                []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
}

// AppDirectory says which of a folder's files are manifests.
type AppDirectory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}
