package crdchange

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
)

// read is one listing of a CRD's objects, in the version From.
type read struct {
	crd.Risk
	// under is the CRD that they are checked against, or nil if they are only counted.
	under *crd.Definition
}

// reads are those of crd.Risks, which the gate checks again, and those of the migration.
func (c Change) reads() (reads []read) {
	live := c.Live
	readable := crd.Readable(live)
	if readable == "" {
		return nil
	}
	add := func(under *crd.Definition, risks ...crd.Risk) {
		for _, risk := range risks {
			reads = append(reads, read{risk, under})
		}
	}
	if c.migration {
		add(live, crd.Risk{From: readable, To: readable, Rewrite: c.Route != NoMigration})
		add(live, crd.MigrationRisks(live)...)
		return reads
	}
	if c.Route == BeforeChange && crd.Serves(live, c.Target) {
		if crd.UsesWebhook(live) { // read through the webhook, which also shows that it is up
			readable = c.Target
		}
		add(live, crd.Risk{From: readable, To: c.Target, Rewrite: true})
		live = storing(live, c.Target)
	}
	risks := crd.Risks(live, c.Next)
	if c.Route == AtCommit {
		move := crd.Risk{From: readable, To: c.Target}
		risks = slices.DeleteFunc(risks, func(risk crd.Risk) bool { return risk == move })
		move.Rewrite = true
		risks = append(risks, move)
		for _, v := range crd.Stored(live) {
			if v != readable && crd.Serves(live, v) && slices.Contains(c.dropped, v) {
				risks = append(risks, crd.Risk{From: v, To: c.Target, LossOnly: true})
			}
		}
	}
	add(c.Next, risks...)
	if len(reads) == 0 && (len(c.dropped)+len(c.unserved) > 0 || crd.CanHurt(c.Changes)) {
		add(nil, crd.Risk{From: readable})
	}
	return reads
}

// storing returns a CRD as a migration to a version leaves it.
func storing(d *crd.Definition, version string) *crd.Definition {
	out := *d
	out.Spec.Versions = slices.Clone(d.Spec.Versions)
	for i, v := range out.Spec.Versions {
		out.Spec.Versions[i].Storage = v.Name == version
	}
	return &out
}

// scanned is what the reads of one CRD found, together.
type scanned struct {
	crd.Harm
	// err is that of the first read that failed, and onlyCounted says that it checked no schema.
	err         error
	onlyCounted bool
}

// scan makes the reads of all the changes at once.
func (a Assessor) scan(changes []Change) []scanned {
	type listing struct {
		change int
		read
		scan     *crd.Scan
		question *facts.Scan
	}
	var listings []listing
	var questions []facts.Question
	for i, c := range changes {
		if !c.Differs && !c.migration {
			continue
		}
		for _, r := range c.reads() {
			scan := crd.NewCount(c.Live)
			var err error
			if r.under != nil {
				scan, err = crd.NewScan(c.Live, r.under, r.Risk, a.Catalog.Minor())
			}
			question := &facts.Scan{Each: facts.Each{Query: facts.Query{Kind: c.Kind(), Version: r.From}, Visit: scan.Visit}, Converted: crd.UsesWebhook(c.Live)}
			listings = append(listings, listing{i, r, scan, question})
			if err != nil {
				question.Fail(err)
			} else {
				questions = append(questions, question)
			}
		}
	}
	a.Ask(questions...)
	found := make([]scanned, len(changes))
	for _, l := range listings {
		s := &found[l.change]
		s.Merge(l.scan.Harm)
		if s.err == nil {
			s.err = l.question.Err()
			s.onlyCounted = l.under == nil
		}
	}
	return found
}
