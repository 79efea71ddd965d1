package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/gate"
	"github.com/refit-k8s/refit/internal/doing/lease"
	"github.com/refit-k8s/refit/internal/doing/progress"
	"github.com/refit-k8s/refit/internal/doing/run"
)

var errInterrupted = errors.New("interrupted")

// planned is a plan, what it was made from, and what running it has done.
type planned struct {
	*plan.Plan
	in      pass.Input
	backups *backup.Series
	journal *run.Journal
}

// planning makes a command's plan from the cluster as it is now.
type planning func(context.Context) (*planned, error)

// execute plans a command and, unless that settles it, carries it out.
func (s *session) execute(ctx context.Context, makePlan planning) (*model.Result, error) {
	s.progress(model.Event{Message: "planning", Waiting: true})
	p, err := s.planRun(ctx, makePlan)
	if err != nil {
		return s.finish(nil, err)
	}
	if s.DryRun || !s.approved(p) {
		return s.finish(p, nil)
	}
	if !p.Writes() {
		_, err := s.run(ctx, ctx, p)
		return s.finish(p, err)
	}
	if slices.ContainsFunc(p.Changes, func(c model.Change) bool { return model.Is(c.Object, model.CRD) }) {
		s.client.CountServersEarly(ctx)
	}
	if err := s.runner(p).Run(ctx, p.Setup); err != nil {
		p.Status = model.Failed
		return s.finish(p, err)
	}

	locks := &locks{session: s}
	defer locks.release(ctx)
	stale, err := locks.take(ctx, p.Locks)
	if err != nil {
		return s.finish(nil, err)
	}
	if stale {
		p, err = s.replan(ctx, makePlan, p)
		if err != nil || p.Status == model.Blocked {
			return s.finish(p, err)
		}
	}
	return s.finish(s.runLocked(ctx, makePlan, locks, p))
}

// mostReplans ends a race with another release that never holds still.
const mostReplans = 8

// runLocked carries out a plan, and makes the transition that follows each failure.
func (s *session) runLocked(ctx context.Context, makePlan planning, locks *locks, p *planned) (*planned, error) {
	for replans := 0; ; replans++ {
		failure, cause := s.run(ctx, locks.held, p)
		if cause == nil {
			return p, nil
		}
		failure.Stale = failure.Stale && replans < mostReplans
		next := p.in.After(failure)
		if next == history.Retake {
			if locks.retake(ctx) != nil {
				return p, fmt.Errorf("%w.\nOnce the API server answers and no other run is at work, run the same command again", lease.ErrLost)
			}
			s.progress(model.Event{Message: "The API server is back and nobody else took the Lease, so the run goes on"})
		} else if next != history.Replan {
			return p, s.end(locks.held, p, next, cause)
		}
		resumed, err := s.replan(ctx, makePlan, p)
		switch {
		case err == nil && resumed.Status != model.Blocked:
			p = resumed.continuing(p)
		case next == history.Retake:
			return p, fmt.Errorf("%w.\nRun the same command again to finish", cmp.Or(err, lease.ErrLost))
		default:
			failure.Stale = false
			return p, s.end(locks.held, p, p.in.After(failure), cause)
		}
	}
}

// continuing returns a plan that reports what the one that it resumes has changed, but for the CRDs that it now shares.
func (p *planned) continuing(earlier *planned) *planned {
	p.Status = model.Planned
	p.Effects = earlier.Effects
	p.backups = earlier.backups
	p.Changes = slices.DeleteFunc(earlier.Changes, func(c model.Change) bool {
		return slices.ContainsFunc(p.Findings, func(f model.Finding) bool { return f.Check == check.CRDShared.Name && f.Object == c.Object })
	})
	return p
}

// planRun makes a plan, and gives it a place for its backups.
func (s *session) planRun(ctx context.Context, makePlan planning) (*planned, error) {
	p, err := makePlan(ctx)
	if err != nil {
		return nil, err
	}
	p.backups = s.series(ctx, p.Plan)
	return p, announceBackup(p)
}

// replan makes a plan afresh, and has it confirmed if it changes more than the earlier one.
func (s *session) replan(ctx context.Context, makePlan planning, earlier *planned) (*planned, error) {
	if err := s.client.Discover(ctx); err != nil {
		return nil, err
	}
	p, err := s.planRun(ctx, makePlan)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.Changes, func(c model.Change) bool { return !slices.Contains(earlier.Changes, c) }) {
		s.approved(p)
	}
	return p, nil
}

// approved reports whether a plan may run, and blocks one that the user refuses.
func (s *session) approved(p *planned) bool {
	if p.Status == model.Blocked || !p.Writes() || s.Confirm == nil {
		return p.Status != model.Blocked
	}
	if shown, _ := s.finish(p, nil); s.Confirm(shown) {
		return true
	}
	p.Status = model.Blocked
	p.Findings = slices.Insert(p.Findings, 0, check.Unconfirmed.Block(model.ObjectID{},
		"The plan was not confirmed.", "see it with --dry-run, then {option}.", check.Yes))
	return false
}

// runner returns one for a plan. Those of a run and its undo share their backups and their journal.
func (s *session) runner(p *planned) *run.Runner {
	if p.journal == nil {
		p.journal = run.NewJournal(p.Plan)
	}
	return &run.Runner{Store: s.store, Archives: s.restoring, Journal: p.journal, Gate: &gate.Gate{
		Client: s.client, Catalog: p.Catalog, Groups: p.Groups, Unchecked: p.Unchecked, Known: p.Known, Owners: p.Owners(),
		Allow: s.Allow, Backups: p.backups, Timeout: s.Timeout, Progress: progress.New(s.progress),
	}}
}

// run carries out a plan. ctx ends with an interrupt, and held when the Lease is lost.
func (s *session) run(ctx, held context.Context, p *planned) (history.Failure, error) {
	either, stop := context.WithCancelCause(held)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(fmt.Errorf("%w: %w", errInterrupted, context.Cause(ctx))) })()

	r := s.runner(p)
	err := r.Run(either, p.Stages)
	committing := err == nil
	switch {
	case committing && p.Record != nil:
		err = r.Run(held, p.Commit) // past the commit point, finishing is the quickest way to a whole release
	case committing:
		err = r.Run(either, p.Commit)
	case p.journal.Opened && held.Err() == nil && !errors.Is(err, run.ErrSuperseded):
		if newer := r.StillNewest(held); errors.Is(newer, run.ErrSuperseded) {
			err = errors.Join(err, newer)
		}
	}
	if err == nil {
		p.Findings = s.Allow.Settle(append(p.Findings, p.journal.NotReady...))
		if p.Status == model.Planned {
			p.Status = model.Done
		}
		if !s.Prepare { // whose upgrade is yet to come
			for i, finding := range p.Findings {
				p.Findings[i] = finding.AfterRun()
			}
		}
		if s.AsHelm && p.Record != nil {
			p.HelmRelease = p.journal.Saved
		}
		return history.Failure{}, nil
	}
	p.Status = model.Failed
	nowhereToGo := s.AsHelm && !p.in.Install && p.in.Deployed == nil // Helm uninstalls only after an install
	failure := history.Failure{
		Opened: p.journal.Opened, Committing: committing, NoUndo: s.NoUndo || nowhereToGo, CleanUp: s.CleanUp && !p.in.Install,
		LeaseLost: held.Err() != nil, Superseded: errors.Is(err, run.ErrSuperseded), Stale: errors.Is(err, plan.ErrCRDCreated),
	}
	if committing && !failure.Superseded {
		err = fmt.Errorf("%w\nRun the same command again to finish", err)
	}
	return failure, err
}
