package dryrun

import (
	"maps"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var disruptionBudgets = kind[*policyv1.PodDisruptionBudget]{
	Name: always(anyName),
	Validate: func(v *verdict, budget *policyv1.PodDisruptionBudget) {
		s := budget.Spec
		v.refuse(s.MinAvailable != nil && s.MaxUnavailable != nil, spec, "minAvailable and maxUnavailable cannot be both set")
		v.countOrPercent(spec.Child("minAvailable"), s.MinAvailable)
		v.countOrPercent(spec.Child("maxUnavailable"), s.MaxUnavailable)
		v.selector(spec.Child("selector"), s.Selector)
	},
}

var autoscalers = kind[*autoscalingv2.HorizontalPodAutoscaler]{
	Keep: func(v verdict, next, old *autoscalingv2.HorizontalPodAutoscaler) {
		if !v.since(25) { // an apply to such a server does not remove it
			fill(&next.Spec.Behavior, old.Spec.Behavior)
		}
	},
	Validate: func(v *verdict, autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
		s := autoscaler.Spec
		v.refuse(s.MaxReplicas < max(1, *s.MinReplicas), spec.Child("maxReplicas"), "must be greater than 0, and no less than `minReplicas`")
		v.require(s.ScaleTargetRef.Kind != "", spec.Child("scaleTargetRef", "kind"))
		v.require(s.ScaleTargetRef.Name != "", spec.Child("scaleTargetRef", "name"))
	},
}

var resourceQuotas = kind[*corev1.ResourceQuota]{
	Update: func(v *verdict, next, old *corev1.ResourceQuota) {
		v.immutable(spec.Child("scopes"), sets.New(next.Spec.Scopes...), sets.New(old.Spec.Scopes...))
	},
}

var priorityClasses = kind[*schedulingv1.PriorityClass]{
	Validate: func(v *verdict, class *schedulingv1.PriorityClass) {
		const highest = 1_000_000_000
		v.forbid(class.Value > highest && !strings.HasPrefix(class.Name, "system-"), field.NewPath("value"), "maximum allowed value of a user defined priority is 1000000000")
	},
	Update: func(v *verdict, next, old *schedulingv1.PriorityClass) {
		v.immutable(field.NewPath("value"), next.Value, old.Value)
		v.immutable(field.NewPath("preemptionPolicy"), next.PreemptionPolicy, old.PreemptionPolicy)
	},
}

var runtimeClasses = kind[*nodev1.RuntimeClass]{
	Validate: func(v *verdict, class *nodev1.RuntimeClass) { v.label(field.NewPath("handler"), class.Handler) },
	Update: func(v *verdict, next, old *nodev1.RuntimeClass) {
		v.immutable(field.NewPath("handler"), next.Handler, old.Handler)
	},
}

func policyDefaults(node any) {
	switch n := node.(type) {
	case *schedulingv1.PriorityClass:
		point(&n.PreemptionPolicy, corev1.PreemptLowerPriority)
	case *corev1.LimitRangeItem:
		if n.Type == corev1.LimitTypeContainer {
			n.Default = merged(n.Max, n.Default)
			n.DefaultRequest = merged(n.Min, n.Default, n.DefaultRequest)
		}
	case *autoscalingv1.HorizontalPodAutoscalerSpec:
		point(&n.MinReplicas, 1)
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		point(&n.MinReplicas, 1)
		target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))}
		fillList(&n.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target}})
	case *autoscalingv2.HorizontalPodAutoscalerBehavior:
		double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
		point(&n.ScaleUp, autoscalingv2.HPAScalingRules{})
		point(&n.ScaleUp.StabilizationWindowSeconds, 0)
		fillList(&n.ScaleUp.Policies, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double)
		point(&n.ScaleDown, autoscalingv2.HPAScalingRules{})
		fillList(&n.ScaleDown.Policies, double)
	case *autoscalingv2.HPAScalingRules:
		point(&n.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	}
}

// merged lets the later lists win.
func merged(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}
