package check

// What can be unreadable, beside an object. The plan and the gate go by the same names.
var (
	// OwnedData is the PVCs, volumes, Namespaces and CRDs that the garbage collector would take.
	OwnedData = Unreadable.For("owned-data")
	// OwnedObjects is whatever else it would take, and a backup should have.
	OwnedObjects = Unreadable.For("owned-objects")
	// OperatorSecrets is those that must follow an operator to another namespace.
	OperatorSecrets = Unreadable.For("operator-secrets")
	// OperatorWorkloads is what an operator has made from the custom resources of a release that moves.
	OperatorWorkloads = Unreadable.For("operator-workloads")
	// UndoSecrets is what a killed run saved.
	UndoSecrets = Unreadable.For("undo-secrets")
)
