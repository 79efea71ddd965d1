package history

// Failure is how far a run had come when a step failed, and why it did.
type Failure struct {
	// Opened says that its pending record is written, and Committing that it is past the point up to which it can be undone.
	Opened, Committing bool
	// LeaseLost says that another run may be at work, and Superseded that one has written a revision.
	LeaseLost, Superseded bool
	// Stale says that another plan would get round what has changed in the cluster.
	Stale  bool
	NoUndo bool
	// CleanUp counts only with NoUndo.
	CleanUp bool
}

// Transition is what the engine does about a Failure.
type Transition string

// Only Undo and CleanUp reverse anything.
const (
	Retake  Transition = "take the Lease again, and resume"
	Replan  Transition = "resume with a new plan"
	Yield   Transition = "leave the release to the newer revision"
	Stop    Transition = "leave it for the next run to finish"
	Discard Transition = "delete what was saved for an undo"
	Close   Transition = "close the revision as failed"
	CleanUp Transition = "delete what the revision created, and close it as failed"
	Undo    Transition = "undo the revision"
)

// After returns what follows a failure of a run that began in this state.
func (s State) After(f Failure) Transition {
	switch {
	case f.LeaseLost:
		return Retake
	case f.Superseded && (f.Opened || f.Committing):
		return Yield
	case f.Stale:
		return Replan
	case f.Committing, !f.Opened && s.Phase == Interrupted: // what is saved is then the killed run's too
		return Stop
	case !f.Opened:
		return Discard
	case f.NoUndo && f.CleanUp:
		return CleanUp
	case f.NoUndo:
		return Close
	}
	return Undo
}
