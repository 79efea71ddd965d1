package refit

import (
	"context"

	"github.com/refit-k8s/refit/internal/doing/engine"
)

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
