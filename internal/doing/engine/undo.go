package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/undo"
	"github.com/refit-k8s/refit/internal/doing/run"
)

// end makes a transition after which the run is over, and returns its error.
func (s *session) end(ctx context.Context, p *planned, next history.Transition, cause error) error {
	switch next {
	case history.Yield:
		return s.yield(ctx, p, cause)
	case history.Discard:
		return errors.Join(cause, s.runner(p).Run(ctx, order.Forget(p.Record)))
	case history.Close, history.CleanUp, history.Undo:
		return s.abandon(ctx, p, next, cause)
	}
	return cause
}

// abandon ends a run that failed before its commit point. The record stays
// pending until the undo is over, so a run that is killed meanwhile is resumed.
func (s *session) abandon(ctx context.Context, p *planned, next history.Transition, cause error) error {
	reason, _, _ := strings.Cut(s.secrets.Text(cause.Error()), "\n")
	closing := order.Close(p.Record, plan.SaveRecord{
		Record: p.Record, Status: common.StatusFailed, Description: fmt.Sprintf("%s failed: %.500s", s.failing(p), reason),
	})
	if next == history.CleanUp {
		cause = errors.Join(cause, s.cleanUp(ctx, p))
	}
	if errors.Is(cause, run.ErrSuperseded) && next == history.CleanUp {
		return s.yield(ctx, p, cause)
	}
	if next != history.Undo {
		if s.AsHelm {
			closing = append(closing, plan.Do("", order.MakeRoom(p.in)...)...)
		}
		return errors.Join(cause, s.runner(p).Run(ctx, closing))
	}
	s.progress(model.Event{Message: "Undoing the " + p.Action + ": " + apierr.Brief(reason)})
	undo, err := s.planUndo(ctx, p, planner.Undo)
	if err == nil {
		err = s.runUndo(ctx, p, undo)
	}
	if errors.Is(err, run.ErrSuperseded) {
		return s.yield(ctx, p, errors.Join(cause, err))
	}
	if err != nil {
		return errors.Join(cause, fmt.Errorf("the undo did not finish: %w", err), s.runner(p).Run(ctx, closing))
	}
	if err := s.runner(p).Run(ctx, append(closing, undo.Commit...)); err != nil {
		return errors.Join(cause, fmt.Errorf("the undo could not be recorded: %w", err))
	}
	p.Status = model.Undone
	p.Undone = undo.Changes
	p.RolledBackTo = undo.in.Deployed.Revision()
	return cause
}

// failing starts the description of a revision that has failed.
func (s *session) failing(p *planned) string {
	switch {
	case !s.AsHelm:
		return "The " + p.Action
	case p.Action == "upgrade":
		return fmt.Sprintf("Upgrade %q", p.Release)
	}
	return fmt.Sprintf("Release %q", p.Release)
}

func (s *session) cleanUp(ctx context.Context, p *planned) error {
	s.progress(model.Event{Message: "Deleting what the " + p.Action + " created"})
	cleaning, err := s.planUndo(ctx, p, planner.CleanUp)
	if err == nil {
		err = s.runUndo(ctx, p, cleaning)
	}
	if err != nil {
		return fmt.Errorf("an error occurred while cleaning up resources: %w", err)
	}
	return nil
}

// runUndo runs as much of an undo as it can, and tells p what it left.
func (s *session) runUndo(ctx context.Context, p, undo *planned) error {
	undo.backups = p.backups
	undo.journal = p.journal
	r := s.runner(undo)
	r.Allow = s.Allow.Without(check.ClaimDeletion) // that was for the change that failed
	left, err := r.RunBestEffort(ctx, undo.Stages)
	findings := slices.DeleteFunc(slices.Clone(undo.Findings), func(f model.Finding) bool { return f.Check != check.NotUndone.Name })
	for _, reason := range left {
		if about, ok := errors.AsType[*model.ObjectError](reason); ok {
			undo.Changes = slices.DeleteFunc(undo.Changes, func(c model.Change) bool { return c.Object == about.ID })
		}
		findings = append(findings, check.NotUndone.Warn(model.ObjectID{}, "The undo leaves "+reason.Error()+".", ""))
	}
	p.Findings = s.Allow.Settle(append(p.Findings, findings...))
	return errors.Join(err, obstacles(undo.Findings))
}

// yield ends a run whose revision is no longer the newest. An undo would overwrite the newer one's objects.
func (s *session) yield(ctx context.Context, p *planned, cause error) error {
	if p.Record == nil {
		return cause
	}
	closing := plan.ClosePending(p.Record)
	closing.Description = "Stopped for a newer revision"
	_, _ = s.runner(p).RunBestEffort(ctx, order.Close(p.Record, closing)) // the record may be gone
	return fmt.Errorf("%w.\nWhat it had written is not undone; plan again to see where the release stands", cause)
}

// planUndo plans the way back like any other change, so that it too replaces
// workloads safely, backs up what it deletes and keeps what holds data.
func (s *session) planUndo(ctx context.Context, p *planned, back func(pass.Input, []undo.Entry) *plan.Plan) (*planned, error) {
	if err := s.client.Discover(ctx); err != nil {
		return nil, err
	}
	h, err := s.store.History(ctx, p.Record.Stored())
	if err != nil {
		return nil, err
	}
	state := history.Read(h, nil)
	if state.Resumed.Revision() != p.Record.Version {
		return nil, errors.New("somebody else has changed the release's records")
	}
	if err := release.ReadObjects(state.History.Current, s.client.Catalog, p.Record.Objects); err != nil {
		return nil, err
	}
	writes := p.journal.Writes.Entries()
	for _, entry := range writes {
		if entry.Before != nil {
			s.secrets.Learn(entry.Before)
		}
	}
	previous := &model.Rendered{Chart: p.Record.Chart}
	if state.Deployed != nil {
		previous, err = release.Rendered(state.Deployed, s.client.Catalog)
		if err != nil {
			return nil, err
		}
	}
	return s.plan(ctx, state, previous, func(in pass.Input) *plan.Plan { return back(in, writes) })
}

// obstacles are the blockers for which an undo left an object out. It tries the others.
func obstacles(findings []model.Finding) error {
	leftOut := []string{check.ImmutableField.Name, check.OwnedElsewhere.Name, check.Unowned.Name, check.APIVersion.Name, check.Unreadable.Name, check.Forbidden.Name}
	var errs []error
	for _, f := range findings {
		if f.Severity == model.Blocker && slices.Contains(leftOut, f.Check) {
			errs = append(errs, fmt.Errorf("%s: %s", strings.TrimSpace(f.Check+" "+f.Object.String()), f.Message))
		}
	}
	return errors.Join(errs...)
}
