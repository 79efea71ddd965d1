package planner

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// knownCopies collects the objects and hooks of the source, and of the revisions whose objects may exist.
func knownCopies(in Input) loss.Known {
	known := loss.Known{}
	add := func(objects []model.Object, hooks []model.Hook, namespace string, fleeting bool) {
		for _, o := range objects {
			known[o.ID] = append(known[o.ID], loss.Copy{Body: o.Body, Fleeting: fleeting})
		}
		for _, h := range hooks {
			id := in.Catalog.Place(h.ID, namespace)
			known[id] = append(known[id], loss.Copy{Body: h.Body, Fleeting: fleeting})
		}
	}
	add(in.Source.Objects, in.Source.Hooks, in.History.Release.Namespace, false)
	for _, h := range in.Both() {
		for _, r := range h.Current {
			specs := slices.DeleteFunc(slices.Clone(r.Hooks), func(hook *helm.Hook) bool { return hook.Kind == model.CRD.Kind })
			hooks, _ := manifest.StoredHooks(specs) // what is damaged gives nothing back
			add(r.Objects, hooks, r.Namespace, h == in.From || in.HistoryMax == 1)
		}
	}
	return known
}

// deleted reports whether the run deletes the live object, before or after it writes it.
func (o object) deleted() bool {
	return o.write.Replace || o.hook != nil && len(o.hook.DeletePolicies) > 0 && !model.HoldsData(o.ID)
}

// loses reports whether the live object must be saved before the run.
func loses(e env, o object) bool {
	switch live := o.write.Live; {
	case live == nil || o.leftAlone():
		return false
	case o.deleted():
		return e.known().Deleting(live)
	default:
		return o.writes() && e.known().Writing(live, o.outcome())
	}
}

// conflictOf returns the values of a Secret that the run would destroy though somebody else wrote them, or nil.
func conflictOf(e env, o object) *loss.Conflict {
	switch live := o.write.Live; {
	case live == nil || !o.writes() || !model.Is(o.ID, model.Secret) || live.GetDeletionTimestamp() != nil:
		return nil
	case !o.write.Replace:
		return e.known().Conflict(live, o.outcome())
	case o.hook == nil:
		return e.known().Conflict(live, e.known().Successor(live, o.write.Object))
	}
	return nil // a hook is deleted whole
}

func checkSecrets(e env, objs objects) {
	for _, o := range objs {
		if conflict := conflictOf(e, o); conflict != nil {
			e.Add(check.FieldConflict.At("data."+conflict.Keys[0]).Block(o.ID, "The run would overwrite what only this Secret holds: "+conflict.String()+".",
				"give the source the present value or, to overwrite it after a backup, {option}. --force-conflicts does that for all Secrets.", check.FieldConflict.Allow()))
		}
	}
}

// withPredecessors lets a replacement that was killed half-way still keep what others had written.
func withPredecessors(objs objects, past history.Past) objects {
	saved := past.Snapshot.ByID()
	return objs.each(func(o *object) {
		if o.write.Live == nil && o.hook == nil && o.restores == nil && model.Is(o.ID, model.Secret, model.ConfigMap) {
			o.write.Predecessor = saved[o.ID].Object
		}
	})
}
