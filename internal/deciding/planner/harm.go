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
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/showing/diff"
)

// harm is what the scans of one CRD found, together.
type harm struct {
	total            int
	known            bool // every scan was made in full
	pruned           map[string][]model.ObjectID
	invalid, refused map[crd.Problem][]model.ObjectID
}

// judgeCRD turns a CRD's scans into findings.
func (d *Draft) judgeCRD(it *item) {
	c := it.change
	if c == nil || it.idle {
		return
	}
	d.judgeFit(it)
	if len(c.changes)+len(c.scans) == 0 {
		return
	}
	h := d.gather(it)
	hurt := d.reportLosses(it, h)
	hurt = d.reportInvalid(it, h) || hurt
	// What could not be read may be there, and may be hurt.
	c.backUp = c.removed == "" && (hurt || c.route != noRoute && h.total > 0 || !h.known && (c.route != noRoute || len(crd.Risks(c.live, c.next)) > 0))
	if c.gap && (h.total > 0 || !h.known) {
		d.add(check.VersionGap.Block(it.ID,
			fmt.Sprintf("Objects are stored as %s, and the new CRD has only %s. No webhook is known to convert between them.",
				strings.Join(crd.Stored(c.live), ", "), strings.Join(versionNames(c.next), ", ")),
			inBetween(c)+"."))
	}
	if !hurt {
		d.reportHarmless(it, h)
	}
	d.reportUnserved(it)
}

func inBetween(c *crdChange) string {
	return fmt.Sprintf("first upgrade to a release in between that serves both %s and %s", crd.StorageVersion(c.live), crd.StorageVersion(c.next))
}

func (d *Draft) gather(it *item) harm {
	h := harm{known: true, pruned: map[string][]model.ObjectID{}, invalid: map[crd.Problem][]model.ObjectID{}, refused: map[crd.Problem][]model.ObjectID{}}
	for _, s := range it.change.scans {
		if s.Err != nil && h.known {
			d.scanFailed(it, s)
		}
		h.known = h.known && s.Err == nil && !s.NotMade
		h.total = max(h.total, s.total)
		merge(h.pruned, s.pruned)
		merge(h.invalid, s.invalid)
		merge(h.refused, s.refused)
	}
	return h
}

func merge[K comparable](into, from map[K][]model.ObjectID) {
	for key, ids := range from {
		all := append(into[key], ids...) //nolint:gocritic // stored again below
		slices.SortFunc(all, model.CompareIDs)
		into[key] = slices.Compact(all)
	}
}

func (d *Draft) scanFailed(it *item, s *Scan) {
	c := it.change
	switch {
	case s.judge == nil && len(c.dropped) == 0 && len(c.unserved) > 0:
		d.skip("The objects could not be read, so who uses the versions that stop being served is unknown", it.ID)
	case apierr.RemovedVersion(s.Err) != "" && d.in.Mode == Migrate:
		c.removed, it.action = apierr.RemovedVersion(s.Err), update
		d.add(check.StaleStorage.Warn(it.ID, check.Unlistable(c.removed)+" That version is put back until they are backed up and rewritten. "+
			"They cannot be checked before; if one would lose a value, the migration stops with the version in place.", ""))
	case apierr.RemovedVersion(s.Err) != "":
		d.add(check.Unreadable.Block(it.ID, check.Unlistable(apierr.RemovedVersion(s.Err)), "refit migrate "+it.ID.Name))
	case apierr.ConversionDown(s.Err):
		d.add(check.ConversionDown.Block(it.ID, fmt.Sprintf("Its objects must be read through its conversion webhook, which is down: %v.", s.Err),
			"bring the webhook up and run this again or, if it is gone for good and the versions differ only in name: "+check.StopConverting(it.ID.Name)))
	case apierr.Denied(s.Err):
		d.denied = append(d.denied, d.right("list", model.NewID(c.kind(), "", "")))
	default:
		d.add(check.Unreadable.Block(it.ID, fmt.Sprintf("Its objects could not be checked against the new schema: %v.", s.Err), "run this again once the API answers."))
		d.unchecked = append(d.unchecked, it.ID.Name)
	}
}

func share(ids []model.ObjectID, total int, kind string) string {
	return fmt.Sprintf("%s of %s", model.Number(len(ids)), model.Count(total, kind))
}

func (d *Draft) reportLosses(it *item, h harm) (hurt bool) {
	c := it.change
	for _, path := range slices.Sorted(maps.Keys(h.pruned)) {
		ids := h.pruned[path]
		fix := "remove the field from them, or pass --allow field-in-use (refit backs them up first)."
		if !slices.Contains(versionNames(c.live), crd.StorageVersion(c.next)) && c.route != noRoute {
			fix = inBetween(c) + " and converts them; or " + fix
		}
		finding := check.FieldInUse.Block(it.ID, fmt.Sprintf(
			"The new schema drops %s, which %s set: %s.\nThe values would vanish at once and be erased at each object's next write.",
			path, share(ids, h.total, c.kind().Kind), model.FewPaths(ids)), fix)
		finding.Field, finding.Affected = path, ids
		if crd.UnderStatus(path) {
			finding.Severity, finding.Fix = model.Warning, ""
		}
		hurt = hurt || !crd.UnderStatus(path)
		d.add(finding)
	}
	return hurt
}

func (d *Draft) reportInvalid(it *item, h harm) (hurt bool) {
	report := func(found map[crd.Problem][]model.ObjectID, format, fix string) {
		for _, problem := range slices.SortedFunc(maps.Keys(found), func(a, b crd.Problem) int { return cmp.Compare(a.String(), b.String()) }) {
			ids := found[problem]
			finding := check.ObjectInvalid.Block(it.ID,
				fmt.Sprintf(format, share(ids, h.total, it.change.kind().Kind), problem.String(), model.FewPaths(ids)), fix)
			finding.Field, finding.Affected, hurt = problem.Path, ids, true
			d.add(finding)
		}
	}
	report(h.invalid, "The new schema makes %s invalid (%s): %s.", "correct them first, or pass --allow object-invalid (refit backs them up first).")
	maps.DeleteFunc(h.refused, func(problem crd.Problem, _ []model.ObjectID) bool { return h.invalid[problem] != nil })
	report(h.refused, "The migration must rewrite %s that the server would refuse as invalid (%s): %s.", "correct or delete them first.")
	return hurt
}

// reportHarmless notes the changes that could have hurt objects.
func (d *Draft) reportHarmless(it *item, h harm) {
	var risky []crd.Change
	var words []string
	for _, change := range it.change.changes {
		if change.CanHurt {
			risky, words = append(risky, change), append(words, diff.Describe(change))
		}
	}
	offline := slices.ContainsFunc(it.change.scans, func(s *Scan) bool { return s.NotMade })
	switch {
	case offline:
		for _, change := range risky {
			finding := check.SchemaChange.Warn(it.ID, "This could hurt objects: "+diff.Describe(change)+".", "")
			finding.Field = change.Path
			d.add(finding)
		}
	case len(risky) == 0 || !h.known || len(h.pruned) > 0:
	case it.action == adopt && len(crd.Lacks(it.change.next, it.change.live)) > 0 && len(lacks(it)) == 0:
		d.add(check.SchemaChange.Warn(it.ID, "The source's copy has less than the cluster's and nothing new, so it may be older. No object is hurt by:\n"+model.FewLines(words),
			"pass --skip-crds to leave the CRDs as they are."))
	default:
		d.add(check.SchemaChange.Note(it.ID,
			fmt.Sprintf("No object is hurt (%s checked) by:\n%s", model.Count(h.total, it.change.kind().Kind), model.FewLines(words))))
	}
}

func (d *Draft) reportUnserved(it *item) {
	c := it.change
	for _, version := range c.unserved {
		kind := c.kind().WithVersion(version)
		message, fix := kind.GroupVersion().String()+" stops being served.", ""
		if len(c.scans) > 0 && len(c.scans[0].managers[version]) > 0 {
			message += " Objects were last written in it by " + model.Few(slices.Sorted(slices.Values(c.scans[0].managers[version]))) + "."
			fix = "move those clients to a version that is served. "
		}
		if releases := d.releasesNaming(kind); len(releases) > 0 {
			message += " The manifests of these Helm releases name it, and plain Helm cannot upgrade them afterwards: " + strings.Join(releases, ", ") + "."
			fix += "Upgrade those releases to a served version first, or repair them afterwards with `refit apply` or `helm mapkubeapis`."
		}
		d.add(check.VersionUnserved.Warn(it.ID, message, strings.TrimSpace(fix)))
	}
}

func (d *Draft) releasesNaming(kind schema.GroupVersionKind) []string {
	search := d.probes.Records
	if search == nil {
		return nil
	}
	if search.Err != nil {
		d.skip("Not all Helm records could be read, so other releases may name a version that stops being served")
	}
	var names []string
	for _, id := range search.users[recordKey(kind)] {
		if id != d.release {
			names = append(names, id.String())
		}
	}
	slices.Sort(names)
	return names
}

// considerAdvisories asks what the operators package wants looked at.
func (d *Draft) considerAdvisories() {
	ask := func(live, next *unstructured.Unstructured) {
		for _, advisory := range operators.Advise(live, next) {
			if !slices.ContainsFunc(d.probes.Advisories, func(a *Advice) bool { return a.Kind == advisory.Kind }) {
				d.probes.Advisories = append(d.probes.Advisories, &Advice{Advisory: advisory})
			}
		}
	}
	for _, it := range d.items {
		if it.step.Live != nil && !it.idle {
			ask(it.step.Live, it.step.Object)
		}
	}
}

func (d *Draft) judgeAdvisories() {
	for _, advice := range d.probes.Advisories {
		d.add(advice.Findings...)
		if advice.Err != nil {
			d.skip(model.Plural(advice.Kind.Kind) + " could not be read, so they were not checked for what this upgrade changes")
		}
	}
}
