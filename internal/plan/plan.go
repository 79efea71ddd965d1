// Package plan turns what a source wants and what the cluster has into ordered
// steps and findings. It does no I/O: a Draft says what it needs to know, and
// its caller finds out.
//
//	d := plan.New(input)
//	probes := d.Consider(observe(d.Reads()))
//	probe(probes)
//	p := d.Finish()
//	d.Conclude(p, review(d.Rights(p)))
package plan

import (
	"cmp"
	"time"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/check"
	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/redact"
)

// Mode is the kind of plan.
type Mode int

// The kinds of plan.
const (
	Apply     Mode = iota
	Rollback       // to Input.Target
	Undo           // of History's pending revision
	Uninstall      // Source supplies the delete hooks alone
	Check          // CRDs against a cluster or an older source, with no release
	Migrate        // the live CRDs in Source, with no release
)

// Half selects a part of the source.
type Half int

// The half that is left out is neither applied nor pruned.
const (
	Whole Half = iota
	OnlyCRDs
	SkipCRDs
)

// Options are the user's choices.
type Options struct {
	Half            Half
	Prepare         bool // of an Apply, do only what Helm cannot
	NoHooks         bool
	Wait            bool
	CreateNamespace bool
	NoBackup        bool
	Diff            bool
	HistoryMax      int // 0 keeps all
	Allow           check.Allowances
	Labels          map[string]string // added to the record's
}

// Input is what a plan starts from.
type Input struct {
	Mode    Mode
	History *model.History
	From    *model.History // the release that moves into this one, or nil
	Source  *model.Rendered
	Target  *model.Record // the revision that a rollback or an undo restores
	Moved   *model.Record // for an undo: the release that was being moved, or nil
	Catalog *model.Catalog
	Storage schema.GroupKind // the kind that holds records, if any does
	Offline bool             // what is observed is an older source, not a cluster
	Now     time.Time
	Secrets *redact.Secrets
	Options
}

// Draft is a plan in the making.
type Draft struct {
	in       Input
	release  model.ReleaseID
	catalog  *model.Catalog // with the kinds of the CRDs that are written
	seen     Observed
	probes   Probes
	findings []model.Finding

	items    []*item
	hooks    []*item
	removals []*removal
	copies   []*unstructured.Unstructured // Secrets that follow a move
	repoints []model.Step                 // for CRDs that are not the source's
	prepared []model.Change               // what a preparation does beside applying items
	denied   []Right                      // as refused requests showed
	skipped  map[string][]model.ObjectID  // what could not be checked, by reason
	// clientSide says that plain Helm 4 could not apply this release on the server.
	clientSide bool
}

// What happens to an item, in the words of model.Change.
const (
	unchanged = ""
	create    = "create"
	update    = "update"
	adopt     = "adopt"
	replace   = "replace"
)

// item is one object that the source wants.
type item struct {
	model.Object
	hook   *helm.Hook
	step   model.Apply
	action string
	detail string

	// idle items are not written: they are shared, stay ahead, or are blocked.
	idle bool
	// unlisted items stay out of the record.
	unlisted bool
	// former is the living release that the object is taken from.
	former model.ReleaseID
	// interim stands in for the object until the commit point.
	interim *unstructured.Unstructured
	// late items are written once the workloads are ready.
	late bool
	// follows marks a Service whose pods belong to a workload that is replaced.
	follows bool

	dryRun     *DryRun
	change     *crdChange
	succession *succession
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
	d.considerRemovals()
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
	}
	for _, it := range d.items {
		d.judgeCRD(it)
	}
	d.judgeAdvisories()
	d.judgeRemovals()
	d.judgeMove()
	d.arrangeSuccessions()
	d.checkChart(d.in.History.Base())
	d.checkChart(d.in.From.Base())

	p := &model.Plan{Catalog: d.catalog}
	switch d.in.Mode {
	case Check:
	case Migrate:
		d.orderMigrations(p)
	case Uninstall:
		d.orderUninstall(p)
	case Apply, Rollback, Undo:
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
	case p.Writes || len(p.Changes) > 0:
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

// writes reports whether the item changes anything.
func (it *item) writes() bool { return !it.idle && it.action != unchanged }

// first returns the step that is taken before the commit point.
func (it *item) first() model.Apply {
	step := it.step
	step.Object = cmp.Or(it.interim, step.Object)
	return step
}
