package export

// The parts of Flux's APIs that an export sets.

type reference struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

// cluster says where a HelmRelease or a Kustomization applies its objects, and as whom.
type cluster struct {
	KubeConfig         map[string]any `json:"kubeConfig,omitempty"`
	ServiceAccountName string         `json:"serviceAccountName,omitempty"`
}

type kustomizationSpec struct {
	cluster
	Interval      string      `json:"interval"`
	RetryInterval string      `json:"retryInterval"`
	Timeout       string      `json:"timeout"`
	SourceRef     reference   `json:"sourceRef"`
	Path          string      `json:"path"`
	Prune         bool        `json:"prune"`
	Wait          bool        `json:"wait,omitempty"`
	HealthChecks  []reference `json:"healthChecks,omitempty"`
	DependsOn     []reference `json:"dependsOn,omitempty"`
}

type helmReleaseSpec struct {
	Interval         string         `json:"interval"`
	ReleaseName      string         `json:"releaseName"`
	TargetNamespace  string         `json:"targetNamespace"`
	StorageNamespace string         `json:"storageNamespace"`
	Chart            *chartTemplate `json:"chart,omitempty"`
	ChartRef         *reference     `json:"chartRef,omitempty"`
	Install          table          `json:"install"`
	Upgrade          table          `json:"upgrade"`
	PostRenderers    []table        `json:"postRenderers,omitempty"`
	Values           map[string]any `json:"values,omitempty"`
	ValuesFrom       []reference    `json:"valuesFrom,omitempty"`
}

type chartTemplate struct {
	Spec chartSpec `json:"spec"`
}

type chartSpec struct {
	Chart             string    `json:"chart"`
	Version           string    `json:"version,omitempty"`
	SourceRef         reference `json:"sourceRef"`
	ReconcileStrategy string    `json:"reconcileStrategy,omitempty"`
}

// sourceSpec serves both a HelmRepository and an OCIRepository.
type sourceSpec struct {
	Interval        string     `json:"interval"`
	URL             string     `json:"url"`
	SecretRef       *reference `json:"secretRef,omitempty"`
	CertSecretRef   *reference `json:"certSecretRef,omitempty"`
	PassCredentials bool       `json:"passCredentials,omitempty"`
	Insecure        bool       `json:"insecure,omitempty"`
	Ref             table      `json:"ref,omitempty"`
	LayerSelector   table      `json:"layerSelector,omitempty"`
}
