// Package plan turns what a source wants and what the cluster has into ordered
// steps and findings. It does no I/O: a Draft says what it needs to know, and
// its caller finds out.
//
//	d := plan.New(input)
//	probes := d.Consider(observe(d.Reads()))
//	probe(probes)
//	p := d.Finish()
//	d.Conclude(p, review(d.Rights(p)))
package planner

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Draft is a plan in the making.
type Draft struct {
	in       Input
	release  model.ReleaseID
	catalog  *model.Catalog // with the kinds of the CRDs that are written
	seen     Observed
	probes   Probes
	findings []model.Finding
	local    localJudge

	items     []*item
	hooks     []*item
	removals  []*removal
	copies    []*unstructured.Unstructured // Secrets that follow a move
	repoints  []model.Step                 // for CRDs that are not the source's
	besides   []model.Change               // changes that are neither items nor removals
	strays    []*unstructured.Unstructured // webhook configurations that a purge deletes
	denied    []Right                      // as refused requests showed
	skipped   map[string][]model.ObjectID  // what could not be checked, by reason
	unchecked []string                     // the CRDs whose objects could not be read
	// clientSide says that plain Helm 4 could not apply this release on the server.
	clientSide bool
}

// New starts a plan.
func New(in Input) *Draft {
	d := &Draft{in: in, release: in.History.Release, catalog: in.Catalog, skipped: map[string][]model.ObjectID{}}
	d.add(in.Source.Findings...)
	d.want()
	d.findRemovals()
	return d
}

// Consider takes in what was observed, and returns the probes to make. Their
// outcomes must be filled in before Finish.
func (d *Draft) Consider(seen Observed) *Probes {
	d.seen = seen
	for _, sighting := range seen.Objects {
		d.in.Secrets.Learn(sighting.Object)
	}
	d.checkRelease()
	if d.in.Mode == Migrate {
		d.considerMigrations()
		return &d.probes
	}
	for _, it := range d.all() {
		d.sight(it)
	}
	d.considerEstate()
	d.considerRemovals()
	d.considerLeftBehind()
	d.considerConversions()
	d.considerCRDs()
	d.considerMove()
	d.checkNamespaces()
	for _, it := range d.all() {
		d.considerWrite(it)
	}
	d.considerAdvisories()
	return &d.probes
}

// Finish turns the probes' outcomes into the plan.
func (d *Draft) Finish() *model.Plan {
	for _, it := range d.all() {
		d.judge(it)
		d.judgeScaling(it)
	}
	for _, it := range d.items {
		d.judgeCRD(it)
	}
	d.judgeAdvisories()
	d.judgeRemovals()
	d.judgeEstate()
	d.judgeMove()
	d.arrangeSuccessions()
	d.checkChart(d.in.History.Base())
	d.checkChart(d.in.From.Base())

	p := &model.Plan{Catalog: d.catalog, Groups: d.groups(), Unchecked: d.unchecked}
	switch d.in.Mode {
	case Check:
	case Backup:
		step, _ := d.backupStep()
		p.Stages.Add("Backing up", step)
	case Migrate:
		d.orderMigrations(p)
	case Uninstall:
		d.orderUninstall(p)
	case Apply, Rollback, Undo:
		d.warnOfUninstall()
		if d.in.Prepare {
			d.orderPreparation(p)
		} else {
			d.order(p)
		}
	}
	d.summarise(p)
	return p
}

// Conclude adds the rights that the user lacks, and settles the plan's status.
func (d *Draft) Conclude(p *model.Plan, review Review) {
	d.checkRights(p, review)
	d.listUnchecked()
	p.Findings = d.in.Allow.Settle(d.findings)
	switch {
	case check.Blocked(p.Findings):
		p.Status = model.Blocked
	case p.Writes || len(p.Changes) > 0 || d.in.Mode == Backup:
		p.Status = model.Planned
	default:
		p.Status = model.Unchanged
	}
}

func (d *Draft) add(findings ...model.Finding) { d.findings = append(d.findings, findings...) }

func (d *Draft) all() []*item { return append(d.items[:len(d.items):len(d.items)], d.hooks...) }

func (d *Draft) find(id model.ObjectID) *item {
	for _, it := range d.items {
		if it.ID == id {
			return it
		}
	}
	return nil
}

// block adds a blocker and reports whether it stands, that is, was not allowed.
func (d *Draft) block(c check.Check, id model.ObjectID, message, fix string) bool {
	d.add(c.Block(id, message, fix))
	return !d.in.Allow.Has(c, id)
}

func (d *Draft) moving() bool { return d.in.From.Living() }

// base is the record that the release starts from: its own or, in a move that
// has not yet succeeded, the old release's.
func (d *Draft) base() *model.Record {
	return cmp.Or(d.in.History.Deployed(), d.in.From.Base(), d.in.History.Base())
}
