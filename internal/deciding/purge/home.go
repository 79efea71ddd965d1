package purge

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// findHome returns the namespace of the Secrets that cluster-wide objects name, where no release says. The
// operator knows, if it is installed. Otherwise it is the user's or a former release's, whichever lacks fewer.
func findHome(e pass.Env, all Inventory, namespace string) string {
	var names []string
	candidates := []string{namespace}
	for _, definition := range all.CRDs {
		if kind := model.KindOf(definition); !kind.Namespaced && operators.NamesSecrets(kind.GroupKind) {
			candidates = append(candidates, cmp.Or(owner.Of(definition, nil).Release.Namespace, namespace))
			// The inventory has reported a kind that cannot be listed.
			e.Ask(&facts.Each{Query: facts.Query{Kind: kind.GroupKind}, Visit: func(obj *unstructured.Unstructured) {
				for _, secret := range operators.Secrets(obj, "") {
					names = append(names, secret.Name)
				}
			}})
		}
	}
	slices.Sort(names)
	if len(names) == 0 || e.NoBackup {
		return namespace
	}
	deployments, err := e.Ask.List(model.Deployment)
	if err != nil {
		e.Skip("Deployments could not be listed, so the operator was not asked where it reads its Secrets")
	}
	fix := "if they are elsewhere, pass that namespace with -n."
	if home := operators.LiveHome(deployments); home != "" {
		candidates = []string{home}
		fix = ""
	}
	lacking := map[string][]string{}
	for _, candidate := range candidates {
		lacking[candidate] = absentSecrets(e, candidate, slices.Compact(slices.Clone(names)))
	}
	home := slices.MinFunc(candidates, func(a, b string) int { return len(lacking[a]) - len(lacking[b]) })
	if len(lacking[home]) > 0 {
		e.Add(check.SecretMissing.Warn(pass.Whole, fmt.Sprintf("Cluster-wide objects name Secrets that were not found in namespace %s, so the backup lacks them: %s.", home, model.Few(lacking[home])), fix))
	}
	return home
}

func absentSecrets(e pass.Env, namespace string, names []string) []string {
	ids := model.Map(names, func(name string) model.ObjectID { return model.NewID(model.Secret, namespace, name) })
	live := e.Ask.Get(ids...)
	return slices.DeleteFunc(names, func(name string) bool { return live[model.NewID(model.Secret, namespace, name)].Value != nil })
}
