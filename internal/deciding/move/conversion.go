package move

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// RepointOwn keeps the source's conversion webhooks pointed at a Service that
// exists, when a release moves and afterwards. Files in crds/ cannot follow the
// release's namespace, since they are not templates.
func RepointOwn(e pass.Env, objs outline.Objects) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		wanted := crd.WebhookService(o.Write.Object)
		if o.LeftAlone() || wanted.Name == "" || objs.Find(wanted) != nil {
			return o.Decision
		}
		next := movedService(e, objs, wanted)
		if live := crd.WebhookService(o.Live); next.Name == "" && objs.Find(live) != nil {
			next = live
		}
		if next.Name != "" {
			o.Write.Object = o.Write.Object.DeepCopy()
			repoint(e, o.ID, o.Write.Object.Object, wanted, next)
		}
		return o.Decision
	})
}

// RepointOthers does so in a move for the CRDs that the source does not write.
func RepointOthers(e pass.Env, objs outline.Objects, pruning outline.Pruning) (steps []plan.Step) {
	if !e.Moving() {
		return nil
	}
	all := &facts.Each{Query: facts.Query{Kind: model.CRD}, Visit: func(live *unstructured.Unstructured) {
		id := model.IDOf(live)
		old := crd.WebhookService(live)
		if own := objs.Find(id); old.Name == "" || own != nil && !own.LeftAlone() {
			return
		}
		if next := movedService(e, objs, old); next.Name != "" {
			step := plan.Patch{ID: id, Live: live, Patch: map[string]any{}, Action: plan.Updates, Detail: "its conversion webhook moves"}
			repoint(e, id, step.Patch, old, next)
			steps = append(steps, step)
		} else if pruning.Deleted.Has(old) && model.Converts(live) {
			e.Add(check.ConversionDown.Block(id, fmt.Sprintf("Its conversion webhook is %s, which the move deletes and the source does not replace.", old),
				"point the CRD at another Service first."))
		}
	}}
	if e.Ask.One(all) != nil {
		e.Skip("CRDs could not be listed, so none outside the source was checked for a conversion webhook in the old release")
	}
	return steps
}

func repoint(e pass.Env, id model.ObjectID, body map[string]any, old, next model.ObjectID) {
	crd.SetWebhookService(body, next)
	e.Add(check.Repointed.Note(id, fmt.Sprintf("Its conversion webhook is pointed at %s in place of %s.", next, model.Path(old))))
}

// movedService returns the Service that takes the place of one that a move deletes.
func movedService(e pass.Env, objs outline.Objects, service model.ObjectID) model.ObjectID {
	old, listed := e.FromBase.Find(service)
	if !listed || objs.Find(service) != nil {
		return model.ObjectID{}
	}
	renamed := strings.Replace(service.Name, e.From.Release.Name, e.Release.Name, 1)
	for _, fits := range []func(outline.Object) bool{
		func(o outline.Object) bool { return o.ID.Name == service.Name || o.ID.Name == renamed },
		func(o outline.Object) bool { return o.Path == old.Path },
	} {
		if matches := objs.Manifest().Where(func(o outline.Object) bool { return model.Is(o.ID, model.Service) && fits(o) }); len(matches) == 1 {
			return matches[0].ID
		}
	}
	return model.ObjectID{}
}
