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

// Subject is a heading of the manual, and the checks below it.
type Subject struct {
	Title  string
	checks list
}

type list []interface{ Text() check.Check }

// Subjects lists every check once, in the manual's order. Those of package check have no function
// of their own: they are the reasons that a pass gives for what it decides.
var Subjects = []Subject{
	{"Releases and owners", list{
		check.Unowned, check.OwnedElsewhere, check.CRDShared, crdSwitch, chartChanged, pendingRelease, check.RecordSize,
		check.HandEdited, check.PlanDiffers, check.HelmCannot, check.HelmFlag,
	}},
	{"Volumes and pruning", list{
		check.Kept, check.KeepAdded, check.InTheWay, check.HookOwns, check.DeleteHook, claimDeletion, check.ClaimsStaySmall, check.EmptyClaims,
	}},
	{"The API server", list{
		check.Rejected, check.Forbidden, check.NoLease, check.Unreadable, check.Unchecked, namespaceMissing, check.APIVersion,
		check.ServerVersion, check.ServerWarning,
	}},
	{"Fields and Secrets", list{
		check.ImmutableField, check.UnknownField, fieldConflict, randomValue, secretEmptied, serviceMissing,
	}},
	{"Moves and renames", list{
		check.ServiceAddress, check.ContentsLost, check.SecretsLeft, check.ResourcesLeft, check.SecretDiffers, check.SecretElsewhere, check.Repointed,
	}},
	{"CRD schemas", list{
		check.FieldInUse, check.ObjectInvalid, check.SchemaChange, check.NewDefault, check.CRDIdentity, check.NameClash, check.CRDTypo,
		check.CRDFitted, check.CRDConverted, check.CELUnsupported,
	}},
	{"Versions", list{
		check.Downgrade, check.ConversionDown, check.VersionGap, check.VersionUnserved, check.StaleStorage, versionSkipped, check.NeedsStops, keyRotation,
	}},
	{"Charts and values", list{
		valuesDropped, unknownValue, valueIgnored, check.StaleDependency, check.SubchartOn, renderDiffers, check.Duplicate, check.DuplicateKey, check.UnknownHook,
	}},
	{"Going back", list{
		oneWay, check.CRDStays, check.NotUndone, check.UndoLeft,
	}},
	{"The cluster's health", list{
		check.NotReady, roleMissing, crdShadowed, webhookDown, check.APIUnavailable, check.APIRemoved, check.Terminating,
		check.CRDAtRisk, check.CRDOwnerGone, check.CRDListedTwice,
	}},
	{"Backups and restores", list{
		check.Backup, check.BackupRefused, check.EmptyBackup, check.SecretMissing, check.Unsaved, check.Differs, check.CRDMismatch, check.MixedClusters,
	}},
	{"Purges and guards", list{
		check.Unconfirmed, check.PurgeShared, check.Finalizers, check.NoCRDs, check.CRDManaged, check.NoController,
		check.Guarded, check.GuardWider, check.GuardBroken,
	}},
	{"Flux, Argo CD and helmfile", list{
		gitOpsManaged, storageNamespace, check.Unread, check.DataLoss, check.StoredVersion, check.StaleCRD, check.ClaimedTwice,
		check.ChangesHands, leftRunning, check.DependsOn, check.StillNeeded,
	}},
}

// Run makes the checks of a command.
func Run(e pass.Env, planned outline.Outline, command Commands) {
	for _, subject := range Subjects {
		for _, c := range subject.checks {
			if p, hasFunction := c.(Pass); hasFunction && p.On&command != 0 {
				p.Run(p.Check, e, planned)
			}
		}
	}
}

// Checks returns the name and the text of each of the subject's checks.
func (s Subject) Checks() (texts []check.Check) {
	for _, c := range s.checks {
		texts = append(texts, c.Text())
	}
	return texts
}

// All returns the name and the text of every check.
func All() (texts []check.Check) {
	for _, subject := range Subjects {
		texts = append(texts, subject.Checks()...)
	}
	return texts
}
