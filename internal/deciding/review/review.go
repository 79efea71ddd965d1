// Package review collects what the passes of a plan find, and concludes the
// plan: it lists the changes, reviews the RBAC permissions and settles the status.
package review

import (
	"fmt"
	"maps"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Report takes findings.
type Report struct {
	Allow check.Allowances

	findings []model.Finding
	denied   []plan.Permission           // as refused requests showed
	skipped  map[string][]model.ObjectID // what could not be checked, by reason
}

// Add takes findings as they are.
func (r *Report) Add(findings ...model.Finding) { r.findings = append(r.findings, findings...) }

// Findings returns those that were added.
func (r *Report) Findings() []model.Finding { return slices.Clip(r.findings) }

// Stands adds a blocker, and reports whether the user has not overridden it.
func (r *Report) Stands(blocker model.Finding) bool {
	r.Add(blocker)
	return !r.Allow.Lifts(blocker)
}

// Skip notes that something could not be checked.
func (r *Report) Skip(reason string, ids ...model.ObjectID) {
	if r.skipped == nil {
		r.skipped = map[string][]model.ObjectID{}
	}
	r.skipped[reason] = append(r.skipped[reason], ids...)
}

// Deny notes that the server refused a request for want of an RBAC permission.
func (r *Report) Deny(verb string, id model.ObjectID) {
	r.denied = append(r.denied, plan.Permission{Verb: verb, ObjectID: id})
}

// Unreadable reports a failed read that the run depends on, unless err is nil.
func (r *Report) Unreadable(id model.ObjectID, err error) {
	if apierr.Denied(err) {
		r.Deny("get", id)
	} else if err != nil {
		r.Add(check.Unreadable.Block(id, fmt.Sprintf("It could not be read, so its state is unknown: %v.", err), "run this again once the API answers."))
	}
}

// Conclude finishes a plan that is to run.
func (r *Report) Conclude(p *plan.Plan, cluster facts.Cluster) *plan.Plan {
	r.reviewPermissions(p, cluster, p.Permissions())
	return r.settle(p)
}

// Forecast finishes a plan that never runs, and so needs no permissions for its steps.
func (r *Report) Forecast(p *plan.Plan, cluster facts.Cluster) *plan.Plan {
	r.reviewPermissions(p, cluster, nil)
	return r.settle(p)
}

func (r *Report) settle(p *plan.Plan) *plan.Plan {
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		ids := slices.Compact(slices.SortedFunc(slices.Values(r.skipped[reason]), model.CompareIDs))
		finding := check.Unchecked.Note(model.ObjectID{}, reason+".")
		if len(ids) > 0 {
			finding.Message = reason + ":\n" + model.FewIDs(ids) + "."
			finding.Affected = ids
		}
		r.Add(finding)
	}
	count := 0 // a restore's can be very many
	for range p.Listed() {
		count++
	}
	p.Findings = r.Allow.Settle(r.findings)
	p.Changes = make([]model.Change, count)
	for i, change := range p.Listed() {
		p.Changes[i] = change.Change
	}
	switch {
	case check.Blocked(p.Findings):
		p.Status = model.Blocked
	case p.Writes():
		p.Status = model.Planned
	case p.Status == "":
		p.Status = model.Unchanged
	}
	return p
}
