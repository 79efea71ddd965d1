package checks

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var namespaceMissing = Pass{Check: check.NamespaceMissing, On: OnDeploy | OnRollback | OnUndo, Run: checkNamespaces}

// checkNamespaces leaves to the dry runs those that could not be read.
func checkNamespaces(_ check.Check, e pass.Env, planned outline.Outline) {
	for _, id := range planned.Objects.Namespaces(e.Release) {
		switch namespace := planned.Live[id].Value; {
		case slices.ContainsFunc(planned.Objects, func(o outline.Object) bool { return o.ID == id }):
		case namespace != nil && namespace.GetDeletionTimestamp() != nil:
			e.Add(check.BeingDeleted(id))
		case planned.Live.Absent(id) && (id.Name != e.Release.Namespace || !e.CreateNamespace):
			e.Add(e.NamespaceMissing(id.Name))
		}
	}
}
