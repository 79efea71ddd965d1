package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// checkOlderAPIs finds the API versions that an older revision's workloads will miss, since CRDs do not go back.
func checkOlderAPIs(e pass.Env, target *model.Record) {
	if deployed := e.Deployed; !e.Stopped() && deployed != nil && (deployed.Version == target.Version || deployed.Extra.Restores == target.Version) {
		return // they have gone back already
	}
	wanted := release.ServedBy(target)
	ids := slices.SortedFunc(maps.Keys(wanted), model.CompareIDs)
	live := e.Ask.Get(ids...)
	for _, id := range ids {
		if live[id].Value == nil {
			if _, listed := target.Find(id); live[id].Err() != nil && !listed {
				e.Skip("CRDs stay as they are, and could not be compared with the older revision's", id)
			}
			continue
		}
		serves := model.KindOf(live[id].Value).Versions
		gone := slices.DeleteFunc(slices.Clone(wanted[id]), func(v string) bool { return slices.Contains(serves, v) })
		message := fmt.Sprintf("The CRD stays as it is, and no longer serves %s, which revision %d had.", strings.Join(gone, ", "), target.Version)
		switch _, compared := target.Find(id); {
		case len(gone) > 0 && len(gone) == len(wanted[id]):
			e.Add(check.CRDStays.Block(id, message+" Its workloads would have no API version to use.",
				"go forward with a corrected source, or {option}.", check.CRDStays.Allow()))
		case len(gone) > 0 && !compared:
			e.Add(check.CRDStays.Warn(id, message, ""))
		}
	}
}

// rolledBack returns a record as that of a rollback to target, after which the CRDs outside the manifest may be newer too.
func rolledBack(e pass.Env, r, target *model.Record) *model.Record {
	r = restoring(e, r, target)
	r.Extra.NewerCRDs = withNames(r.Extra.NewerCRDs, slices.DeleteFunc(slices.Collect(maps.Keys(release.ServedBy(target))), func(id model.ObjectID) bool {
		_, compared := target.Find(id)
		return compared
	}))
	return r
}

// restoring returns a record as one that puts target back.
func restoring(e pass.Env, r, target *model.Record) *model.Record {
	out := r.Copy()
	out.Info = new(*r.Info)
	out.Info.RollbackRevision = target.Version
	if e.AsHelm {
		out.Labels = target.Labels
	}
	out.Extra.Older = history.Digests(target, e.Catalog.Minor())
	out.Extra.Inherited = target.Extra.Inherited
	out.Extra.Restores = target.Version
	out.Extra.Install = target.WasInstall()
	out.Extra.OnlyCRDs = target.Extra.OnlyCRDs
	out.Extra.Serves = target.Extra.Serves
	return out
}
