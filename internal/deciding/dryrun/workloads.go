package dryrun

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var template = spec.Child("template")

var deployments = kind[*appsv1.Deployment]{
	Validate: func(v *verdict, d *appsv1.Deployment) {
		v.count(spec.Child("replicas"), d.Spec.Replicas)
		v.workload(d.Spec.Selector, &d.Spec.Template)
		v.podTemplate(template, &d.Spec.Template)
		v.refuse(*d.Spec.ProgressDeadlineSeconds <= d.Spec.MinReadySeconds, spec.Child("progressDeadlineSeconds"), "must be greater than minReadySeconds")
		at := spec.Child("strategy")
		switch strategy := d.Spec.Strategy; strategy.Type {
		case appsv1.RecreateDeploymentStrategyType:
			v.forbid(strategy.RollingUpdate != nil, at.Child("rollingUpdate"), "may not be specified when strategy `type` is 'Recreate'")
		case appsv1.RollingUpdateDeploymentStrategyType:
			v.rollingUpdate(at.Child("rollingUpdate"), strategy.RollingUpdate.MaxUnavailable, strategy.RollingUpdate.MaxSurge)
		default:
			oneOf(v, at, strategy.Type, appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)
		}
	},
	Update: func(v *verdict, next, old *appsv1.Deployment) {
		v.immutable(spec.Child("selector"), next.Spec.Selector, old.Spec.Selector)
	},
}

var daemonSets = kind[*appsv1.DaemonSet]{
	Validate: func(v *verdict, d *appsv1.DaemonSet) {
		v.workload(d.Spec.Selector, &d.Spec.Template)
		v.podTemplate(template, &d.Spec.Template)
		at := spec.Child("updateStrategy")
		oneOf(v, at, d.Spec.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType)
		if rolling := d.Spec.UpdateStrategy.RollingUpdate; d.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			v.rollingUpdate(at.Child("rollingUpdate"), rolling.MaxUnavailable, rolling.MaxSurge)
			v.refuse(!none(rolling.MaxUnavailable) && !none(rolling.MaxSurge), at.Child("rollingUpdate", "maxSurge"), "may not be set when maxUnavailable is non-zero")
		}
	},
	Update: func(v *verdict, next, old *appsv1.DaemonSet) {
		v.immutable(spec.Child("selector"), next.Spec.Selector, old.Spec.Selector)
	},
}

var replicaSets = kind[*appsv1.ReplicaSet]{
	Validate: func(v *verdict, r *appsv1.ReplicaSet) {
		v.count(spec.Child("replicas"), r.Spec.Replicas)
		v.workload(r.Spec.Selector, &r.Spec.Template)
		v.podTemplate(template, &r.Spec.Template)
	},
	Update: func(v *verdict, next, old *appsv1.ReplicaSet) {
		v.immutable(spec.Child("selector"), next.Spec.Selector, old.Spec.Selector)
	},
}

var statefulSets = kind[*appsv1.StatefulSet]{
	Name: func(v verdict) validation.ValidateNameFunc {
		if v.since(27) {
			return validation.NameIsDNSLabel
		}
		return validation.NameIsDNSSubdomain
	},
	Validate: func(v *verdict, s *appsv1.StatefulSet) {
		v.count(spec.Child("replicas"), s.Spec.Replicas)
		v.workload(s.Spec.Selector, &s.Spec.Template)
		v.templateMetadata(template, &s.Spec.Template)
		if v.since(34) { // before, only the pods were refused
			v.podSpec(template.Child("spec"), withClaims(s))
		}
		oneOf(v, spec.Child("podManagementPolicy"), s.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
		strategy := s.Spec.UpdateStrategy
		v.refuse(strategy.Type == appsv1.OnDeleteStatefulSetStrategyType && strategy.RollingUpdate != nil, spec.Child("updateStrategy", "rollingUpdate"),
			"only allowed for updateStrategy 'RollingUpdate'")
	},
	Update: func(v *verdict, next, old *appsv1.StatefulSet) {
		fixed := func(s appsv1.StatefulSetSpec) appsv1.StatefulSetSpec {
			part := appsv1.StatefulSetSpec{Selector: s.Selector, ServiceName: s.ServiceName, VolumeClaimTemplates: s.VolumeClaimTemplates, PodManagementPolicy: s.PodManagementPolicy}
			if !v.since(31) {
				part.RevisionHistoryLimit = s.RevisionHistoryLimit
			}
			if !v.since(23) && v.stored { // such a server drops it from a create, and refuses it in an update
				part.MinReadySeconds = s.MinReadySeconds
			}
			return part
		}
		changed := differing(spec, fixed(next.Spec), fixed(old.Spec))
		v.forbid(changed != "", spec, "updates to statefulset spec are forbidden for "+changed)
	},
}

// withClaims returns the spec of a StatefulSet's pods, which have a volume for each PVC template.
func withClaims(s *appsv1.StatefulSet) *corev1.PodSpec {
	pod := s.Spec.Template.Spec
	pod.Volumes = slices.Clone(pod.Volumes)
	for _, claim := range s.Spec.VolumeClaimTemplates {
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: claim.Name})
	}
	return &pod
}

// workload checks what all have in common that keep their pods running.
func (v *verdict) workload(selector *metav1.LabelSelector, pods *corev1.PodTemplateSpec) {
	at := spec.Child("selector")
	if v.require(selector != nil, at) {
		v.selector(at, selector)
		v.refuse(len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, at, "empty selector is invalid")
	}
	v.selects(selector, pods)
	oneOf(v, template.Child("spec", "restartPolicy"), pods.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	v.forbid(pods.Spec.ActiveDeadlineSeconds != nil, template.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds is not supported in this kind")
}

func (v *verdict) selects(selector *metav1.LabelSelector, pods *corev1.PodTemplateSpec) {
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil && !parsed.Matches(labels.Set(pods.Labels)) {
		v.add(field.Invalid(template.Child("metadata", "labels"), pods.Labels, "`selector` does not match template `labels`"))
	}
}

func (v *verdict) rollingUpdate(at *field.Path, unavailable, surge *intstr.IntOrString) {
	v.countOrPercent(at.Child("maxUnavailable"), unavailable)
	v.countOrPercent(at.Child("maxSurge"), surge)
	v.refuse(none(unavailable) && none(surge), at.Child("maxUnavailable"), "may not be 0 when `maxSurge` is 0")
}

func none(n *intstr.IntOrString) bool { return n.String() == "0" || n.String() == "0%" }

func workloadDefaults(node any) {
	const history = 10
	switch n := node.(type) {
	case *appsv1.DeploymentSpec:
		point(&n.Replicas, 1)
		point(&n.RevisionHistoryLimit, history)
		point(&n.ProgressDeadlineSeconds, 600)
		fill(&n.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
		if n.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			point(&n.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			point(&n.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
			point(&n.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		}
	case *appsv1.DaemonSetSpec:
		point(&n.RevisionHistoryLimit, history)
		fill(&n.UpdateStrategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
		if n.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			point(&n.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			point(&n.UpdateStrategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
			point(&n.UpdateStrategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
		}
	case *appsv1.ReplicaSetSpec:
		point(&n.Replicas, 1)
	case *appsv1.StatefulSetSpec:
		point(&n.Replicas, 1)
		point(&n.RevisionHistoryLimit, history)
		fill(&n.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		point(&n.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		fill(&n.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		fill(&n.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		if n.UpdateStrategy.Type == "" {
			n.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			point(&n.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		}
		for i := range n.VolumeClaimTemplates {
			n.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
			fill(&n.VolumeClaimTemplates[i].Status.Phase, corev1.ClaimPending)
		}
	case *appsv1.RollingUpdateStatefulSetStrategy:
		point(&n.Partition, 0)
	}
}
