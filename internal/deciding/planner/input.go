package planner

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/showing/redact"
)

// Mode is the kind of plan.
type Mode int

// The kinds of plan.
const (
	Apply     Mode = iota
	Rollback       // to Input.Target
	Undo           // of History's pending revision
	Uninstall      // Source supplies the delete hooks alone
	Check          // CRDs against a cluster or an older source, with no release
	Backup         // of all that hangs on the release's CRDs
	Migrate        // the live CRDs in Source, with no release
)

// Half selects a part of the source.
type Half int

// The half that is left out is neither applied nor pruned.
const (
	Whole Half = iota
	OnlyCRDs
	SkipCRDs
)

// Options are the user's choices.
type Options struct {
	Half            Half
	Prepare         bool // of an Apply, do only what Helm cannot
	Purge           bool // in an Uninstall, delete the CRDs too
	NoHooks         bool
	Wait            bool
	CreateNamespace bool
	NoBackup        bool
	Diff            bool
	HistoryMax      int // 0 keeps all
	Allow           check.Allowances
	Labels          map[string]string // added to the record's
}

// Input is what a plan starts from.
type Input struct {
	Mode    Mode
	History *model.History
	From    *model.History // the release that moves into this one, or nil
	Source  *model.Rendered
	Target  *model.Record // the revision that a rollback or an undo restores
	Moved   *model.Record // for an undo: the release that was being moved, or nil
	Catalog *model.Catalog
	Storage schema.GroupKind // the kind that holds records, if any does
	Offline bool             // what is observed is an older source, not a cluster
	Now     time.Time
	Secrets *redact.Secrets
	Options
}
