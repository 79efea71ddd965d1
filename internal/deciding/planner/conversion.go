package planner

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// repointOwn keeps the source's conversion webhooks pointed at a Service that
// exists, when a release moves and afterwards. Files in crds/ cannot follow the
// release's namespace, since they are not templates.
func repointOwn(e env, objs objects) objects {
	return objs.each(func(o *object) {
		wanted := crd.WebhookService(o.write.Object)
		if o.leftAlone() || wanted.Name == "" || objs.find(wanted) != nil {
			return
		}
		next := movedService(e, objs, wanted)
		if live := crd.WebhookService(o.write.Live); next.Name == "" && objs.find(live) != nil {
			next = live
		}
		if next.Name != "" {
			o.write.Object = o.write.Object.DeepCopy()
			repoint(e, o.ID, o.write.Object.Object, wanted, next)
		}
	})
}

// repointOthers does so in a move for the CRDs that the source does not write.
func repointOthers(e env, objs objects, pruning pruning) (steps []plan.Step) {
	if !e.Moving() {
		return nil
	}
	all := &facts.Each{Query: facts.Query{Kind: model.CRD}, Visit: func(live *unstructured.Unstructured) {
		id := model.IDOf(live)
		old := crd.WebhookService(live)
		if own := objs.find(id); old.Name == "" || own != nil && !own.leftAlone() {
			return
		}
		if next := movedService(e, objs, old); next.Name != "" {
			step := plan.Patch{ID: id, Live: live, Patch: map[string]any{}, Action: plan.Updates, Detail: "its conversion webhook moves"}
			repoint(e, id, step.Patch, old, next)
			steps = append(steps, step)
		} else if pruning.deletes(old) && model.Converts(live) {
			e.Add(check.ConversionDown.Block(id, fmt.Sprintf("Its conversion webhook is %s, which the move deletes and the source does not replace.", old),
				"point the CRD at another Service first."))
		}
	}}
	e.Ask(all)
	if all.Err() != nil {
		e.Skip("CRDs could not be listed, so none outside the source was checked for a conversion webhook in the old release")
	}
	return steps
}

func repoint(e env, id model.ObjectID, body map[string]any, old, next model.ObjectID) {
	crd.SetWebhookService(body, next)
	e.Add(check.Repointed.Note(id, fmt.Sprintf("Its conversion webhook is pointed at %s in place of %s.", next, model.Path(old))))
}

// movedService returns the Service that takes the place of one that a move deletes.
func movedService(e env, objs objects, service model.ObjectID) model.ObjectID {
	old, listed := e.FromBase.Find(service)
	if !listed || objs.find(service) != nil {
		return model.ObjectID{}
	}
	renamed := strings.Replace(service.Name, e.From.Release.Name, e.Release.Name, 1)
	for _, fits := range []func(object) bool{
		func(o object) bool { return o.ID.Name == service.Name || o.ID.Name == renamed },
		func(o object) bool { return o.Path == old.Path },
	} {
		if matches := objs.manifest().where(func(o object) bool { return model.Is(o.ID, model.Service) && fits(o) }); len(matches) == 1 {
			return matches[0].ID
		}
	}
	return model.ObjectID{}
}
