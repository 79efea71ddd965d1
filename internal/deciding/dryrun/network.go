package dryrun

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var ingresses = kind[*networkingv1.Ingress]{
	Validate: func(v *verdict, ingress *networkingv1.Ingress) {
		s := ingress.Spec
		v.refuse(len(s.Rules) == 0 && s.DefaultBackend == nil, spec, "either `defaultBackend` or `rules` must be specified")
		if s.DefaultBackend != nil {
			v.backend(spec.Child("defaultBackend"), *s.DefaultBackend)
		}
		for i, rule := range s.Rules {
			v.ingressRule(spec.Child("rules").Index(i), rule)
		}
	},
}

func (v *verdict) ingressRule(at *field.Path, rule networkingv1.IngressRule) {
	if strings.Contains(rule.Host, "*") {
		v.check(at.Child("host"), rule.Host, validation.IsWildcardDNS1123Subdomain(rule.Host))
	} else if rule.Host != "" {
		v.check(at.Child("host"), rule.Host, validation.IsDNS1123Subdomain(rule.Host))
	}
	if rule.HTTP == nil {
		return
	}
	v.require(len(rule.HTTP.Paths) > 0, at.Child("http", "paths"))
	for i, path := range rule.HTTP.Paths {
		at := at.Child("http", "paths").Index(i)
		if !v.require(path.PathType != nil, at.Child("pathType")) {
			continue
		}
		oneOf(v, at.Child("pathType"), *path.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
		optional := *path.PathType == networkingv1.PathTypeImplementationSpecific && path.Path == ""
		v.refuse(!optional && !strings.HasPrefix(path.Path, "/"), at.Child("path"), "must be an absolute path")
		v.backend(at.Child("backend"), path.Backend)
	}
}

func (v *verdict) backend(at *field.Path, backend networkingv1.IngressBackend) {
	v.refuse((backend.Service == nil) == (backend.Resource == nil), at, "exactly one of resource and service backend is required")
	if s := backend.Service; s != nil {
		v.require(s.Name != "", at.Child("service", "name"))
		v.refuse((s.Port.Name == "") == (s.Port.Number == 0), at, "exactly one of port name and number is required")
	}
}

var ingressClasses = kind[*networkingv1.IngressClass]{
	Validate: func(v *verdict, class *networkingv1.IngressClass) {
		v.add(validation.IsDomainPrefixedPath(spec.Child("controller"), class.Spec.Controller)...)
	},
	Update: func(v *verdict, next, old *networkingv1.IngressClass) {
		v.immutable(spec.Child("controller"), next.Spec.Controller, old.Spec.Controller)
	},
}

var networkPolicies = kind[*networkingv1.NetworkPolicy]{
	Validate: func(v *verdict, policy *networkingv1.NetworkPolicy) {
		v.selector(spec.Child("podSelector"), &policy.Spec.PodSelector)
		for i, rule := range policy.Spec.Ingress {
			v.policyRule(spec.Child("ingress").Index(i), rule.Ports, "from", rule.From)
		}
		for i, rule := range policy.Spec.Egress {
			v.policyRule(spec.Child("egress").Index(i), rule.Ports, "to", rule.To)
		}
		for i, direction := range policy.Spec.PolicyTypes {
			oneOf(v, spec.Child("policyTypes").Index(i), direction, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
		}
	},
}

func (v *verdict) policyRule(at *field.Path, ports []networkingv1.NetworkPolicyPort, side string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		v.protocol(at.Child("ports").Index(i).Child("protocol"), *port.Protocol)
		if port.Port != nil {
			v.portOrName(at.Child("ports").Index(i).Child("port"), *port.Port)
		}
	}
	for i, peer := range peers {
		at := at.Child(side).Index(i)
		v.require(peer != networkingv1.NetworkPolicyPeer{}, at)
		if peer.IPBlock != nil {
			v.add(validation.IsValidCIDRForLegacyField(at.Child("ipBlock", "cidr"), peer.IPBlock.CIDR, false, nil)...)
			v.forbid(peer.PodSelector != nil || peer.NamespaceSelector != nil, at, "may not specify both ipBlock and another peer")
		}
	}
}

var endpointSlices = kind[*discoveryv1.EndpointSlice]{
	Update: func(v *verdict, next, old *discoveryv1.EndpointSlice) {
		v.immutable(field.NewPath("addressType"), next.AddressType, old.AddressType)
	},
}

func networkDefaults(node any) {
	switch n := node.(type) {
	case *networkingv1.NetworkPolicySpec:
		if len(n.Egress) > 0 {
			fillList(&n.PolicyTypes, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
		}
		fillList(&n.PolicyTypes, networkingv1.PolicyTypeIngress)
	case *networkingv1.NetworkPolicyPort:
		point(&n.Protocol, corev1.ProtocolTCP)
	case *networkingv1.IngressClassParametersReference:
		point(&n.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
	case *discoveryv1.EndpointPort:
		point(&n.Name, "")
		point(&n.Protocol, corev1.ProtocolTCP)
	}
}
