package planner

import (
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// awaitKinds blocks the objects whose kind and version the cluster neither has nor will have.
func awaitKinds(e pass.Env, objs outline.Objects, catalog *model.Catalog) outline.Objects {
	return objs.Decide(func(o outline.Object) outline.Decision {
		if !o.LeftAlone() && o.Unread == nil && !catalog.Serves(o.Body.GroupVersionKind()) {
			o.Fate = unserved(e, o, catalog)
			o.Coming = !o.LeftAlone()
		}
		return o.Decision
	})
}

func unserved(e pass.Env, o outline.Object, catalog *model.Catalog) outline.Fate {
	gvk := o.Body.GroupVersionKind()
	missing := fmt.Sprintf("The cluster does not serve %s in %s", gvk.Kind, gvk.GroupVersion())
	switch err := e.Catalog.GroupError(gvk.Group); {
	case err != nil:
		return unlessAllowed(e, check.Unreadable.Block(o.ID, fmt.Sprintf("It could not be read, so its state is unknown: %v.", err), "run this again once the API answers."), o.Fate)
	case e.AssumeComing && model.Custom(o.ID):
		e.Add(check.APIVersion.Warn(o.ID, missing+" yet, so it was not checked.", "have an earlier release bring the CRD."))
		return o.Fate
	case o.AfterOthers && model.Custom(o.ID):
		e.Add(check.APIVersion.Warn(o.ID, missing+". The hook waits for what runs before it to register that.", ""))
		return o.Fate
	}
	fix, options := unservedFix(e, o, catalog.Kinds[o.ID.GroupKind()])
	return unlessAllowed(e, check.APIVersion.Block(o.ID, missing+".", fix, options...), o.Fate)
}

func unservedFix(e pass.Env, o outline.Object, kind model.Kind) (fix string, options []model.Option) {
	switch {
	case e.Source.Stored && o.Hook != nil:
		return "{option}.", []model.Option{check.NoHooks}
	case e.Source.Stored:
		fix = "go back to another revision, or apply the older source with this object corrected"
	case len(kind.Versions) > 0:
		fix = "use apiVersion " + kind.WithVersion(kind.Versions[0]).GroupVersion().String()
	case model.Custom(o.ID):
		fix = "install the CRD that defines it, or leave the object out"
	default:
		fix = "leave the object out: this version of Kubernetes has no such kind"
	}
	if !model.Custom(o.ID) {
		return fix + ".", nil
	}
	return fix + ". If a hook or the operator registers it, {option}.", []model.Option{check.APIVersion.Allow()}
}
