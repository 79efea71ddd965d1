package dryrun

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var services = kind[*corev1.Service]{
	Name: func(v verdict) validation.ValidateNameFunc {
		if v.since(36) {
			return validation.NameIsDNSLabel
		}
		return validation.NameIsDNS1035Label
	},
	Keep: func(_ verdict, next, old *corev1.Service) {
		keepAllocated(&next.Spec, &old.Spec)
		dropOfOldType(&next.Spec, &old.Spec)
	},
	Validate: func(v *verdict, service *corev1.Service) { v.service(&service.Spec) },
	Update: func(v *verdict, next, old *corev1.Service) {
		const why = "may not change once set"
		a := &next.Spec
		b := &old.Spec
		if hasClusterIP(a) && hasClusterIP(b) {
			// An older manifest does not tell which address was allocated, only that one was.
			known := b.ClusterIP != "" || a.ClusterIP == corev1.ClusterIPNone
			v.refuse(known && a.ClusterIP != b.ClusterIP, spec.Child("clusterIPs").Index(0), why)
			v.refuse(a.ClusterIP != corev1.ClusterIPNone && len(b.IPFamilies) > 0 && a.IPFamilies[0] != b.IPFamilies[0], spec.Child("ipFamilies").Index(0), why)
		}
		if balanced(a) && balanced(b) {
			v.refuse(!same(a.LoadBalancerClass, b.LoadBalancerClass), spec.Child("loadBalancerClass"), why)
		}
		v.forbid(checksHealth(a) && checksHealth(b) && b.HealthCheckNodePort != 0 && a.HealthCheckNodePort != b.HealthCheckNodePort,
			spec.Child("healthCheckNodePort"), validation.FieldImmutableErrorMsg)
	},
}

func hasClusterIP(s *corev1.ServiceSpec) bool { return s.Type != corev1.ServiceTypeExternalName }
func balanced(s *corev1.ServiceSpec) bool     { return s.Type == corev1.ServiceTypeLoadBalancer }
func hasNodePorts(s *corev1.ServiceSpec) bool {
	return s.Type == corev1.ServiceTypeNodePort || balanced(s)
}

func external(s *corev1.ServiceSpec) bool {
	return hasNodePorts(s) || s.Type == corev1.ServiceTypeClusterIP && len(s.ExternalIPs) > 0
}

func checksHealth(s *corev1.ServiceSpec) bool {
	return balanced(s) && s.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func (v *verdict) service(s *corev1.ServiceSpec) {
	oneOf(v, spec.Child("type"), s.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeExternalName, corev1.ServiceTypeLoadBalancer, corev1.ServiceTypeNodePort)
	oneOf(v, spec.Child("sessionAffinity"), s.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	headless := s.ClusterIP == corev1.ClusterIPNone
	v.require(len(s.Ports) > 0 || headless || !hasClusterIP(s), spec.Child("ports"))
	v.refuse(headless && hasNodePorts(s), spec.Child("clusterIPs").Index(0), "may not be set to 'None' for "+string(s.Type)+" services")
	if s.ClusterIP != "" && !headless && hasClusterIP(s) {
		v.add(utilvalidation.IsValidIPForLegacyField(spec.Child("clusterIPs").Index(0), s.ClusterIP, false, nil)...)
	}
	if !hasClusterIP(s) {
		v.forbid(s.ClusterIP != "", spec.Child("clusterIPs"), "may not be set for ExternalName services")
		if name := strings.TrimSuffix(s.ExternalName, "."); v.require(name != "", spec.Child("externalName")) {
			v.check(spec.Child("externalName"), name, utilvalidation.IsDNS1123Subdomain(name))
		}
	}
	v.labels(spec.Child("selector"), s.Selector)
	v.refuse(!external(s) && s.ExternalTrafficPolicy != "", spec.Child("externalTrafficPolicy"), "may only be set for externally-accessible services")
	const onlyBalanced = "may only be used when `type` is 'LoadBalancer'"
	v.forbid(!balanced(s) && s.LoadBalancerClass != nil, spec.Child("loadBalancerClass"), onlyBalanced)
	v.forbid(!balanced(s) && s.AllocateLoadBalancerNodePorts != nil, spec.Child("allocateLoadBalancerNodePorts"), onlyBalanced)
	v.forbid(!balanced(s) && len(s.LoadBalancerSourceRanges) > 0, spec.Child("LoadBalancerSourceRanges"), onlyBalanced)
	v.servicePorts(spec.Child("ports"), s)
}

func (v *verdict) servicePorts(list *field.Path, s *corev1.ServiceSpec) {
	names := map[string]bool{}
	numbers := map[string]bool{}
	for i, port := range s.Ports {
		at := list.Index(i)
		if port.Name != "" || len(s.Ports) > 1 {
			v.label(at.Child("name"), port.Name)
		}
		if port.Name != "" {
			unique(v, at.Child("name"), port.Name, names)
		}
		v.port(at.Child("port"), port.Port)
		v.protocol(at.Child("protocol"), port.Protocol)
		v.portOrName(at.Child("targetPort"), port.TargetPort)
		v.forbid(port.NodePort != 0 && s.Type == corev1.ServiceTypeClusterIP, at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
		unique(v, at, fmt.Sprint(port.Port, "/", port.Protocol), numbers)
	}
}

// keepAllocated fills in the addresses and ports that an update leaves out.
func keepAllocated(next, old *corev1.ServiceSpec) {
	if hasClusterIP(next) && hasClusterIP(old) {
		fill(&next.ClusterIP, old.ClusterIP)
		fillList(&next.ClusterIPs, old.ClusterIPs...)
		fillList(&next.IPFamilies, old.IPFamilies...)
		fill(&next.IPFamilyPolicy, old.IPFamilyPolicy)
	}
	if checksHealth(next) && checksHealth(old) {
		fill(&next.HealthCheckNodePort, old.HealthCheckNodePort)
	}
	for _, was := range old.Ports {
		i := slices.IndexFunc(next.Ports, func(port corev1.ServicePort) bool { return port.Name == was.Name })
		if i >= 0 && hasNodePorts(next) && !hasNodePort(next, was.NodePort) {
			fill(&next.Ports[i].NodePort, was.NodePort)
		}
	}
}

func hasNodePort(s *corev1.ServiceSpec, number int32) bool {
	return slices.ContainsFunc(s.Ports, func(port corev1.ServicePort) bool { return port.NodePort == number })
}

// dropOfOldType clears the unchanged fields that only the old type of Service has.
func dropOfOldType(next, old *corev1.ServiceSpec) {
	lost := func(has func(*corev1.ServiceSpec) bool) bool { return has(old) && !has(next) }
	if lost(hasClusterIP) {
		drop(&next.ClusterIP, old.ClusterIP)
		drop(&next.ClusterIPs, old.ClusterIPs)
		drop(&next.IPFamilies, old.IPFamilies)
		drop(&next.IPFamilyPolicy, old.IPFamilyPolicy)
		drop(&next.InternalTrafficPolicy, old.InternalTrafficPolicy)
	}
	changed := slices.ContainsFunc(next.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 && !hasNodePort(old, port.NodePort) })
	for i := 0; lost(hasNodePorts) && !changed && i < len(next.Ports); i++ {
		next.Ports[i].NodePort = 0
	}
	if lost(checksHealth) {
		drop(&next.HealthCheckNodePort, old.HealthCheckNodePort)
	}
	if lost(balanced) {
		drop(&next.AllocateLoadBalancerNodePorts, old.AllocateLoadBalancerNodePorts)
		drop(&next.LoadBalancerClass, old.LoadBalancerClass)
	}
	if lost(external) {
		drop(&next.ExternalTrafficPolicy, old.ExternalTrafficPolicy)
	}
}

func drop[T any](field *T, old T) {
	if same(*field, old) {
		*field = *new(T)
	}
}

func serviceDefaults(node any) {
	switch n := node.(type) {
	case *corev1.ServiceSpec:
		fill(&n.Type, corev1.ServiceTypeClusterIP)
		fill(&n.SessionAffinity, corev1.ServiceAffinityNone)
		if n.SessionAffinity == corev1.ServiceAffinityClientIP {
			point(&n.SessionAffinityConfig, corev1.SessionAffinityConfig{})
			point(&n.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
			point(&n.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
		} else {
			n.SessionAffinityConfig = nil
		}
		if external(n) {
			fill(&n.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
		}
		if hasClusterIP(n) {
			point(&n.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
		}
		if balanced(n) {
			point(&n.AllocateLoadBalancerNodePorts, true)
		}
		if n.ClusterIP != "" {
			fillList(&n.ClusterIPs, n.ClusterIP)
		}
	case *corev1.ServicePort:
		fill(&n.Protocol, corev1.ProtocolTCP)
		if n.TargetPort == intstr.FromInt32(0) || n.TargetPort == intstr.FromString("") {
			n.TargetPort = intstr.FromInt32(n.Port)
		}
	case *corev1.EndpointPort:
		fill(&n.Protocol, corev1.ProtocolTCP)
	}
}
