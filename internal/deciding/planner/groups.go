package planner

import (
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// These commands go by API groups, as model.Groups returns them, and know no release.

// Guard plans to have the API server refuse the deletion of the groups' CRDs.
func Guard(in Input, groups []string) *plan.Plan {
	return byGroups(in, "guard", groups, func(e env, crds heads) *plan.Plan {
		guards, known := readGuards(e)
		if !known {
			return &plan.Plan{}
		}
		checkGroups(e, crds, groups, check.NoCRDs.Warn, "The guard covers any that come later.")
		var writes, proofs []plan.Step
		for _, group := range groups {
			steps, proof := raise(e, guards, crds, group)
			writes, proofs = append(writes, steps...), append(proofs, proof)
		}
		return &plan.Plan{Commit: append(plan.Do("Applying the policies", writes...), plan.Do("Waiting until a dry run is refused", proofs...)...)}
	})
}

// Unguard plans the lifting of the groups' guards.
func Unguard(in Input, groups []string) *plan.Plan {
	return byGroups(in, "unguard", groups, func(e env, crds heads) *plan.Plan {
		guards, _ := readGuards(e)
		var writes, proofs []plan.Step
		for _, group := range groups {
			steps, more := lift(e, guards, crds, group)
			writes, proofs = append(writes, steps...), append(proofs, more...)
		}
		return &plan.Plan{Commit: append(plan.Do("Deleting the policies", writes...), plan.Do("Waiting until a dry run passes", proofs...)...)}
	})
}

// Guards lists what is guarded.
func Guards(in Input) *plan.Plan {
	return byGroups(in, "guards", nil, func(e env, crds heads) *plan.Plan {
		guards, _ := readGuards(e)
		list, flaws := guard.Survey(guards, crds)
		e.Add(flaws...)
		return &plan.Plan{Result: model.Result{Guards: list}}
	})
}

// BackupGroups plans an archive of all that hangs on the groups' CRDs. namespace is the user's.
func BackupGroups(in Input, groups []string, namespace string) *plan.Plan {
	return byGroups(in, "backup", groups, func(e env, crds heads) *plan.Plan {
		checkGroups(e, crds, groups, check.NoCRDs.Block, "There is nothing of it to back up.")
		return archiving(e, groupInventory(e, namespace))
	})
}

// PurgeGroups plans the deletion of the groups' CRDs with all their objects.
func PurgeGroups(in Input, groups []string, namespace string) *plan.Plan {
	return byGroups(in, "purge", groups, func(e env, crds heads) *plan.Plan {
		checkGroups(e, crds, groups, check.NoCRDs.Warn, "There is nothing of it to delete.")
		all := groupInventory(e, namespace)
		checkGroupOwners(e, all)
		checkPurged(e, all)
		checkControllers(e, all)
		objects, definitions := purgeStages(e, all)
		return &plan.Plan{Commit: slices.Concat(backupStage(e, all.backup(), nil, nil), objects, definitions)}
	})
}

// heads are the metadata of CRDs.
type heads []*metav1.PartialObjectMetadata

func (all heads) in(groups ...string) heads {
	return slices.DeleteFunc(slices.Clone(all), func(crd *metav1.PartialObjectMetadata) bool {
		return !slices.ContainsFunc(groups, func(group string) bool { return model.InGroup(model.GroupOf(crd.Name), group) })
	})
}

// byGroups gives some passes all the cluster's CRDs, and as their Source the identities of the groups' own.
func byGroups(in Input, action string, groups []string, passes func(env, heads) *plan.Plan) *plan.Plan {
	var crds heads
	listing := &facts.Heads{Query: facts.Query{Kind: model.CRD}, Visit: func(head *metav1.PartialObjectMetadata) { crds = append(crds, head) }}
	in.Ask(listing)
	in.State = history.Read(&model.History{}, nil)
	in.Source = &model.Rendered{}
	for _, crd := range crds.in(groups...) {
		in.Source.Objects = append(in.Source.Objects, model.Object{ID: model.NewID(model.CRD, "", crd.Name)})
	}
	p := command(in, action, func(e env) *plan.Plan {
		if listing.Err() != nil {
			unlisted(e, model.CRD, listing.Err())
			return &plan.Plan{}
		}
		return passes(e, crds)
	})
	p.APIGroups = groups
	return p
}

// unlisted reports a failed listing that the command cannot do without.
func unlisted(e env, kind schema.GroupKind, err error) {
	fix := "run this again once the API answers."
	if apierr.Denied(err) {
		fix = "get the RBAC permission to list them."
	}
	e.Add(check.Unreadable.Block(whole, fmt.Sprintf("The %s could not be listed: %v.", model.Plural(kind.Kind), err), fix))
}

type verdict func(object model.ObjectID, message, fix string, options ...model.Option) model.Finding

// checkGroups finds the groups that have no CRD. A CRD's name always blocks, since its guard would protect nothing.
func checkGroups(e env, crds heads, groups []string, say verdict, consequence string) {
	for _, group := range groups {
		switch {
		case len(crds.in(group)) > 0:
		case slices.ContainsFunc(crds, func(crd *metav1.PartialObjectMetadata) bool { return crd.Name == group }):
			e.Add(check.NoCRDs.Block(whole, group+" is the name of a CRD, and no CRD has it as its group.", "name its group, "+model.GroupOf(group)+"."))
		default:
			e.Add(say(whole, "The cluster has no CRD in the group "+group+". "+consequence, "check the spelling; `refit doctor` lists the groups."))
		}
	}
}

func groupInventory(e env, namespace string) inventory {
	all := inventoryOf(e, model.IDs(e.Source.Objects))
	all.releases = sync.OnceValues(func() ([]owner.Footprint, error) { return otherReleases(e) })
	all.Home = findHome(e, all, namespace)
	return all
}

// checkGroupOwners looks for those who have the CRDs. A release is asked for its
// records, and any other owner is known only by its marks.
func checkGroupOwners(e env, all inventory) {
	known := owner.Ask(e.Ask, all.CRDs)
	for _, definition := range all.CRDs {
		id, who := model.IDOf(definition), owner.Of(definition, known)
		name, other := who.Release, who.Manager.String()
		ownerGoes := slices.ContainsFunc(all.Dependents, func(d model.Dependent) bool { return d.ID == id })
		switch {
		case who.Err != nil:
			e.Add(check.Unreadable.Block(id, fmt.Sprintf("It is marked for release %s, and whether that still holds it is unknown: %v.", name, who.Err),
				"get the RBAC permission to read that release's records, or {option}.", check.Unreadable.Allow()))
		case owner.ManagerOf(who.Records).GitOps() && history.Read(who.Records, nil).Phase != history.Uninstalling:
			holder := fmt.Sprintf("release %s, of %s.", name, owner.ManagerOf(who.Records))
			e.Add(check.PurgeShared.Because("They belong to "+holder).Block(id, "It belongs to "+holder, "have Flux uninstall that release first."))
		case who.Records != nil:
			e.Add(check.PurgeShared.Because("They belong to release "+name.String()+".").Block(id, "It belongs to release "+name.String()+".",
				purgeCommand(who.Records.Stored())))
		case other != "" && !ownerGoes:
			e.Add(check.CRDManaged.Because("They belong to "+other+", which may make them again.").Block(id,
				"It belongs to "+other+", which may make it again.", "once that owner has let go, {option}.", check.CRDManaged.Allow()))
		default:
			if users := otherUsers(e, all, definition); len(users) > 0 {
				e.Add(check.PurgeShared.Because("They belong to release "+fewReleases(users)+".").Block(id, "It belongs to release "+fewReleases(users)+".",
					purgeCommand(users[0].Stored)))
			}
		}
	}
}

func purgeCommand(name model.ReleaseID) string {
	return model.Command("refit", "uninstall", name.Name, "-n", name.Namespace, "--purge")
}
