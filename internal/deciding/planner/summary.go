package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/showing/diff"
)

// summarise says in the plan's Result what its steps amount to.
func (d *Draft) summarise(p *model.Plan) {
	chart := &chartv2.Metadata{}
	if d.in.Source.Chart != nil {
		chart = d.in.Source.Chart.Metadata
	}
	p.Result = model.Result{
		Action: d.action(p), Release: d.release.Name, Namespace: d.release.Namespace,
		Revision: d.in.History.Latest().Revision(), Changes: []model.Change{},
		Chart: chart.Name, ChartVersion: chart.Version, AppVersion: chart.AppVersion,
	}
	if p.Record != nil {
		p.Revision = p.Record.Version
	}
	if d.in.Mode == Apply && d.in.Half != OnlyCRDs && !d.in.Prepare {
		p.Notes = d.in.Source.Notes
	}
	for _, o := range d.in.Source.Objects {
		if model.Is(o.ID, model.CRD) {
			p.CRDs = append(p.CRDs, o.ID.Name)
		}
	}
	change := func(action string, id model.ObjectID, detail string, before, after *unstructured.Unstructured) {
		c := model.Change{Action: action, Object: id, Detail: detail}
		if d.in.Diff && (before != nil || after != nil) {
			c.Diff = diff.Objects(before, after, d.in.Secrets)
		}
		p.Changes = append(p.Changes, c)
	}
	if len(p.Setup) > 0 {
		if step := d.namespaceStep(); d.find(step.ID) == nil {
			change(create, step.ID, "", nil, step.Object)
		}
	}
	for _, secret := range d.copies {
		change(create, model.IDOf(secret), "copied from the old namespace", nil, secret)
	}
	for _, it := range d.items {
		switch {
		case it.writes() && d.in.Mode == Migrate:
			change("migrate", it.ID, "objects are rewritten as "+it.change.target, nil, nil)
			continue
		case it.writes() && d.seen.Objects[it.ID].Err != nil:
			change(it.action, it.ID, "it could not be read", nil, nil)
		case it.writes():
			change(it.action, it.ID, it.detail, it.step.Live, it.outcome())
		case !it.idle:
			p.Unchanged++
		}
		if c := it.change; it.writes() && c != nil && c.route != noRoute {
			change("migrate", it.ID, fmt.Sprintf("objects are rewritten as %s, then %s goes", c.target, cmp.Or(strings.Join(c.dropped, ", "), "the webhook")), nil, nil)
		}
		if live := it.step.Live; it.writes() && live != nil && release.Marked(live) != d.release {
			p.Adopted = append(p.Adopted, live)
		}
	}
	p.Changes = append(append(p.Changes, d.estateChanges()...), d.besides...)
	for _, r := range d.doomed() {
		change("delete", r.id, "", r.live, nil)
	}
	for _, stage := range slices.Concat(p.Stages, p.Commit) {
		if run, ok := stage.Steps[0].(model.RunHooks); ok {
			for _, hook := range run.Hooks {
				change("hook", hook.ID, string(run.Event), nil, nil)
			}
		}
	}
}

// outcome returns the object as the run leaves it, as nearly as is known.
func (it *item) outcome() *unstructured.Unstructured {
	switch run := it.dryRun; {
	case it.step.Live == nil:
		return it.step.Object
	case it.step.Live.GetUID() == "": // an older source's object
		return it.step.Object
	case run != nil && run.Result != nil && it.interim == nil && !it.step.Replace:
		return run.Result
	}
	return fields.TakeOver(it.step).Overlay(it.step)
}

func (d *Draft) action(p *model.Plan) string {
	switch {
	case d.in.Mode == Check:
		return "check"
	case d.in.Mode == Backup:
		return "backup"
	case d.in.Prepare:
		return "prepare"
	case d.in.Mode == Migrate:
		return "migrate"
	case d.in.Mode == Uninstall:
		return "uninstall"
	case d.in.Mode != Apply:
		return "rollback"
	case d.moving():
		return "move"
	case d.in.History.Fresh() && p.Record != nil && (d.in.Half != OnlyCRDs || d.in.History.Deployed() == nil):
		return "install"
	}
	return "upgrade"
}
