package dryrun

import (
	"math"
	"strings"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var jobs = kind[*batchv1.Job]{
	Keep: func(v verdict, next, old *batchv1.Job) { // its alias, which no manifest sets, keeps the ServiceAccount
		if v.dropsAccount {
			return
		}
		fill(&next.Spec.Template.Spec.ServiceAccountName, old.Spec.Template.Spec.ServiceAccountName)
		fill(&next.Spec.Template.Spec.DeprecatedServiceAccount, old.Spec.Template.Spec.ServiceAccountName)
	},
	Validate: func(v *verdict, job *batchv1.Job) {
		v.job(spec, &job.Spec)
		selector := job.Spec.Selector
		if *job.Spec.ManualSelector || generated(selector) {
			v.require(selector != nil, spec.Child("selector"))
			v.selects(selector, &job.Spec.Template)
			return
		}
		v.check(template.Child("labels"), job.Name, content.IsLabelValue(job.Name)) // the server puts the name into one
		v.refuse(selector != nil && len(selector.MatchLabels) > 0 && !namesJob(selector), spec.Child("selector"), "`selector` not auto-generated")
	},
	Update: func(v *verdict, next, old *batchv1.Job) {
		a := next.Spec
		b := old.Spec
		elastic := v.since(27) && *a.CompletionMode == batchv1.IndexedCompletion && same(a.Completions, a.Parallelism)
		if !elastic {
			v.immutable(spec.Child("completions"), a.Completions, b.Completions)
		}
		v.immutable(spec.Child("selector"), a.Selector, b.Selector)
		v.immutable(template, v.fixedOfJob(a.Template, old), v.fixedOfJob(b.Template, old))
		v.immutable(spec.Child("completionMode"), a.CompletionMode, b.CompletionMode)
		v.immutable(spec.Child("podFailurePolicy"), a.PodFailurePolicy, b.PodFailurePolicy)
		v.immutable(spec.Child("backoffLimitPerIndex"), a.BackoffLimitPerIndex, b.BackoffLimitPerIndex)
		v.immutable(spec.Child("successPolicy"), a.SuccessPolicy, b.SuccessPolicy)
		v.immutable(spec.Child("managedBy"), a.ManagedBy, b.ManagedBy)
	},
}

// generated reports whether the server has made a Job's selector.
func generated(selector *metav1.LabelSelector) bool {
	return selector != nil && selector.MatchLabels[batchv1.ControllerUidLabel]+selector.MatchLabels["controller-uid"] != ""
}

// namesJob reports whether a selector may match the labels that the server gives a Job's pods.
func namesJob(selector *metav1.LabelSelector) bool {
	return selector.MatchLabels[batchv1.JobNameLabel]+selector.MatchLabels["job-name"] != ""
}

// fixedOfJob leaves out of a template what may change while a Job is suspended.
func (v verdict) fixedOfJob(pods corev1.PodTemplateSpec, old *batchv1.Job) *corev1.PodTemplateSpec {
	fixed := pods.DeepCopy()
	if !*old.Spec.Suspend || old.Status.StartTime != nil && !v.since(36) || !v.since(23) {
		return fixed
	}
	fixed.Labels = nil
	fixed.Annotations = nil
	fixed.Spec.NodeSelector = nil
	fixed.Spec.Tolerations = nil
	fixed.Spec.SchedulingGates = nil
	point(&fixed.Spec.Affinity, corev1.Affinity{})
	fixed.Spec.Affinity.NodeAffinity = nil
	for _, containers := range [][]corev1.Container{fixed.Spec.InitContainers, fixed.Spec.Containers} {
		for i := 0; v.since(36) && i < len(containers); i++ {
			containers[i].Resources = corev1.ResourceRequirements{}
		}
	}
	return fixed
}

func (v *verdict) job(at *field.Path, job *batchv1.JobSpec) {
	v.count(at.Child("parallelism"), job.Parallelism)
	v.count(at.Child("completions"), job.Completions)
	v.count(at.Child("backoffLimit"), job.BackoffLimit)
	v.count(at.Child("ttlSecondsAfterFinished"), job.TTLSecondsAfterFinished)
	v.podTemplate(at.Child("template"), &job.Template)
	oneOf(v, at.Child("template", "spec", "restartPolicy"), job.Template.Spec.RestartPolicy, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
}

var cronJobs = kind[*batchv1.CronJob]{
	Validate: func(v *verdict, c *batchv1.CronJob) {
		const longestName = 52
		v.refuse(len(c.Name) > longestName, field.NewPath("metadata", "name"), "must be no more than 52 characters")
		// Parsing a time zone would read this machine's files.
		if v.require(c.Spec.Schedule != "", spec.Child("schedule")) && !strings.Contains(c.Spec.Schedule, "TZ") {
			if _, err := cron.ParseStandard(c.Spec.Schedule); err != nil {
				v.add(field.Invalid(spec.Child("schedule"), c.Spec.Schedule, err.Error()))
			}
		}
		oneOf(v, spec.Child("concurrencyPolicy"), c.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
		at := spec.Child("jobTemplate", "spec")
		v.job(at, &c.Spec.JobTemplate.Spec)
		v.refuse(c.Spec.JobTemplate.Spec.Selector != nil, at.Child("selector"), "`selector` will be auto-generated")
	},
}

func jobDefaults(node any) {
	switch n := node.(type) {
	case *batchv1.Job:
		s := &n.Spec
		if s.Parallelism == nil {
			point(&s.Completions, 1)
		}
		point(&s.Parallelism, 1)
		if s.BackoffLimitPerIndex != nil {
			point(&s.BackoffLimit, math.MaxInt32)
		}
		point(&s.BackoffLimit, 6)
		point(&s.CompletionMode, batchv1.NonIndexedCompletion)
		point(&s.Suspend, false)
		point(&s.ManualSelector, false)
		if s.PodFailurePolicy != nil {
			point(&s.PodReplacementPolicy, batchv1.Failed)
		}
		point(&s.PodReplacementPolicy, batchv1.TerminatingOrFailed)
		if len(n.Labels) == 0 {
			n.Labels = s.Template.Labels
		}
	case *batchv1.PodFailurePolicyOnPodConditionsPattern:
		fill(&n.Status, corev1.ConditionTrue)
	case *batchv1.CronJobSpec:
		fill(&n.ConcurrencyPolicy, batchv1.AllowConcurrent)
		point(&n.Suspend, false)
		point(&n.SuccessfulJobsHistoryLimit, 3)
		point(&n.FailedJobsHistoryLimit, 1)
	}
}
