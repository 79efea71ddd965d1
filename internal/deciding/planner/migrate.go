package planner

import (
	"github.com/refit-k8s/refit/internal/deciding/backups"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Migrate plans to rewrite the objects of those of the live CRDs in Source that need it.
func Migrate(in pass.Input) *plan.Plan {
	return pass.Command(in, "migrate", func(e pass.Env) *plan.Plan {
		objs := manifestOf(e)
		for i, o := range objs {
			objs[i].Live = o.Body
		}
		objs = assessCRDs(e.Assessor(), objs.Decide(func(o outline.Object) outline.Decision { return migration(e, o) }))
		objs = objs.Decide(func(o outline.Object) outline.Decision {
			if o.Change.Stale {
				o.Fate = outline.Update
			}
			return o.Decision
		})
		p := planOf(e, outline.Outline{Objects: objs})
		p.Commit = append(backups.Stage(e, plan.Backup{}, objs, nil), order.Migrations(objs)...)
		return p
	})
}

func migration(e pass.Env, o outline.Object) outline.Decision {
	d := outline.Decision{Fate: outline.Unchanged, Write: model.Write{ID: o.ID, Object: o.Live, Live: o.Live}}
	var blocker *model.Finding
	if live, err := crd.Parse(o.Live); err != nil {
		blocker = new(unparsed(o.ID, err))
	} else {
		d.Change, blocker = e.Assessor().Migration(live)
	}
	if blocker != nil {
		d.Fate = block(e, *blocker)
	}
	return d
}
