package stops

import (
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Leg is what one upgrade would meet.
type Leg struct {
	Blockers []model.Finding
	// OneWay says that it stops serving the version that objects are stored in. The old operator cannot come back, and
	// its users' manifests may have no version to change to beforehand.
	OneWay bool
	// Migrate names the CRDs whose objects must be migrated first, since the deployer does not do that.
	Migrate []string
}

func (l Leg) safe() bool { return len(l.Blockers) == 0 && !l.OneWay }

// LegOf reads a plan. deployer names the tool that would make the upgrade, if that is not refit.
func LegOf(p *plan.Plan, deployer string) Leg {
	anyVersion := []string{check.GitOpsManaged.Name, check.PendingRelease.Name, check.NoLease.Name, check.BackupRefused.Name}
	leg := Leg{
		Blockers: slices.DeleteFunc(slices.Clone(p.Findings), func(f model.Finding) bool { return f.Severity != model.Blocker || slices.Contains(anyVersion, f.Check) }),
		OneWay:   p.OneWay,
	}
	for _, step := range p.Steps() {
		if migration, ok := step.(plan.Migrate); ok && migration.To != "" && deployer != "" {
			leg.leaveTo(deployer, migration)
		}
	}
	return leg
}

// leaveTo is for a migration that a deployer does not make. `refit migrate` takes objects only to the present storage version.
func (l *Leg) leaveTo(deployer string, migration plan.Migrate) {
	if !slices.Contains(migration.Dropped, migration.From) {
		l.Migrate = append(l.Migrate, migration.CRD)
		return
	}
	l.Blockers = append(l.Blockers, check.StoredVersion.Block(model.NewID(model.CRD, "", migration.CRD),
		fmt.Sprintf("It drops %s, which is its storage version until then. The server refuses that, and %s migrates no objects.", migration.From, deployer),
		"upgrade the CRDs first, with `refit apply --only-crds`."))
}

// MayHelp reports whether a blocker is one that a version in between can take away.
func MayHelp(f model.Finding) bool {
	helped := []string{check.VersionGap.Name, check.FieldInUse.Name, check.ObjectInvalid.Name, check.StoredVersion.Name, check.VersionSkipped.Name}
	return f.Severity == model.Blocker && slices.Contains(helped, f.Check) && !model.Custom(f.Object) // which would be the chart's own
}
