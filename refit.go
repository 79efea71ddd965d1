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
)

// Result is what a command did or would do. It is also the CLI's JSON output;
// docs/formats.md describes its fields.
type Result = model.Result

// The parts of a [Result], and of progress.
type (
	Status      = model.Status
	Change      = model.Change
	Effect      = model.Effect
	Finding     = model.Finding
	Severity    = model.Severity
	ObjectID    = model.ObjectID
	Event       = model.Event
	Operator    = model.Operator
	Definition  = model.Definition
	Remedy      = model.Remedy
	Option      = model.Option
	Archive     = model.Archive
	Hidden      = model.Hidden
	HiddenField = model.HiddenField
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

// Migrate rewrites the objects of the named CRDs in their storage versions, and
// then trims storedVersions.
func Migrate(ctx context.Context, crds []string, opts Options) (*Result, error) {
	return opts.run("", func(req engine.Request) (*Result, error) { return engine.Migrate(ctx, req, crds) })
}

// Check says what a source's CRDs would do to the cluster's objects or, with
// CheckOptions.Old, to those of an older source. It writes nothing.
func Check(ctx context.Context, source string, opts CheckOptions) (*Result, error) {
	req, err := opts.request("release-name", opts.Old == "") // the name that helm template uses
	if err != nil {
		return nil, err
	}
	old := opts.SourceOptions
	old.Version = opts.OldVersion
	return engine.Check(ctx, req, engine.Comparison{
		New: opts.spec(source), Old: old.spec(opts.Old), KubeVersion: opts.KubeVersion,
		Objects: SourceOptions{Stdin: opts.Stdin}.spec(opts.Objects),
	})
}
