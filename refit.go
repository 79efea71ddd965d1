// Package refit installs, upgrades, moves and removes Kubernetes operators
// without CRD conflicts, half-applied releases or lost objects. What it leaves
// is an ordinary Helm release.
//
// Every function returns a [Result] once it has made a plan, also together with
// an error. Cancelling the context before a run's commit point undoes the run,
// and the function returns when that is done.
package refit

import (
	"context"

	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/engine"
	"github.com/refit-k8s/refit/internal/doing/repository"
)

// Result is what a command did or would do. It is also the CLI's JSON output;
// docs/formats.md describes its fields.
type Result = model.Result

// The parts of a [Result], and of progress.
type (
	Status       = model.Status
	Change       = model.Change
	Effect       = model.Effect
	Finding      = model.Finding
	Severity     = model.Severity
	ObjectID     = model.ObjectID
	Event        = model.Event
	Operator     = model.Operator
	Definition   = model.Definition
	Remedy       = model.Remedy
	Option       = model.Option
	Archive      = model.Archive
	Hidden       = model.Hidden
	HiddenField  = model.HiddenField
	GuardedGroup = model.GuardedGroup
	Unit         = model.Unit
	Outlook      = model.Outlook
	FieldDiff    = model.FieldDiff
	FieldChange  = model.FieldChange
)

// The ways in which a command ends.
const (
	Planned   = model.Planned   // changes are pending; nothing was written
	Unchanged = model.Unchanged // there is nothing to do; nothing was written
	Blocked   = model.Blocked   // a finding stands in the way; nothing was written
	Done      = model.Done
	Undone    = model.Undone // the run failed, and the previous release is back
	Failed    = model.Failed
)

// Only a blocker stops a run.
const (
	Blocker = model.Blocker
	Warning = model.Warning
	Note    = model.Note
)

var (
	// ErrBlocked comes with a Result whose findings say what stands in the way.
	ErrBlocked = engine.ErrBlocked
	// ErrNoRelease says that the release does not exist.
	ErrNoRelease = history.ErrNoRelease
)

// Plan says what [Apply] would do and what stands in its way. It writes nothing.
func Plan(ctx context.Context, release, source string, opts ApplyOptions) (*Result, error) {
	opts.DryRun = true
	return Apply(ctx, release, source, opts)
}

// Drift compares the cluster with a release's deployed revision. It writes
// nothing. The changes are those that would put the revision back.
func Drift(ctx context.Context, release string, opts Options) (*Result, error) {
	return opts.run(release, func(req engine.Request) (*Result, error) { return engine.Drift(ctx, req) })
}

// Apply installs, upgrades or moves a release. The source is anything that Helm
// takes as a chart, a manifest (file, folder, URL or "-"), or a folder with a
// kustomization.
func Apply(ctx context.Context, release, source string, opts ApplyOptions) (*Result, error) {
	return opts.apply(ctx, release, source, false)
}

// Prepare does only the steps of [Apply] that Helm cannot, so that Helm's own
// upgrade --install of the same chart and values then succeeds.
func Prepare(ctx context.Context, release, source string, opts ApplyOptions) (*Result, error) {
	return opts.apply(ctx, release, source, true)
}

// Rollback takes a release back to a revision or, for 0, to the one that was
// deployed before the present one. CRDs stay as they are.
func Rollback(ctx context.Context, release string, revision int, opts Options) (*Result, error) {
	return opts.run(release, func(req engine.Request) (*Result, error) { return engine.Rollback(ctx, req, revision) })
}

// Uninstall removes a release. Its Namespaces, PersistentVolumes and PVCs stay,
// and so do its CRDs unless it is purged.
func Uninstall(ctx context.Context, release string, opts UninstallOptions) (*Result, error) {
	return opts.run(release, func(req engine.Request) (*Result, error) {
		cascade, err := opts.cascade()
		if err != nil {
			return nil, err
		}
		req.Cascade = cascade
		req.KeepHistory = opts.KeepHistory
		req.Purge = opts.Purge
		if opts.Purge {
			req.Confirm = opts.Confirm
		}
		return engine.Uninstall(ctx, req)
	})
}

// Doctor finds trouble with CRDs and releases across the cluster. It returns
// [ErrBlocked] if anything needs action.
func Doctor(ctx context.Context, opts DoctorOptions) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) {
		req.Confirm = opts.Confirm
		return engine.Doctor(ctx, req, opts.Fix, opts.KubeVersion)
	})
}

// Outdated fills in Result.Releases with how far a release, or for "" each, can
// be upgraded, and by which stops. It only reads.
func Outdated(ctx context.Context, release string, opts OutdatedOptions) (*Result, error) {
	return opts.run(release, func(req engine.Request) (*Result, error) {
		return engine.Outdated(ctx, req, opts.spec(opts.Chart), opts.AllNamespaces)
	})
}

// Migrate rewrites the objects of the named CRDs in their storage versions, and
// then trims storedVersions.
func Migrate(ctx context.Context, crds []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Migrate(ctx, req, crds) })
}

// Check says what is lost, what gets stuck and what changes if a repository that
// Flux, Argo CD or helmfile deploys is merged as it is. For any other source it says
// what the CRDs would do to objects. It compares with the cluster or, with
// CheckOptions.Old, with an older copy, and writes nothing.
func Check(ctx context.Context, source string, opts CheckOptions) (*Result, error) {
	req, err := opts.request("release-name", opts.Old == "") // the name that helm template uses
	if err != nil {
		return nil, err
	}
	old := opts.SourceOptions
	old.Version = opts.OldVersion
	return engine.Check(ctx, req, engine.Comparison{
		New: opts.spec(source), Old: old.spec(opts.Old), KubeVersion: opts.KubeVersion,
		Objects: SourceOptions{Stdin: opts.Stdin}.spec(opts.Objects), Destination: opts.Destination,
		Helmfile: repository.Helmfile{Environment: opts.Environment, Selectors: opts.Selectors, Binary: opts.HelmBinary, Trusted: opts.TrustHelmfile},
	})
}

// Guard has the API server refuse to delete the present and future CRDs of some
// API groups and their sub-groups, and returns once it does. With no groups it
// only fills in Result.Guards. It needs Kubernetes 1.30 or later.
func Guard(ctx context.Context, groups []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Guard(ctx, req, groups) })
}

// Unguard lifts the guards of some API groups and their sub-groups.
func Unguard(ctx context.Context, groups []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Unguard(ctx, req, groups) })
}

// BackupGroups is [Backup] for the CRDs of some API groups and their sub-groups, whoever installed them.
func BackupGroups(ctx context.Context, groups []string, file string, opts Options) (*Result, error) {
	opts.BackupFile = file
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.BackupGroups(ctx, req, groups) })
}

// Purge deletes the CRDs of some API groups and their sub-groups with all their
// objects, after a backup. It refuses those that a living release lists.
func Purge(ctx context.Context, groups []string, opts PurgeOptions) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) {
		req.Confirm = opts.Confirm
		return engine.Purge(ctx, req, groups)
	})
}

// Backup writes a release's CRDs, all their objects, and the objects that those
// own or name into a new file. For a folder it makes up the file's name.
func Backup(ctx context.Context, release, file string, opts Options) (*Result, error) {
	opts.BackupFile = file
	return opts.run(release, func(req engine.Request) (*Result, error) { return engine.Backup(ctx, req) })
}

// BackupsOptions are the options of [Backups].
type BackupsOptions struct {
	Options
	AllNamespaces bool
	// Delete, unless it is empty, names the backup to delete.
	Delete string
}

// Backups fills in Result.Archives with the backups that the cluster keeps of a release or, for "", of any.
func Backups(ctx context.Context, release string, opts BackupsOptions) (*Result, error) {
	return opts.run(release, func(req engine.Request) (*Result, error) {
		if opts.AllNamespaces {
			req.Release.Namespace = ""
		}
		return engine.Backups(ctx, req, opts.Delete)
	})
}

// Restore puts the objects of a backup back.
func Restore(ctx context.Context, file string, opts Options) (*Result, error) {
	return RestoreAll(ctx, []string{file}, opts)
}

// RestoreAll is [Restore] for several backups, such as the Backups of one
// [Result]. Of an object that more than one holds, the newest copy counts.
func RestoreAll(ctx context.Context, files []string, opts Options) (*Result, error) {
	return RestoreSaved(ctx, nil, files, opts)
}

// RestoreSaved is [RestoreAll] for backups that the cluster keeps in Options.Namespace, by
// the Name of their [Archive], together with any files.
func RestoreSaved(ctx context.Context, names, files []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Restore(ctx, req, files, names) })
}
