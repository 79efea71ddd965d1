package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
)

// reportHarm turns the CRDs' scans into findings, and decides which CRDs are backed up.
func reportHarm(e env, objs objects) objects {
	users := askUsers(e, objs)
	return objs.each(func(o *object) {
		c := &o.change
		h := c.harm
		if o.leftAlone() || len(c.changes) == 0 && !h.scanned {
			return
		}
		c.unchecked = h.err != nil && scanFailed(e, *o)
		hurt := reportLosses(e, *o)
		hurt = reportInvalid(e, *o) || hurt
		// What could not be read may be there, and may be hurt.
		c.backUp = c.removed == "" && (hurt || len(h.pruned) > 0 || c.route != noRoute && h.total > 0 || !h.known && (c.route != noRoute || len(crd.Risks(c.live, c.next)) > 0))
		if blind := c.unchecked || model.Readable(o.write.Live).Version == ""; c.backUp && blind && e.Allow.Has(check.Unsaved, o.ID) {
			c.backUp = false
			e.Add(check.Unsaved.Block(o.ID, "Its objects cannot be read, so it changes without a backup of them.", ""))
		}
		if c.gap && (h.total > 0 || !h.known) {
			e.Add(check.VersionGap.Block(o.ID, fmt.Sprintf("Objects are stored as %s, and the new CRD has only %s. No webhook is known to convert between them.",
				strings.Join(crd.Stored(c.live), ", "), strings.Join(crd.Versions(c.next), ", ")), inBetween(*c)+"."))
		}
		if !hurt && h.known && len(h.pruned) == 0 {
			reportHarmless(e, *o)
		}
		reportUnserved(e, *o, users)
	})
}

func inBetween(c crdChange) string {
	return fmt.Sprintf("first upgrade to a release in between that serves both %s and %s", crd.StorageVersion(c.live), crd.StorageVersion(c.next))
}

// scanFailed reports why, and whether an override lets the CRD change unchecked.
func scanFailed(e env, o object) bool {
	switch c, err := o.change, o.change.harm.err; {
	case c.harm.counted && len(c.dropped) == 0:
		e.Skip("The objects could not be read, so who uses the versions that stop being served is unknown", o.ID)
	case apierr.RemovedVersion(err) != "":
		e.Add(check.Unreadable.Block(o.ID, check.Unlistable(apierr.RemovedVersion(err)), model.Command("refit", "migrate", o.ID.Name)))
	case apierr.ConversionDown(err):
		e.Add(check.ConversionDown.Block(o.ID, fmt.Sprintf("Its objects must be read through its conversion webhook, which is down: %v.", err),
			"bring the webhook up and run this again or, if it is gone for good and the versions differ only in name: "+check.StopConverting(o.ID.Name)))
	case apierr.Denied(err):
		e.Deny("list", model.NewID(c.kind(), "", ""))
	default:
		e.Add(check.Unreadable.Block(o.ID, fmt.Sprintf("Its objects could not be checked against the new schema: %v.", err), "run this again once the API answers."))
		return true
	}
	return false
}

// among sorts the objects that the scans found, and reads "2 of 7 Widgets".
func (c crdChange) among(found []model.ObjectID) (ids []model.ObjectID, words string) {
	ids = slices.Compact(slices.SortedFunc(slices.Values(found), model.CompareIDs))
	return ids, model.Number(len(ids)) + " of " + model.Count(c.harm.total, c.kind().Kind)
}

func reportLosses(e env, o object) (hurt bool) {
	c := o.change
	for _, path := range slices.Sorted(maps.Keys(c.harm.pruned)) {
		ids, some := c.among(c.harm.pruned[path])
		message := fmt.Sprintf("The new schema drops %s, which %s set: %s.\nThe values would vanish at once and be erased at each object's next write.", path, some, model.FewPaths(ids))
		fix := "remove the field from them, or {option} (refit backs them up first)."
		if !slices.Contains(crd.Versions(c.live), crd.StorageVersion(c.next)) && c.route != noRoute {
			fix = inBetween(c) + " and converts them; or " + fix
		}
		finding := check.FieldInUse.At(path).Of(ids).Warn(o.ID, message, "")
		if !crd.UnderStatus(path) {
			finding, hurt = check.FieldInUse.At(path).Of(ids).Block(o.ID, message, fix, check.FieldInUse.Allow()), true
		}
		e.Add(finding)
	}
	return hurt
}

func reportInvalid(e env, o object) (hurt bool) {
	report := func(found map[crd.Problem][]model.ObjectID, format, fix string, options ...model.Option) {
		for _, problem := range slices.SortedFunc(maps.Keys(found), func(a, b crd.Problem) int { return cmp.Compare(a.String(), b.String()) }) {
			ids, some := o.change.among(found[problem])
			e.Add(check.ObjectInvalid.At(problem.Path).Of(ids).Block(o.ID, fmt.Sprintf(format, some, problem.String(), model.FewPaths(ids)), fix, options...))
		}
	}
	invalid, refused := o.change.harm.invalid, maps.Clone(o.change.harm.refused)
	maps.DeleteFunc(refused, func(problem crd.Problem, _ []model.ObjectID) bool { return invalid[problem] != nil })
	report(invalid, "The new schema makes %s invalid (%s): %s.", "correct them first, or {option} (refit backs them up first).", check.ObjectInvalid.Allow())
	report(refused, "The migration must rewrite %s that the server would refuse as invalid (%s): %s.", "correct or delete them first.")
	return len(invalid)+len(refused) > 0
}

// reportHarmless notes the changes that could have hurt objects.
func reportHarmless(e env, o object) {
	c := o.change
	var risky []string
	for _, change := range c.changes {
		if change.CanHurt {
			risky = append(risky, change.String())
		}
	}
	switch {
	case len(risky) == 0:
	case o.fate.is == adopt && len(crd.Lacks(c.next, c.live)) > 0 && len(lacks(o)) == 0:
		e.Add(check.SchemaChange.Warn(o.ID, "The source's copy has less than the cluster's and nothing new, so it may be older. No object is hurt by:\n"+model.FewLines(risky),
			"{option} to leave the CRDs as they are.", check.SkipCRDs))
	default:
		e.Add(check.SchemaChange.Because("No object is hurt.").Note(o.ID, fmt.Sprintf("No object is hurt (%s checked) by:\n%s", model.Count(c.harm.total, c.kind().Kind), model.FewLines(risky))))
	}
}

// askUsers finds the releases whose manifests name a version that stops being served.
func askUsers(e env, objs objects) map[schema.GroupVersionKind][]model.ReleaseID {
	users := &facts.Users{}
	for _, o := range objs {
		for _, version := range o.change.unserved {
			users.Kinds = append(users.Kinds, o.change.kind().WithVersion(version))
		}
	}
	if len(users.Kinds) > 0 {
		if e.Ask(users); users.Err() != nil {
			e.Skip("Not all Helm records could be read, so other releases may name a version that stops being served")
		}
	}
	return users.Value
}

func reportUnserved(e env, o object, users map[schema.GroupVersionKind][]model.ReleaseID) {
	inUse := func(version string) bool {
		return len(o.change.harm.managers[version]) > 0 ||
			slices.ContainsFunc(users[o.change.kind().WithVersion(version)], func(id model.ReleaseID) bool { return id != e.release })
	}
	for _, version := range o.change.unserved {
		kind := o.change.kind().WithVersion(version)
		message, fix := kind.GroupVersion().String()+" stops being served.", ""
		if managers := o.change.harm.managers[version]; len(managers) > 0 {
			message += " Objects were last written in it by " + model.Few(slices.Sorted(slices.Values(managers))) + "."
			fix = "move those clients to a version that is served. "
		}
		var releases []string
		for _, id := range users[kind] {
			if id != e.release {
				releases = append(releases, id.String())
			}
		}
		if slices.Sort(releases); len(releases) > 0 {
			message += " The manifests of these Helm releases name it, and plain Helm cannot upgrade them afterwards: " + strings.Join(releases, ", ") + "."
			fix += "Upgrade those releases to a served version first, or repair them afterwards with `refit apply` or `helm mapkubeapis`."
		}
		if fix != "" && o.change.servedByBoth() == "" {
			fix = "no version is served both before and after, so " + inBetween(o.change) + ". There, " + strings.ToLower(fix[:1]) + fix[1:]
		}
		cause := ""
		if !inUse(version) { // nothing sets this version apart from the others that go
			cause = "Clients and manifests can no longer use " + strings.Join(slices.DeleteFunc(slices.Clone(o.change.unserved), inUse), ", ") + "."
		}
		e.Add(check.VersionUnserved.Because(cause).Warn(o.ID, message, strings.TrimSpace(fix)))
	}
}

// advise looks at what the operators package wants looked at.
func advise(e env, objs objects) {
	asked := map[schema.GroupKind]bool{}
	for _, o := range objs.manifest().where(func(o object) bool { return o.write.Live != nil && !o.leftAlone() }) {
		for _, advisory := range operators.Advise(o.write.Live, o.write.Object) {
			if asked[advisory.Kind] {
				continue
			}
			asked[advisory.Kind] = true
			each := &facts.Each{Query: facts.Query{Kind: advisory.Kind}, Visit: func(obj *unstructured.Unstructured) { e.Add(advisory.Inspect(obj)...) }}
			if e.Ask(each); each.Err() != nil {
				e.Skip(model.Plural(advisory.Kind.Kind) + " could not be read, so they were not checked for what this upgrade changes")
			}
		}
	}
}
