package refit

import (
	"io"
	"time"

	"k8s.io/client-go/rest"
)

// Options are what all commands share. The zero value does what the CLI does
// without flags.
type Options struct {
	// RESTConfig is the cluster. If it is nil, the cluster is found as Helm
	// finds it, through KUBECONFIG and the HELM_KUBE* variables.
	RESTConfig *rest.Config
	// Namespace is the release's. It defaults to the kubeconfig's or, with a
	// RESTConfig, to "default".
	Namespace string
	// Driver says where records are kept. It defaults to HELM_DRIVER.
	Driver string

	// Allow overrides checks, each as CHECK, CHECK=OBJECT or CHECK=RISK.
	Allow []string
	// DryRun stops after the plan.
	DryRun bool
	// ReadOnly is DryRun for a user who may only get and list. Immutable fields and validity are
	// judged without the server, and admission, quotas and RBAC permissions stay unchecked.
	ReadOnly bool
	// Diff fills in Change.Diff.
	Diff bool
	// DiffContext is the number of lines around a change in a diff. It defaults
	// to 3; a negative number shows whole objects.
	DiffContext *int
	// DiffFields fills in Change.Fields.
	DiffFields bool
	// NoWait does not wait for workloads, unless something is switched over to them.
	NoWait bool
	// WaitForJobs also waits until the release's Jobs have finished.
	WaitForJobs bool
	// WaitForResources also waits for custom resources, APIServices, PVCs and load
	// balancers. Otherwise those that are not ready are findings.
	WaitForResources bool
	// NoUndo leaves a failed run as it is.
	NoUndo  bool
	NoHooks bool
	// Timeout bounds each step and each hook. It defaults to five minutes.
	Timeout time.Duration
	// Concurrency is the most requests in flight. It defaults to 16.
	Concurrency int
	// HistoryMax is the most revisions kept. It defaults to HELM_MAX_HISTORY or
	// 10; a negative number keeps all.
	HistoryMax int
	// Description, if a revision is written, takes the place of Helm's usual one.
	Description string

	// BackupFile is the file or the folder that a backup goes to. Without it, a command
	// that deploys keeps it in the cluster, and any other in the user's state folder.
	BackupFile string
	NoBackup   bool
	// EncryptTo are the public keys, of age or SSH, to which every backup is
	// encrypted. It defaults to REFIT_ENCRYPT_TO.
	EncryptTo []string
	// IdentityFiles hold the private keys with which a restore opens encrypted backups.
	IdentityFiles []string

	// Progress is called with each event, never concurrently.
	Progress func(Event)

	// Helm, unless it is nil, makes [Apply], [Rollback] and [Uninstall] Helm's verbs.
	Helm *HelmOptions
}

// HelmOptions keep Helm 4's contract. Every run writes a revision and runs hooks, a wait and an undo are
// Helm's, and Result.HelmRelease is filled in. For Helm's defaults, also set NoWait and NoUndo.
type HelmOptions struct {
	// LegacyWait waits as --wait=legacy does, and not as the watcher.
	LegacyWait bool
	// CleanupOnFail, with NoUndo, deletes what a failed upgrade or rollback created.
	CleanupOnFail bool
	// ClientOnly, with DryRun, renders the result without lookup. An install then asks no cluster, and checks nothing.
	ClientOnly bool
	// Installing, unless it is nil, is called once or more if the release turns out not to exist.
	Installing func()
}

// SourceOptions say how to fetch a source and fill it in. The fields mean what
// Helm's flags of the same names do.
type SourceOptions struct {
	Version string
	Devel   bool
	Repo    string
	Verify  bool
	Keyring string

	Username, Password        string
	PassCredentials           bool
	CAFile, CertFile, KeyFile string
	InsecureSkipTLSVerify     bool
	PlainHTTP                 bool
	// These default to the user's Helm configuration.
	RegistryConfig, RepositoryConfig, RepositoryCache, ContentCache string

	ValueFiles                                   []string
	Set, SetString, SetFile, SetJSON, SetLiteral []string
	// Values are laid over all of the above.
	Values map[string]any

	DependencyUpdate, SkipSchemaValidation, EnableDNS, RenderSubchartNotes bool

	PostRenderer     string
	PostRendererArgs []string

	// Stdin is read for "-". It defaults to os.Stdin.
	Stdin io.Reader
}

// ApplyOptions are the options of [Plan] and [Apply].
type ApplyOptions struct {
	Options
	SourceOptions

	// From is the release, as [NAMESPACE/]NAME, that is renamed or moved into this one.
	From            string
	CreateNamespace bool
	// Labels are added to those of the release's record, which outlast upgrades.
	// The value "null" removes one.
	Labels map[string]string
	// OnlyCRDs and SkipCRDs take only the CRDs, or all but them. The rest is not pruned.
	OnlyCRDs, SkipCRDs bool
	// SkipCRDsFolder leaves out only a chart's crds/, as Helm's --skip-crds does.
	SkipCRDsFolder bool
	// InstallOnly fails if the release exists, and UpgradeOnly if it does not.
	InstallOnly, UpgradeOnly bool
	// Replace lets InstallOnly pass if the release's last revision failed.
	Replace bool
	// AssumeComing makes a missing namespace or custom kind a warning, since
	// another release may bring it. It counts only in a plan.
	AssumeComing bool
	// Expect, unless it is nil, is the result of an earlier [Plan]. The run is
	// blocked unless it would make the same changes to the same contents.
	Expect *Result
	// These treat the previous revision's values as Helm's flags do.
	ResetValues, ReuseValues, ResetThenReuseValues bool
}

// UninstallOptions are the options of [Uninstall].
type UninstallOptions struct {
	Options

	// Purge also deletes the release's CRDs with all their objects, after a backup.
	Purge bool
	// KeepHistory keeps the release's records, and marks the newest uninstalled.
	KeepHistory bool
	// Cascade is what becomes of the deleted objects' dependents: background,
	// which is the default, foreground or orphan. What holds data stays in any case.
	Cascade string
	// Confirm, unless it is nil, is shown a purge's plan and may refuse it.
	Confirm func(plan *Result) bool
}

// DoctorOptions are the options of [Doctor].
type DoctorOptions struct {
	Options

	// Fix makes the repairs that can lose nothing.
	Fix bool
	// KubeVersion also finds the releases that would break on that Kubernetes.
	KubeVersion string
	// Confirm, unless it is nil, is shown the repairs' plan and may refuse it.
	Confirm func(plan *Result) bool
}

// OutdatedOptions are the options of [Outdated]. Each release is tried with its own values.
type OutdatedOptions struct {
	Options
	SourceOptions

	// Chart is that of the one release: REPO/NAME, an oci:// reference, or a name in Repo.
	Chart         string
	AllNamespaces bool
}

// CheckOptions are the options of [Check].
type CheckOptions struct {
	Options
	SourceOptions

	// Old is a source to compare with in place of a cluster. It is rendered
	// with the same values, at OldVersion. For a repository it is the same path
	// in another checkout.
	Old, OldVersion string
	// Objects is a file or folder of objects to check.
	Objects string
	// KubeVersion is the Kubernetes to assume with Old. It defaults to the newest.
	KubeVersion string

	// Destination is the name or the URL by which Argo CD knows the cluster
	// that is checked. It defaults to the one that Argo CD runs in.
	Destination string
	// Environment and Selectors are passed on to helmfile.
	Environment string
	Selectors   []string
	// HelmBinary is what helmfile deploys with, if the helmfile does not name it.
	HelmBinary string
	// TrustHelmfile lets a helmfile run its hooks and programs, and read the
	// environment and any file.
	TrustHelmfile bool
}

// PurgeOptions are the options of [Purge].
type PurgeOptions struct {
	Options

	// Confirm, unless it is nil, is shown the plan and may refuse it.
	Confirm func(plan *Result) bool
}
