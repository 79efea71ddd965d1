package order

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

var (
	// admitting kinds decide what a namespace takes.
	admitting = []schema.GroupKind{model.Namespace, model.ResourceQuota, {Kind: "LimitRange"}}
	// passive kinds set nothing going, and may name objects that do not exist yet.
	passive = []schema.GroupKind{
		model.Namespace, model.ServiceAccount, model.Secret, model.ConfigMap, model.Service, model.Role, model.ClusterRole, model.StorageClass,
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
func waitsFor(o outline.Object, earlier schema.GroupKind) bool {
	among := func(kinds ...schema.GroupKind) bool { return slices.Contains(kinds, earlier) }
	switch {
	case o.DryRun != nil && o.DryRun.Err() != nil: // admission may have missed any of them
		return true
	case among(admitting...) && o.ID.Namespace != "":
		return true
	case model.Is(o.ID, model.Secret) && model.Text(o.Body.Object, "type") == string(corev1.SecretTypeServiceAccountToken):
		return among(model.ServiceAccount) // or the token controller deletes it
	case model.Is(o.ID, passive...):
		return false
	case model.Is(o.ID, model.PVC):
		return among(model.StorageClass, model.PersistentVolume)
	case model.Is(o.ID, model.RoleBinding, model.ClusterRoleBinding):
		return among(model.Role, model.ClusterRole) // the server reads the role, to prevent escalation
	case model.Is(o.ID, active...):
		return !among(active...) && !among(model.Autoscaler)
	case model.Is(o.ID, webhooks...):
		return !among(webhooks...)
	}
	return true
}

// BuiltIn writes the built-in kinds in waves. Each object goes in the first that follows all it needs.
func (r Order) BuiltIn() (s plan.Stages) {
	last := map[schema.GroupKind]int{} // the last wave that has each kind
	titles := map[int][]string{}
	for _, o := range r.Objects.Manifest() {
		step := r.stepFor(o)
		if step == nil || r.Place(o).Late || model.Custom(o.ID) {
			continue
		}
		kind := o.ID.GroupKind()
		wave := 0
		for earlier, theirs := range last {
			if earlier != kind && theirs >= wave && waitsFor(o, earlier) {
				wave = theirs + 1
			}
		}
		if wave == len(s) {
			s = append(s, plan.Stage{})
		}
		s[wave].Steps = append(s[wave].Steps, step)
		last[kind] = max(last[kind], wave)
		if name := model.Plural(kind.Kind); o.Sends() && !slices.Contains(titles[wave], name) {
			titles[wave] = append(titles[wave], name)
			s[wave].Title = "Applying " + model.Few(titles[wave])
		}
	}
	return s
}

// ServedLate moves the wait for the CRDs past the waves that cannot use them, since the server takes its time.
func ServedLate(s plan.Stages) plan.Stages {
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
