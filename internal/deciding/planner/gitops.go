package planner

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// checkGitOps blocks a run over a release that Flux or Argo CD manages. It
// changes no object's fate, so the other passes still report what they find.
func checkGitOps(e env, objs objects, leaving []removal, live facts.Objects) {
	for _, h := range e.Both() {
		if stored := h.Stored(); stored != h.Release {
			e.Add(check.StorageNamespace.Note(whole, fmt.Sprintf("Release %s keeps its records in namespace %s, where Helm finds it. Both stay where they are.", h.Release, stored.Namespace)))
		}
		if manager := managerOf(e, h, objs, leaving, live); manager.GitOps() {
			e.Add(check.GitOpsManaged.For(h.Release.String()).Block(whole, fmt.Sprintf("%s manages release %s, and would reverse this run or fail over it.", manager, h.Release),
				"make the change in Git. To write all the same, stop that tool first and {option}.", check.GitOpsManaged.Allow()))
		}
	}
}

// managerOf passes over an object that has left the release for such a tool, unless it is a workload.
func managerOf(e env, h *model.History, objs objects, leaving []removal, live facts.Objects) owner.Manager {
	var lives []*unstructured.Unstructured
	for _, o := range objs.manifest() {
		if o.write.Live != nil && !o.leftAlone() {
			lives = append(lives, o.write.Live)
		}
	}
	for _, r := range leaving {
		if obj := live[r.id].Value; obj != nil && model.RollsPods(r.id) {
			lives = append(lives, obj)
		}
	}
	manager := owner.ManagerOf(h)
	for _, obj := range lives {
		if who := owner.Of(obj, e.own()); who.Is(h) && who.Manager.GitOps() {
			manager = cmp.Or(manager, who.Manager)
		}
	}
	return manager
}

// deployerOf returns the tool that has applied one of the source's workloads outside
// the release, as Argo CD does with a chart, if that workload blocks the run.
func deployerOf(e env, objs objects) owner.Manager {
	for _, o := range objs.manifest() {
		if o.write.Live == nil || o.restores != nil || !model.RollsPods(o.ID) || e.Allow.Has(check.OwnedElsewhere, o.ID) {
			continue
		}
		if who := owner.Of(o.write.Live, e.own()); who.Manager.GitOps() && !who.Is(e.History) && !who.Is(e.From) {
			return who.Manager
		}
	}
	return owner.Manager{}
}

// foreseeTaking blocks an object of the deployer's and plans its write all the
// same, so that the plan tells what the same change would do through Git.
func foreseeTaking(e env, o *object, deployer string) {
	o.write.Adopt = true
	o.decide(adopt, "from "+deployer)
	e.Add(check.OwnedElsewhere.Because("They belong to "+deployer+".").Block(o.ID, "It belongs to "+deployer+".",
		"make the change in Git or, once that owner has let go, {option}, or {option} for all objects.", check.OwnedElsewhere.Allow(), check.TakeOwnership))
}
