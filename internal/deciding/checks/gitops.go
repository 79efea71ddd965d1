package checks

import (
	"fmt"
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var gitOpsManaged = Pass{Check: check.GitOpsManaged, On: OnDeploy | OnRollback | OnUninstall, Run: checkGitOps}

func checkGitOps(c check.Check, e pass.Env, planned outline.Outline) {
	if e.Phase == history.Uninstalling && !e.Purge && !slices.ContainsFunc(planned.Objects.Manifest(), func(o outline.Object) bool { return o.Restores == nil }) {
		return // its manager has asked for this
	}
	for _, h := range e.Both() {
		if manager := planned.Manager(h); manager.GitOps() {
			e.Add(c.For(h.Release.String()).Block(pass.Whole, fmt.Sprintf("%s manages release %s, and would reverse this run or fail over it.", manager, h.Release),
				"make the change in Git. To write all the same, stop that tool first and {option}.", c.Allow()))
		}
	}
}

var storageNamespace = Pass{
	Check: check.Check{
		Name:    "storage-namespace",
		Summary: "The release's records are in another namespace than its objects.",
		Doc:     "Flux does this for a HelmRelease with a `targetNamespace`. refit finds the release by either namespace, and moves neither records nor objects. From the objects' namespace, that takes the RBAC permission to list Secrets everywhere, and does not work with SQL storage. Helm's own commands need the records' namespace.",
	},
	On:  OnDeploy | OnRollback | OnUninstall,
	Run: noteStorage,
}

func noteStorage(c check.Check, e pass.Env, _ outline.Outline) {
	for _, h := range e.Both() {
		if stored := h.Stored(); stored != h.Release {
			e.Add(c.Note(pass.Whole, fmt.Sprintf("Release %s keeps its records in namespace %s, where Helm finds it. Both stay where they are.", h.Release, stored.Namespace)))
		}
	}
}
