package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

var (
	serviceAccount = schema.GroupKind{Kind: "ServiceAccount"}

	// admitting kinds decide what a namespace takes.
	admitting = []schema.GroupKind{model.Namespace, resourceQuota, {Kind: "LimitRange"}}
	// passive kinds set nothing going, and may name objects that do not exist yet.
	passive = []schema.GroupKind{
		model.Namespace, serviceAccount, model.Secret, model.ConfigMap, model.Service, model.Role, model.ClusterRole, storageClass,
		{Group: "scheduling.k8s.io", Kind: "PriorityClass"}, {Group: "policy", Kind: "PodDisruptionBudget"},
		{Group: "networking.k8s.io", Kind: "NetworkPolicy"}, {Group: "networking.k8s.io", Kind: "IngressClass"},
	}
	// active kinds are taken up by a controller at once, which then needs all that they name.
	active = []schema.GroupKind{
		model.Deployment, model.DaemonSet, model.StatefulSet, model.Job, {Group: "batch", Kind: "CronJob"}, {Group: "networking.k8s.io", Kind: "Ingress"},
	}
	webhooks = []schema.GroupKind{model.MutatingWebhooks, model.ValidatingWebhooks}
)

// waitsFor reports whether an object must wait for a kind that Helm writes earlier.
// What is not known to do without keeps Helm's order.
func waitsFor(o object, earlier schema.GroupKind) bool {
	among := func(kinds ...schema.GroupKind) bool { return slices.Contains(kinds, earlier) }
	switch {
	case o.dryRun != nil && o.dryRun.Err() != nil: // admission may have missed any of them
		return true
	case among(admitting...) && o.ID.Namespace != "":
		return true
	case model.Is(o.ID, model.Secret) && model.Text(o.Body.Object, "type") == string(corev1.SecretTypeServiceAccountToken):
		return among(serviceAccount) // or the token controller deletes it
	case model.Is(o.ID, passive...):
		return false
	case model.Is(o.ID, model.PVC):
		return among(storageClass, model.PersistentVolume)
	case model.Is(o.ID, model.RoleBinding, model.ClusterRoleBinding):
		return among(model.Role, model.ClusterRole) // the server reads the role, to prevent escalation
	case model.Is(o.ID, active...):
		return !among(active...) && !among(autoscaler)
	case model.Is(o.ID, webhooks...):
		return !among(webhooks...)
	}
	return true
}

// builtInStages write the built-in kinds in waves. Each object goes in the first that follows all it needs.
func builtInStages(objs objects) (s plan.Stages) {
	last := map[schema.GroupKind]int{} // the last wave that has each kind
	var titles [][]string
	for _, o := range objs.manifest() {
		step, kind := stepFor(o, objs), o.ID.GroupKind()
		if step == nil || o.late || model.Custom(o.ID) {
			continue
		}
		wave := 0
		for earlier, theirs := range last {
			if earlier != kind && theirs >= wave && waitsFor(o, earlier) {
				wave = theirs + 1
			}
		}
		if wave == len(s) {
			s, titles = append(s, plan.Stage{}), append(titles, nil)
		}
		s[wave].Steps, last[kind] = append(s[wave].Steps, step), max(last[kind], wave)
		if name := model.Plural(kind.Kind); sends(o) && !slices.Contains(titles[wave], name) {
			titles[wave] = append(titles[wave], name)
			s[wave].Title = "Applying " + model.Few(titles[wave])
		}
	}
	return s
}

// servedLate moves the wait for the CRDs past the waves that cannot use them, since the server takes its time.
func servedLate(s plan.Stages) plan.Stages {
	waits := func(step plan.Step) bool {
		_, ok := step.(plan.AwaitServed)
		return ok
	}
	mayUse := func(step plan.Step) bool {
		apply, ok := step.(plan.Apply)
		return !ok || !model.Is(apply.ID, passive...) && !model.Is(apply.ID, model.RoleBinding, model.ClusterRoleBinding)
	}
	for i := 1; i < len(s); i++ {
		if slices.ContainsFunc(s[i-1].Steps, waits) && !slices.ContainsFunc(s[i].Steps, mayUse) {
			s[i-1], s[i] = s[i], s[i-1]
		}
	}
	return s
}
