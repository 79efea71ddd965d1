package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/deployer"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/move"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// AllowAnnotation holds what --allow takes, for the unit that has it and those below that.
const AllowAnnotation = "refit-k8s.github.io/allow"

// conclusion makes one plan of the units' reports.
type conclusion struct {
	*state
	deleted *deletions
	crds    *definitions
}

func (end conclusion) plan() *plan.Plan {
	each(end.units, end.finish)
	p := &plan.Plan{Result: model.Result{Action: "check", Status: model.Unchanged, Findings: end.Findings}, Catalog: end.crds.next}
	var changes []plan.Change
	for _, u := range end.units {
		listed := model.Unit{Name: u.id().String()}
		listed.File, listed.Line = u.place(model.ObjectID{})
		own := end.changesOf(u)
		findings := end.findingsOf(u)
		if u.concerned() {
			listed.Action = cmp.Or(u.Action, deployer.Unread)
			listed.Detail = u.detail()
			p.Unchanged += len(u.objects.Where(func(o outline.Object) bool { return o.Is(outline.Unchanged) }))
		}
		p.Units = append(p.Units, listed)
		p.Findings = append(p.Findings, findings...)
		changes = append(changes, own...)
	}
	if slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Action != plan.Deletes }) {
		p.Findings = append(p.Findings, check.Unchecked.Note(model.ObjectID{}, "Admission, quotas and the deployer's RBAC permissions were not checked."))
	}
	p.Findings = check.Allowances{}.Settle(p.Findings)
	p.Stages = plan.Do("", plan.ByOthers(changes))
	p.Changes = append([]model.Change{}, model.Map(changes, func(c plan.Change) model.Change { return c.Change })...)
	switch {
	case check.Blocked(p.Findings):
		p.Status = model.Blocked
	case slices.ContainsFunc(p.Units, func(u model.Unit) bool { return u.Action != "" }):
		p.Status = model.Planned
	}
	return p
}

// finish makes the checks that need nothing but a unit's own outline, and says what could not be read.
func (end conclusion) finish(u *unit) {
	switch {
	case u.After == nil:
		if err := u.before().Err; err != nil {
			u.unread(fmt.Errorf("what it has now is unknown, and so is what its removal deletes: %w", err))
		}
		u.leftOpen(u.before())
	case !u.deploys() && !u.Same:
		u.Add(check.Unchecked.Warn(u.id(), "It changes, and was not checked: "+u.After.Skipped+".", ""))
	case !u.deploys():
	case u.Same && !u.known && u.tried:
		u.Add(check.Unread.Warn(u.id(), fmt.Sprintf("Its settings do not change, and it could not be read: %v.", u.After.Have().Err), ""))
	case u.Same:
	case !u.known && errors.Is(u.After.Have().Err, deployer.ErrHidden):
		u.Add(check.Unchecked.Warn(u.id(), fmt.Sprintf("It changes, and was not checked: %v.", u.After.Have().Err), ""))
	case !u.known:
		u.unread(u.After.Have().Err)
	case u.concerned():
		if err := u.before().Err; err != nil {
			u.unread(fmt.Errorf("what it has now is unknown, and so is what the change deletes: %w", err))
		}
		u.leftOpen(u.before())
		u.leftOpen(u.After.Have())
		u.Add(u.After.Have().Findings...)
		planned := end.outline(u)
		u.spareRandom()
		checks.Run(u.Env, planned, checks.OnMerge)
		move.Check(u.Env, planned)
	}
}

// outline is a unit's change as refit's own plans have one.
func (end conclusion) outline(u *unit) outline.Outline {
	o := outline.Outline{
		Objects: u.objects, Live: end.live, NextCatalog: end.crds.next, Installed: u.before().Chart, Offline: end.offline,
		Former: u.former, Gone: end.deleted.gone,
		Others: func(id model.ObjectID) bool { return len(end.claims[id]) > 0 || end.anyUnread() },
	}
	for _, d := range end.deleted.all {
		if live := end.live[d.ID].Value; d.by == u && live != nil && end.deleted.gone(d.ID) {
			o.Pruning.Deletions = append(o.Pruning.Deletions, plan.Deletion{Live: live})
		}
	}
	o.Pruning.Deleted = sets.New(outline.IDs(o.Pruning.Deletions)...)
	return o
}

func (u *unit) unread(err error) {
	u.Add(check.Unread.Block(u.id(), strings.TrimSuffix(fmt.Sprintf("It could not be read: %v", err), ".")+".", "mend that, or {option} to go on without checking it.", check.Unread.Allow()))
}

func (u *unit) leftOpen(content *deployer.Content) {
	for _, reason := range content.Unchecked {
		u.Skip(reason)
	}
}

// detail reads "cert-manager v1.17.4 → v1.21.1".
func (u *unit) detail() string {
	before := u.before()
	after := before
	if u.known {
		after = u.After.Have()
	}
	switch {
	case after.ChartName == "" || before.ChartName == "":
		return strings.TrimSpace(cmp.Or(after.ChartName, before.ChartName) + " " + cmp.Or(version(after), version(before)))
	case before.ChartName != after.ChartName:
		return fmt.Sprintf("%s %s → %s %s", before.ChartName, version(before), after.ChartName, version(after))
	case version(before) != version(after):
		return fmt.Sprintf("%s %s → %s", after.ChartName, version(before), version(after))
	}
	return after.ChartName + " " + version(after)
}

// place returns where the repository has an object, or else the unit, or else whatever removes that.
func (u *unit) place(id model.ObjectID) (file string, line int) {
	for _, w := range u.Writes {
		if w.ID == id && w.Line > 0 {
			return w.Path, w.Line
		}
	}
	for at := u.self(); at != nil; at = at.Parent {
		if at.File != "" {
			return at.File, at.Line
		}
	}
	if u.cause != nil {
		return u.cause.by.place(model.ObjectID{})
	}
	return "", 0
}

// findingsOf returns a unit's findings with their places, less what the user or the repository allows.
func (end conclusion) findingsOf(u *unit) []model.Finding {
	report := u.Report
	report.Allow = end.Allow
	for _, obj := range u.annotated() {
		if text := obj.GetAnnotations()[AllowAnnotation]; text != "" {
			more, err := checks.Allow(checks.Split(text))
			if err != nil && u.concerned() {
				u.Add(check.Unread.Warn(model.IDOf(obj), fmt.Sprintf("Its annotation %s is not understood: %v.", AllowAnnotation, err), ""))
			}
			report.Allow = slices.Concat(report.Allow, more)
		}
	}
	findings := u.Forecast(&plan.Plan{Catalog: end.crds.next}, end.Cluster).Findings
	if !u.concerned() {
		findings = slices.DeleteFunc(findings, func(f model.Finding) bool { return f.Severity == model.Note })
	}
	for i := range findings {
		f := &findings[i]
		f.Unit = u.id().String()
		f.File, f.Line = u.place(f.Object)
		f.Message = hidden.Text(f.Message)
	}
	return findings
}

// annotated are the objects whose annotations count for a unit: its own, and those of the units above it.
func (u *unit) annotated() (objects []*unstructured.Unstructured) {
	for at := u.self(); at != nil; at = at.Parent {
		objects = append(objects, at.Object)
	}
	if u.cause != nil {
		objects = append(objects, u.cause.by.annotated()...)
	}
	return objects
}

func (end conclusion) changesOf(u *unit) (changes []plan.Change) {
	for i, o := range u.objects {
		for _, change := range o.Step().Changes() {
			if u.Writes[i].Hook {
				change.Action = plan.Hooks
			}
			if o.DryRun != nil && o.DryRun.Err() != nil && !end.offline && o.Live != nil { // no server has filled in its defaults
				change.Before = cmp.Or(o.Write.Previous, o.Live)
				change.After = o.Write.Object
			}
			change.Opaque = !end.offline && o.Live != nil && (u.After.Have().Opaque || hidden.In(o.Body.Object)) && !model.Is(o.ID, model.Secret)
			changes = append(changes, change)
		}
	}
	for _, d := range end.deleted.all {
		if d.by != u || d.taker != nil {
			continue
		}
		change := plan.Change{Change: model.Change{Action: plan.Deletes, Object: d.ID}, Before: end.live[d.ID].Value}
		if d.IfAsked {
			change.Detail = "once somebody prunes or confirms"
		}
		changes = append(changes, change)
	}
	for i := range changes {
		changes[i].Unit = u.id().String()
		for _, obj := range []**unstructured.Unstructured{&changes[i].Before, &changes[i].After} {
			if *obj != nil && hidden.In((*obj).Object) {
				*obj = &unstructured.Unstructured{Object: hidden.Shown((*obj).Object)}
			}
		}
	}
	return changes
}
