package outline

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Fate is what a run does with an object, and why.
type Fate struct{ action, Reason string }

// The first four are written, and listed under these words. Those after Unchanged are left alone.
var (
	Create    = Fate{action: plan.Creates}
	Update    = Fate{action: plan.Updates}
	Adopt     = Fate{action: plan.Adopts}
	Replace   = Fate{action: plan.Replaces}
	Unchanged = Fate{action: "unchanged"}
	Shared    = Fate{action: "shared"}     // another owner keeps it, so the record does not list it
	StaysLive = Fate{action: "stays live"} // the CRD stays as it is while the rest goes back
	Skipped   = Fate{action: "skipped"}    // it is not this command's to write
	Blocked   = Fate{action: "blocked"}    // a finding that stands says why it cannot be written
)

// Because returns the fate with the reason that a report gives.
func (f Fate) Because(reason string) Fate { return Fate{f.action, reason} }

// Is reports whether the fate is any of some, for whatever reason.
func (f Fate) Is(some ...Fate) bool { return slices.Contains(some, Fate{action: f.action}) }

func (f Fate) LeftAlone() bool { return f.Is(Shared, StaysLive, Skipped, Blocked) }
func (f Fate) Writes() bool    { return !f.LeftAlone() && !f.Is(Unchanged) }
func (f Fate) Recorded() bool  { return !f.Is(Shared, StaysLive) }
