package dryrun

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var validatingWebhooks = kind[*admissionv1.ValidatingWebhookConfiguration]{
	Validate: func(v *verdict, config *admissionv1.ValidatingWebhookConfiguration) { v.webhooks(config.Webhooks) },
}

var mutatingWebhooks = kind[*admissionv1.MutatingWebhookConfiguration]{
	Validate: func(v *verdict, config *admissionv1.MutatingWebhookConfiguration) {
		var all []admissionv1.ValidatingWebhook
		for _, w := range config.Webhooks {
			all = append(all, admissionv1.ValidatingWebhook{
				Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy,
				SideEffects: w.SideEffects, TimeoutSeconds: w.TimeoutSeconds, AdmissionReviewVersions: w.AdmissionReviewVersions,
			})
		}
		v.webhooks(all)
	},
}

func (v *verdict) webhooks(webhooks []admissionv1.ValidatingWebhook) {
	names := map[string]bool{}
	for i, w := range webhooks {
		at := field.NewPath("webhooks").Index(i)
		v.add(validation.IsFullyQualifiedName(at.Child("name"), w.Name)...)
		unique(v, at.Child("name"), w.Name, names)
		oneOf(v, at.Child("failurePolicy"), *w.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
		if v.require(w.SideEffects != nil, at.Child("sideEffects")) {
			oneOf(v, at.Child("sideEffects"), *w.SideEffects, admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun)
		}
		v.check(at.Child("timeoutSeconds"), *w.TimeoutSeconds, validation.IsInRange(int(*w.TimeoutSeconds), 1, 30))
		v.require(len(w.AdmissionReviewVersions) > 0, at.Child("admissionReviewVersions"))
		v.refuse((w.ClientConfig.URL == nil) == (w.ClientConfig.Service == nil), at.Child("clientConfig"), "exactly one of url or service is required")
		for j, rule := range w.Rules {
			at := at.Child("rules").Index(j)
			v.require(len(rule.Operations) > 0, at.Child("operations"))
			v.require(len(rule.APIGroups) > 0, at.Child("apiGroups"))
			v.require(len(rule.APIVersions) > 0, at.Child("apiVersions"))
			v.require(len(rule.Resources) > 0, at.Child("resources"))
		}
	}
}

func webhookDefaults(node any) {
	const timeout = 10
	switch n := node.(type) {
	case *admissionv1.ValidatingWebhook:
		point(&n.FailurePolicy, admissionv1.Fail)
		point(&n.TimeoutSeconds, timeout)
		matchDefaults(&n.MatchPolicy, &n.NamespaceSelector, &n.ObjectSelector)
	case *admissionv1.MutatingWebhook:
		point(&n.FailurePolicy, admissionv1.Fail)
		point(&n.TimeoutSeconds, timeout)
		point(&n.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		matchDefaults(&n.MatchPolicy, &n.NamespaceSelector, &n.ObjectSelector)
	case *admissionv1.ValidatingAdmissionPolicySpec:
		point(&n.FailurePolicy, admissionv1.Fail)
	case *admissionv1.MatchResources:
		matchDefaults(&n.MatchPolicy, &n.NamespaceSelector, &n.ObjectSelector)
	case *admissionv1.Rule:
		point(&n.Scope, admissionv1.AllScopes)
	case *admissionv1.ServiceReference:
		point(&n.Port, 443)
	}
}

func matchDefaults(policy **admissionv1.MatchPolicyType, namespaces, objects **metav1.LabelSelector) {
	point(policy, admissionv1.Equivalent)
	point(namespaces, metav1.LabelSelector{})
	point(objects, metav1.LabelSelector{})
}
