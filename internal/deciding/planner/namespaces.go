package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

func namespaceID(name string) model.ObjectID { return model.NewID(model.Namespace, "", name) }

// namespaces are those that the run writes into.
func namespaces(e env, objs objects) []model.ObjectID {
	if e.Release.Name == "" {
		return nil
	}
	ids, seen := []model.ObjectID{namespaceID(e.Release.Namespace)}, sets.New(e.Release.Namespace, "")
	for _, o := range objs {
		if !seen.Has(o.ID.Namespace) {
			ids = append(ids, namespaceID(o.ID.Namespace))
			seen.Insert(o.ID.Namespace)
		}
	}
	return ids
}

// checkNamespaces leaves to the dry runs those that could not be read.
func checkNamespaces(e env, objs objects, live facts.Objects) {
	for _, id := range namespaces(e, objs) {
		switch namespace := live[id].Value; {
		case slices.ContainsFunc(objs, func(o object) bool { return o.ID == id }):
		case namespace != nil && namespace.GetDeletionTimestamp() != nil:
			e.Add(terminating(namespace))
		case live.Absent(id) && (id.Name != e.Release.Namespace || !e.CreateNamespace):
			e.Add(namespaceMissing(e, id.Name))
		}
	}
}

func namespaceMissing(e env, name string) model.Finding {
	const message = "The namespace does not exist."
	if e.AssumeComing {
		return check.NamespaceMissing.Warn(namespaceID(name), "The namespace does not exist yet.", "have the upgrade or an earlier release create it.")
	}
	if name == e.Release.Namespace && !e.CreateNamespace {
		return check.NamespaceMissing.Block(namespaceID(name), message, "{option}.", check.CreateNamespace)
	}
	return check.NamespaceMissing.Block(namespaceID(name), message, "create it, or add it to the source. If a hook creates it, {option}.", check.NamespaceMissing.Allow())
}

// setup creates the release's namespace if it is absent, as the source has it or else as Helm does.
func setup(e env, o outline) plan.Stages {
	id := namespaceID(e.Release.Namespace)
	if !o.live.Absent(id) {
		return nil
	}
	step := plan.Create(model.NewNamespace(id.Name), "")
	step.Object.SetLabels(map[string]string{"name": id.Name})
	if i := slices.IndexFunc(o.objects, func(o object) bool { return o.ID == id }); i >= 0 {
		step = plan.Apply{Write: o.objects[i].write} // it is listed where it is applied again
	}
	return plan.Do("Creating namespace "+id.Name, step)
}
