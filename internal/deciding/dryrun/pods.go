package dryrun

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var pods = kind[*corev1.Pod]{
	Validate: func(v *verdict, pod *corev1.Pod) { v.podSpec(spec, &pod.Spec) },
	Update: func(v *verdict, next, old *corev1.Pod) {
		v.forbid(!same(fixedOfPod(next), fixedOfPod(old)), spec,
			"pod updates may not change fields other than images, activeDeadlineSeconds, tolerations and terminationGracePeriodSeconds")
	},
}

// fixedOfPod also leaves out what may change while a pod is gated, and what admission sets.
func fixedOfPod(pod *corev1.Pod) *corev1.PodSpec {
	s := pod.Spec.DeepCopy()
	s.ActiveDeadlineSeconds = nil
	s.TerminationGracePeriodSeconds = nil
	s.Tolerations = nil
	s.SchedulingGates = nil
	s.NodeSelector = nil
	s.Affinity = nil
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for i := range containers {
			containers[i].Image = ""
			containers[i].ImagePullPolicy = "" // its default follows the image
		}
	}
	return s
}

func (v *verdict) podTemplate(path *field.Path, template *corev1.PodTemplateSpec) {
	v.templateMetadata(path, template)
	v.podSpec(path.Child("spec"), &template.Spec)
}

// templateMetadata has the server's paths, which lack "metadata".
func (v *verdict) templateMetadata(path *field.Path, template *corev1.PodTemplateSpec) {
	v.labels(path.Child("labels"), template.Labels)
	v.add(validation.ValidateAnnotations(template.Annotations, path.Child("annotations"))...)
}

func (v *verdict) podSpec(path *field.Path, pod *corev1.PodSpec) {
	volumes := map[string]bool{}
	for i, volume := range pod.Volumes {
		before := len(v.errs)
		v.volume(path.Child("volumes").Index(i), volume)
		if volumes[volume.Name] {
			v.add(field.Duplicate(path.Child("volumes").Index(i).Child("name"), volume.Name))
		}
		volumes[volume.Name] = volumes[volume.Name] || len(v.errs) == before // one that is invalid cannot be mounted
	}
	v.require(len(pod.Containers) > 0, path.Child("containers"))
	names := map[string]bool{}
	for i, c := range pod.Containers {
		v.container(path.Child("containers").Index(i), c, pod, volumes)
		unique(v, path.Child("containers").Index(i).Child("name"), c.Name, names)
	}
	for i, c := range pod.InitContainers {
		v.container(path.Child("initContainers").Index(i), c, pod, volumes)
		unique(v, path.Child("initContainers").Index(i).Child("name"), c.Name, names)
		v.initContainer(path.Child("initContainers").Index(i), c)
	}
	oneOf(v, path.Child("restartPolicy"), pod.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(v, path.Child("dnsPolicy"), pod.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	v.require(pod.DNSPolicy != corev1.DNSNone || pod.DNSConfig != nil, path.Child("dnsConfig"))
	for name, value := range map[string]string{"serviceAccountName": pod.ServiceAccountName, "priorityClassName": pod.PriorityClassName} {
		if value != "" {
			v.check(path.Child(name), value, utilvalidation.IsDNS1123Subdomain(value))
		}
	}
	v.scheduling(path, pod)
}

func (v *verdict) scheduling(path *field.Path, pod *corev1.PodSpec) {
	v.labels(path.Child("nodeSelector"), pod.NodeSelector)
	for i, t := range pod.Tolerations {
		at := path.Child("tolerations").Index(i)
		if t.Key != "" {
			v.check(at.Child("key"), t.Key, content.IsLabelKey(t.Key))
		}
		v.refuse(t.Key == "" && t.Operator != corev1.TolerationOpExists, at.Child("operator"), "operator must be Exists when `key` is empty")
		v.refuse(t.Operator == corev1.TolerationOpExists && t.Value != "", at.Child("operator"), "value must be empty when `operator` is 'Exists'")
		v.refuse(t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute, at.Child("effect"), "effect must be 'NoExecute' when `tolerationSeconds` is set")
		if t.Operator != "" && !v.since(35) { // which adds comparisons
			oneOf(v, at.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
		}
		if t.Effect != "" {
			oneOf(v, at.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		}
	}
	for i, c := range pod.TopologySpreadConstraints {
		at := path.Child("topologySpreadConstraints").Index(i)
		v.refuse(c.MaxSkew <= 0, at.Child("maxSkew"), "must be greater than zero")
		v.require(c.TopologyKey != "", at.Child("topologyKey"))
		oneOf(v, at.Child("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	}
}

func (v *verdict) volume(path *field.Path, volume corev1.Volume) {
	v.label(path.Child("name"), volume.Name)
	v.onlyOne(path, volume.VolumeSource, "may not specify more than 1 volume type")
	if s := volume.Secret; s != nil {
		v.require(s.SecretName != "", path.Child("secret", "secretName"))
		v.fileMode(path.Child("secret", "defaultMode"), *s.DefaultMode)
	}
	if s := volume.ConfigMap; s != nil {
		v.require(s.Name != "", path.Child("configMap", "name"))
		v.fileMode(path.Child("configMap", "defaultMode"), *s.DefaultMode)
	}
	if s := volume.PersistentVolumeClaim; s != nil {
		v.require(s.ClaimName != "", path.Child("persistentVolumeClaim", "claimName"))
	}
	if s := volume.HostPath; s != nil {
		v.require(s.Path != "", path.Child("hostPath", "path"))
	}
}

func (v *verdict) fileMode(path *field.Path, mode int32) {
	v.refuse(mode < 0 || mode > 0o777, path, "must be a number between 0 and 0777 (octal), both inclusive")
}
