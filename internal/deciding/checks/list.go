// Package checks has the list of all checks, and the function of each that looks at a finished outline.
package checks

import (
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// Pass is a check with the function that makes it. It looks at a finished outline, and changes nothing.
type Pass struct {
	check.Check
	On  Commands
	Run func(c check.Check, e pass.Env, planned outline.Outline)
}

// Commands are those that a Pass runs in.
type Commands int

// OnDeploy is for an apply and a prepare, OnCheck for `refit check` of a source, OnMerge for each unit of a repository,
// and OnStop for an upgrade from a version that is not deployed yet.
const (
	OnDeploy Commands = 1 << iota
	OnRollback
	OnUndo
	OnUninstall
	OnCheck
	OnMerge
	OnStop
)

// all lists every check, in the manual's order. Those of package check have no function
// of their own: they are the reasons that a pass gives for what it decides.
var all = []interface{ Text() check.Check }{
	check.Unowned, check.OwnedElsewhere, check.CRDShared, crdSwitch, chartChanged, pendingRelease, check.RecordSize, check.HelmCannot,
	check.Kept, check.KeepAdded, check.HookOwns, check.DeleteHook, claimDeletion, check.ClaimsStaySmall, check.Terminating,
	check.Rejected, check.Forbidden, check.NoLease, check.Unreadable, check.Unchecked, namespaceMissing, check.APIVersion, check.ServerVersion, check.ServerWarning, check.NotReady,
	fieldConflict, randomValue, secretEmptied, serviceMissing, check.Duplicate, check.DuplicateKey, check.UnknownField, check.UnknownHook, check.HelmFlag,
	check.ImmutableField, check.ServiceAddress, check.EmptyClaims, check.ContentsLost, check.SecretsLeft, check.ResourcesLeft, check.SecretDiffers, check.SecretElsewhere, check.Repointed, check.CRDStays, check.InTheWay, check.NotUndone,
	check.FieldInUse, check.ObjectInvalid, check.SchemaChange, check.NewDefault, check.Downgrade, check.CRDIdentity, check.NameClash, check.CRDTypo, check.CRDFitted, check.CRDConverted,
	check.CELUnsupported, check.ConversionDown, check.VersionGap, check.VersionUnserved, versionSkipped, check.NeedsStops, keyRotation,
	valuesDropped, unknownValue, valueIgnored, check.StaleDependency, check.SubchartOn, renderDiffers, oneWay, roleMissing, crdShadowed, check.HandEdited, check.PlanDiffers, check.APIRemoved,
	check.Unconfirmed, check.PurgeShared, check.Finalizers, check.Differs, check.CRDMismatch, check.CRDAtRisk, check.CRDOwnerGone, check.CRDListedTwice, check.StaleStorage, webhookDown,
	check.APIUnavailable, check.EmptyBackup, check.Backup, check.BackupRefused, check.Unsaved, check.MixedClusters, check.UndoLeft,
	gitOpsManaged, storageNamespace, check.Guarded, check.GuardWider, check.GuardBroken, check.NoCRDs, check.CRDManaged, check.NoController, check.SecretMissing,
	check.Unread, check.DataLoss, check.StoredVersion, check.StaleCRD, check.ClaimedTwice, check.ChangesHands, check.DependsOn, check.StillNeeded,
}

// Run makes those of a command.
func Run(e pass.Env, planned outline.Outline, command Commands) {
	for _, c := range all {
		if p, hasFunction := c.(Pass); hasFunction && p.On&command != 0 {
			p.Run(p.Check, e, planned)
		}
	}
}

// All returns the name and the text of every check.
func All() (texts []check.Check) {
	for _, c := range all {
		texts = append(texts, c.Text())
	}
	return texts
}
