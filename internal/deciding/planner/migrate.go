package planner

import (
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// migration plans to rewrite the objects of those of the source's live CRDs that need it.
func migration(e env) *plan.Plan {
	objs := manifestOf(e).each(func(o *object) {
		o.write = model.Write{ID: o.ID, Object: o.Body, Live: o.Body}
		o.decide(unchanged, "")
		live, err := crd.Parse(o.Body)
		if err != nil {
			o.unparsed(e, err)
			return
		}
		c, blocker := e.assessor().Migration(live)
		o.change.Change = c
		if blocker != nil {
			o.block(e, *blocker)
		}
	})
	objs = assessCRDs(e.assessor(), objs).each(func(o *object) {
		if o.change.Stale {
			o.decide(update, "")
		}
	})
	p := planOf(e, outline{objects: objs})
	p.Commit = append(backupStage(e, plan.Backup{}, objs, nil), migrationStage(objs)...)
	return p
}
