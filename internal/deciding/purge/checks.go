package purge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// Check looks for others who have the release's CRDs, and for finalizers that nobody would finish.
func Check(e pass.Env, all Inventory, past history.Past, o outline.Outline) {
	running := slices.ContainsFunc(o.Pruning.Removals, func(r outline.Removal) bool {
		return o.Live[r.ID].Value != nil && model.RollsPods(r.ID) && ready.Running(o.Live[r.ID].Value)
	})
	known := owner.Ask(e.Ask, all.CRDs, e.History)
	for _, definition := range all.CRDs {
		id := model.IDOf(definition)
		who := owner.Of(definition, known)
		other := ""
		switch former := past.FormerOwner(id); {
		case former != nil:
			other = "release " + former.ID().String()
		case who.Records != nil || who.Err != nil:
			other = "release " + who.Release.String()
		case !who.Is(e.History) || who.Manager != owner.ManagerOf(e.History): // gitops-managed speaks of the whole release
			other = who.Manager.String()
		}
		if other != "" {
			e.Add(check.PurgeShared.Block(id, "It belongs to "+other+".", "uninstall without --purge."))
		} else if users := otherUsers(e, all, definition); len(users) > 0 {
			message := "Another release needs it: " + fewReleases(users) + "."
			e.Add(check.PurgeShared.Because("Another release needs them: "+fewReleases(users)+".").Block(id, message,
				"uninstall without --purge, and purge with the last release that needs it."))
		}
		if finalizers := all.finalizers[id.Name]; len(finalizers) > 0 && !running {
			e.Add(check.Finalizers.Block(id, fmt.Sprintf("Its objects have the finalizer %s, and no workload of the release is ready to finish them.", model.Few(finalizers)),
				"bring the operator up, or {option} to strip them.", check.Finalizers.Allow()))
		} else if len(finalizers) > 0 {
			e.Add(runsFinalizers(id, finalizers))
		}
	}
	checkPurged(e, all)
}

// otherUsers returns the other releases that a CRD belongs to.
func otherUsers(e pass.Env, all Inventory, definition metav1.Object) []owner.Footprint {
	releases, err := all.releases()
	if err != nil {
		id := model.NewID(model.CRD, "", definition.GetName())
		message := fmt.Sprintf("Not all Helm records could be read, so a release may still need the CRD: %v.", err)
		e.Add(check.Unreadable.Because(message).Block(id, message, "run this again once they can be read, or {option}.", check.Unreadable.Allow()))
	}
	if e.Latest != nil {
		releases = append(slices.Clip(releases), owner.FootprintOf(e.History))
	}
	return slices.DeleteFunc(owner.Users(definition, releases), func(f owner.Footprint) bool { return f.Stored == e.History.Stored() })
}

func fewReleases(releases []owner.Footprint) string {
	return model.Few(model.Map(releases, func(f owner.Footprint) string { return f.Release.String() }))
}

func runsFinalizers(crd model.ObjectID, finalizers []string) model.Finding {
	return check.Finalizers.Warn(crd, "Deleting the objects runs the finalizer "+strings.Join(finalizers, ", ")+". No backup has what that cleans up outside the cluster.", "")
}

// checkPurged looks at what any purge would take along: objects of other releases, and what the objects own.
func checkPurged(e pass.Env, all Inventory) {
	if e.NoBackup && len(all.CRDs) > 0 {
		e.Add(check.Backup.Warn(pass.Whole, "With "+check.NoBackup.Flag()+" nothing is saved first. The CRDs and all their objects go for good.", ""))
	}
	e.Add(unavailableAPIs(e, all)...)
	var marked []model.ReleaseID
	for _, others := range all.others {
		marked = slices.AppendSeq(marked, maps.Keys(others))
	}
	owners := e.Ask.Releases(marked...)
	fix := "remove them from that release first."
	if e.Release.Name != "" {
		fix = "remove them from that release first, or uninstall without --purge."
	}
	for _, definition := range all.CRDs {
		others := all.others[definition.GetName()]
		for _, other := range slices.SortedFunc(maps.Keys(others), model.CompareReleases) {
			if owners[other].Err() != nil || owners[other].Value.Living() {
				e.Add(check.PurgeShared.Of(others[other]).Block(model.IDOf(definition), fmt.Sprintf("Release %s has objects of it: %s.", other, model.FewPaths(others[other])), fix))
			}
		}
	}
	for _, owned := range all.Dependents {
		if _, purged := all.others[owned.ID.Name]; model.HoldsData(owned.ID) && (!purged || !model.Is(owned.ID, model.CRD)) {
			e.Add(check.Kept.Note(owned.ID, "It would be garbage-collected with a purged object. Its owner reference is removed first, so it stays."))
		}
	}
}

// checkGroupOwners looks for those who have the CRDs. A release is asked for its
// records, and any other owner is known only by its marks.
func checkGroupOwners(e pass.Env, all Inventory) {
	known := owner.Ask(e.Ask, all.CRDs)
	for _, definition := range all.CRDs {
		id := model.IDOf(definition)
		who := owner.Of(definition, known)
		block := func(whose, fix string) {
			e.Add(check.PurgeShared.Because("They belong to release "+whose+".").Block(id, "It belongs to release "+whose+".", fix))
		}
		ownerGoes := slices.ContainsFunc(all.Dependents, func(d model.Dependent) bool { return d.ID == id })
		switch {
		case who.Err != nil:
			e.Add(check.Unreadable.Block(id, fmt.Sprintf("It is marked for release %s, and whether that still holds it is unknown: %v.", who.Release, who.Err),
				"get the RBAC permission to read that release's records, or {option}.", check.Unreadable.Allow()))
		case owner.ManagerOf(who.Records).GitOps() && history.Read(who.Records, nil).Phase != history.Uninstalling:
			block(fmt.Sprintf("%s, of %s", who.Release, owner.ManagerOf(who.Records)), "have Flux uninstall that release first.")
		case who.Records != nil:
			block(who.Release.String(), purgeCommand(who.Records.Stored()))
		case who.Alive() && !ownerGoes:
			e.Add(check.CRDManaged.Because("They belong to "+who.String()+", which may make them again.").Block(id,
				"It belongs to "+who.String()+", which may make it again.", "once that owner has let go, {option}.", check.CRDManaged.Allow()))
		default:
			if users := otherUsers(e, all, definition); len(users) > 0 {
				block(fewReleases(users), purgeCommand(users[0].Stored))
			}
		}
	}
}

func purgeCommand(name model.ReleaseID) string {
	return model.Command("refit", "uninstall", name.Name, "-n", name.Namespace, "--purge")
}
