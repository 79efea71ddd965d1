// Package engine drives each command along one line: read the release, render,
// plan, lock, run.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/diff"
	"github.com/refit-k8s/refit/internal/deciding/dryrun"
	"github.com/refit-k8s/refit/internal/deciding/effects"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/redact"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/observe"
	"github.com/refit-k8s/refit/internal/doing/storage"
)

// ErrBlocked is for a plan that a finding stops.
var ErrBlocked = errors.New("blocked: nothing was changed")

// noRelease is the state for a command that knows none.
var noRelease = history.Read(&model.History{}, nil)

// Request is what every command is given.
type Request struct {
	Release     model.ReleaseID
	Config      *rest.Config
	Driver      string
	Concurrency int
	Timeout     time.Duration
	DryRun      bool
	ReadOnly    bool // in a DryRun, make only get and list requests
	Diff        bool // fill in each change's
	DiffContext int  // the lines around a change; negative for all
	Prepare     bool // in an Apply, do only what Helm cannot
	NoUndo      bool
	CleanUp     bool // with NoUndo, still delete what a failed run created
	DiffFields  bool // fill in each change's Fields
	BackupFile  string
	Recipients  []backup.Recipient // of the backups that are written
	Identities  []backup.Identity  // for those that are read
	Progress    func(model.Event)
	// Confirm, unless it is nil, may refuse a plan that writes.
	Confirm func(*model.Result) bool
	pass.Options
}

// session is one command's connection and memory.
type session struct {
	Request
	client  *cluster.Client
	store   storage.Store
	secrets redact.Secrets
	auditor Auditor // or nil
	// restoring are the archives of a restore.
	restoring backup.Set
	digests   bool // fill in each change's
}

func connect(ctx context.Context, req Request) (s *session, err error) {
	// A short --timeout is meant for waits, and a long one is no reason to sit on a dead connection.
	perRequest := min(max(req.Timeout, 15*time.Second), time.Minute)
	s = &session{Request: req}
	s.auditor, _ = ctx.Value(auditorKey{}).(Auditor)
	s.client, err = cluster.Connect(ctx, req.Config, req.Concurrency, perRequest)
	if err != nil {
		return nil, err
	}
	s.store, err = storage.Open(s.client, req.Driver)
	return s, err
}

// command connects, and then executes the plans that makePlan makes.
func command(ctx context.Context, req Request, makePlan func(context.Context, *session) (*planned, error)) (*model.Result, error) {
	s, err := connect(ctx, req)
	if err != nil {
		return nil, err
	}
	return s.execute(ctx, func(ctx context.Context) (*planned, error) { return makePlan(ctx, s) })
}

func validate(id model.ReleaseID) error {
	if err := chartutil.ValidateReleaseName(id.Name); err != nil {
		return fmt.Errorf("%q is no release name: use at most 53 lower-case letters, digits, dashes and dots", id.Name)
	}
	if len(validation.IsDNS1123Label(id.Namespace)) > 0 {
		return fmt.Errorf("%q is no namespace name: use at most 63 lower-case letters, digits and dashes", id.Namespace)
	}
	return nil
}

func (s *session) progress(event model.Event) {
	if s.Progress != nil {
		event.Message = s.secrets.Text(event.Message)
		s.Progress(event)
	}
}

// Auditor is shown a command's questions before they are answered, and each of its plans.
type Auditor interface {
	Asking([]facts.Question)
	Planned(*plan.Plan, pass.Input)
}

type auditorKey struct{}

// WithAuditor returns a context for commands that are to be audited. It passes through the Go API, which has no such option.
func WithAuditor(ctx context.Context, auditor Auditor) context.Context {
	return context.WithValue(ctx, auditorKey{}, auditor)
}

// facts returns the cluster as a plan sees it.
func (s *session) facts(ctx context.Context) facts.Cluster {
	observer := observe.New(ctx, s.client, s.store)
	ask := func(questions ...facts.Question) {
		if s.auditor != nil {
			s.auditor.Asking(questions)
		}
		observer.Answer(ctx, questions)
	}
	if s.ReadOnly {
		ask = dryrun.Locally(ask, s.client.Catalog)
	}
	return facts.Cluster{Catalog: s.client.Catalog, Storage: s.store.Kind, Now: s.client.Now(), Ask: ask}
}

// plan gives a command of the planner its input.
func (s *session) plan(ctx context.Context, state history.State, source *model.Rendered, passes func(pass.Input) *plan.Plan) (*planned, error) {
	s.secrets.Learn(source.Bodies()...)
	records := slices.Concat(state.History.Current, cmp.Or(state.From, &model.History{}).Current)
	if err := release.ReadObjects(records, s.client.Catalog, source.Objects); err != nil {
		return nil, err
	}
	s.learnStored(state)
	in := pass.Input{Cluster: s.facts(ctx), Options: s.Options, State: state, Source: source}
	return s.show(passes(in), in), context.Cause(ctx)
}

// show adds to a plan its effects, and the diffs that were asked for.
func (s *session) show(p *plan.Plan, in pass.Input) *planned {
	if s.auditor != nil {
		s.auditor.Planned(p, in)
	}
	for _, change := range p.Listed() { // first all, so that what is hidden does not depend on the order
		s.secrets.Learn(change.Before, change.After)
	}
	for i, change := range p.Listed() {
		found, versionOnly := effects.Of(change, &s.secrets)
		p.Effects = append(p.Effects, found...)
		p.Changes[i].VersionOnly = versionOnly
		if s.digests {
			p.Changes[i].Digest = effects.Digest(change, &s.secrets)
		}
		if s.Diff && change.Opaque {
			p.Changes[i].Diff = "(no diff, since it may hold values of a Secret)\n"
		} else if s.Diff && (change.Before != nil || change.After != nil) {
			p.Changes[i].Diff = diff.Objects(change.Before, change.After, s.DiffContext, &s.secrets)
		}
		if s.DiffFields && (change.Before != nil || change.After != nil) {
			p.Changes[i].Fields = diff.Fields(change.Before, change.After, &s.secrets)
		}
	}
	return &planned{Plan: p, in: in}
}

// learnStored notes the Secrets of the revisions whose objects may exist, hooks
// included: a pod or a message can still hold an old value.
func (s *session) learnStored(state history.State) {
	for _, h := range state.Both() {
		for _, record := range h.Current {
			objects := record.Objects
			if objects == nil {
				objects, _ = manifest.Parser{}.Stored(record.Manifest) // whoever needs the objects reports the damage
			}
			for _, hook := range record.Hooks {
				if hook.Kind != model.CRD.Kind {
					more, _ := manifest.Parser{}.Stored(hook.Manifest)
					objects = append(slices.Clip(objects), more...)
				}
			}
			s.secrets.Learn((&model.Rendered{Objects: objects}).Bodies()...)
		}
	}
}

// finish makes a command's outcome safe to print.
func (s *session) finish(p *planned, err error) (*model.Result, error) {
	err = s.secrets.Error(err)
	if p == nil {
		return nil, err
	}
	result := p.Result
	for _, archive := range p.backups.Archives() {
		result.Archives = append(result.Archives, archive)
		if archive.Path != "" {
			result.Backups = append(result.Backups, archive.Path)
		}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		for _, text := range []*string{&f.Message, &f.Fix, &f.Field, &f.Remedy.Text, &f.Cause} {
			*text = s.secrets.Text(*text)
		}
	}
	for _, changes := range [][]model.Change{result.Changes, result.Undone} {
		for i := range changes {
			changes[i].Detail = s.secrets.Text(changes[i].Detail) // a Diff is made without the values
		}
	}
	result.Notes = s.secrets.Text(result.Notes)
	if result.Status != model.Done {
		result.Notes = ""
	}
	switch {
	case err != nil:
		result.Error = err.Error()
	case result.Status == model.Blocked:
		err = ErrBlocked
	}
	return &result, err
}
