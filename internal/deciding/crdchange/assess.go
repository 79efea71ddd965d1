package crdchange

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Verdict is what Assess adds to a Change.
type Verdict struct {
	// BackUp says that the objects are backed up first.
	BackUp bool
	// Unchecked says that the CRD may be written though its objects could not be read.
	Unchecked bool
	// Stale says that a Migration has something to do.
	Stale bool
	// Used says that there are objects, or may be. It is known where a version stops being served.
	Used    bool
	removed string // a version that objects are stored in, and that a Migration puts back
}

// Assess scans the objects that the changes concern, and reports what they would do to them. It returns a Verdict for each.
func (a Assessor) Assess(changes []Change) []Verdict {
	verdicts := make([]Verdict, len(changes))
	users := a.users(changes)
	defaults := defaultings(changes)
	var finish func()
	a.Ask, finish = a.Ask.Along(model.Map(defaults, func(d *defaulting) facts.Question { return &d.Scan })...)
	scans := a.scan(changes)
	finish()
	for _, d := range defaults {
		a.reportDefaults(d)
	}
	for i, found := range scans {
		if c := changes[i]; c.Differs || c.migration {
			verdicts[i] = a.judge(c, found)
			a.reportUnserved(c, found.Managers, users)
		}
	}
	return verdicts
}

func (a Assessor) judge(c Change, found scanned) (v Verdict) {
	migrates := c.Route != NoMigration
	risky := func() bool { return migrates || len(crd.Risks(c.Live, c.Next)) > 0 }
	unserved := crd.Readable(c.Live) == "" && risky()
	known := found.err == nil && !unserved
	if c.migration {
		v.Stale = migrates || len(StorageFaults(c.Live, found.Harm, found.err)) > 0
		v.removed = apierr.RemovedVersion(found.err)
	}
	switch {
	case unserved:
		a.Add(check.Unreadable.Block(c.ID, "It serves no version, so its objects can be neither checked nor backed up.",
			"serve one, or {option} and {option}.", check.Unreadable.Allow(), check.Unsaved.Allow()))
	case v.removed != "":
		a.Add(check.StaleStorage.Warn(c.ID, check.Unlistable(v.removed)+" That version is put back until they are backed up and rewritten. "+
			"They cannot be checked before; if one would lose a value, the migration stops with the version in place.", ""))
	case a.Offline && errors.Is(found.err, facts.ErrNotAsked):
		for _, change := range c.hurtful() {
			a.Add(check.SchemaChange.At(change.Path).Warn(c.ID, "This could hurt objects: "+change.String()+".", ""))
		}
	case found.err != nil:
		v.Unchecked = a.reportUnread(c, found)
	}
	if c.Route == ByNewWebhook && !unserved {
		a.Skip("Only the new conversion webhook knows what the objects become, so they were not checked against the new version", c.ID)
	}
	a.reportPruned(c, found.Harm)
	a.reportInvalid(c, found.Harm)
	hurt := len(found.Pruned)+len(found.Invalid)+len(found.Refused) > 0
	// What could not be read may be there, and may be hurt.
	v.BackUp = v.removed == "" && (hurt || (migrates || c.gap) && found.Total > 0 || !known && risky())
	if v.BackUp && a.Deployer == "" && (v.Unchecked || unserved) && a.Allow.Has(check.Unsaved, c.ID) {
		v.BackUp = false
		a.Add(check.Unsaved.Block(c.ID, "Its objects cannot be read, so it changes without a backup of them.", ""))
	}
	v.Used = found.Total > 0 || !known
	if c.gap && v.Used {
		a.Add(check.VersionGap.Block(c.ID, fmt.Sprintf("Objects are stored as %s, and the new CRD serves only %s. No webhook is known to convert between them.",
			strings.Join(crd.Stored(c.Live), ", "), strings.Join(c.served(), ", ")), c.inBetween()+"."))
	}
	if known && !hurt {
		a.reportHarmless(c, found.Total)
	}
	return v
}

func (c Change) hurtful() []crd.Change {
	return slices.DeleteFunc(slices.Clone(c.Changes), func(change crd.Change) bool { return !change.CanHurt })
}

// reportUnread says why a scan failed, and returns whether an override lets the CRD change unchecked.
func (a Assessor) reportUnread(c Change, found scanned) bool {
	switch err := found.err; {
	case found.onlyCounted && len(c.dropped) == 0 && !crd.CanHurt(c.Changes):
		a.Skip("The objects could not be read, so who uses the versions that stop being served is unknown", c.ID)
	case apierr.RemovedVersion(err) != "":
		a.Add(check.Unreadable.Block(c.ID, check.Unlistable(apierr.RemovedVersion(err)), model.Command("refit", "migrate", c.ID.Name)))
	case apierr.ConversionDown(err):
		a.Add(check.ConversionDown.Block(c.ID, fmt.Sprintf("Its objects must be read through its conversion webhook, which is down: %v.", err),
			"bring the webhook up and run this again or, if it is gone for good and the versions differ only in name: "+check.StopConverting(c.ID.Name)))
	case apierr.Denied(err):
		a.Deny("list", model.NewID(c.Kind(), "", ""))
	default:
		a.Add(check.Unreadable.Block(c.ID, fmt.Sprintf("Its objects could not be checked against the new schema: %v.", err), "run this again once the API answers."))
		return true
	}
	return false
}

// among sorts the objects that the scans found, and reads "2 of 7 Widgets".
func (c Change) among(found []model.ObjectID, total int) (ids []model.ObjectID, words string) {
	ids = slices.Compact(slices.SortedFunc(slices.Values(found), model.CompareIDs))
	return ids, model.Number(len(ids)) + " of " + model.Count(total, c.Kind().Kind)
}

// override ends a fix with the way to go ahead all the same.
func (a Assessor) override() string {
	if a.Deployer != "" {
		return "{option}. Nothing backs them up."
	}
	return "{option} (refit backs them up first)."
}

// converting starts a fix with the release in between, if the objects are judged by a version that they cannot be written in yet.
func (c Change) converting(fix string) string {
	if !slices.Contains(crd.Versions(c.Live), crd.StorageVersion(c.Next)) && (c.Route != NoMigration || c.servedByBoth() == "") {
		return c.inBetween() + " and converts them; or " + fix
	}
	return fix
}

func (a Assessor) reportPruned(c Change, harm crd.Harm) {
	fix := c.converting("remove the field from them, or " + a.override())
	for _, path := range slices.Sorted(maps.Keys(harm.Pruned)) {
		ids, some := c.among(harm.Pruned[path], harm.Total)
		message := fmt.Sprintf("The new schema drops %s, which %s set: %s.\nThe values would vanish at once and be erased at each object's next write.", path, some, model.FewPaths(ids))
		if crd.UnderStatus(path) {
			a.Add(check.FieldInUse.At(path).Of(ids).Warn(c.ID, message, ""))
		} else {
			a.Add(check.FieldInUse.At(path).Of(ids).Block(c.ID, message, fix, check.FieldInUse.Allow()))
		}
	}
}

func (a Assessor) reportInvalid(c Change, harm crd.Harm) {
	report := func(found map[crd.Problem][]model.ObjectID, format, fix string, options ...model.Option) {
		for _, problem := range slices.SortedFunc(maps.Keys(found), func(x, y crd.Problem) int { return cmp.Compare(x.String(), y.String()) }) {
			ids, some := c.among(found[problem], harm.Total)
			a.Add(check.ObjectInvalid.At(problem.Path).Of(ids).Block(c.ID, fmt.Sprintf(format, some, problem.String(), model.FewPaths(ids)), fix, options...))
		}
	}
	refused := maps.Clone(harm.Refused)
	maps.DeleteFunc(refused, func(problem crd.Problem, _ []model.ObjectID) bool { return harm.Invalid[problem] != nil })
	report(harm.Invalid, "The new schema makes %s invalid (%s): %s.", c.converting("correct them first, or "+a.override()), check.ObjectInvalid.Allow())
	report(refused, "The migration must rewrite %s that the server would refuse as invalid (%s): %s.", c.converting("correct or delete them first."))
}

// reportHarmless notes the changes that could have hurt objects.
func (a Assessor) reportHarmless(c Change, total int) {
	changes := model.Map(c.hurtful(), crd.Change.String)
	switch {
	case len(changes) == 0:
	case c.Adopted && len(crd.Lacks(c.Next, c.Live)) > 0 && len(crd.Lacks(c.Live, c.Next)) == 0:
		a.Add(check.SchemaChange.Warn(c.ID, "The source's copy has less than the cluster's and nothing new, so it may be older. No object is hurt by:\n"+model.FewLines(changes),
			"{option} to leave the CRDs as they are.", check.SkipCRDs))
	default:
		a.Add(check.SchemaChange.Because("No object is hurt.").Note(c.ID, fmt.Sprintf("No object is hurt (%s checked) by:\n%s", model.Count(total, c.Kind().Kind), model.FewLines(changes))))
	}
}
