package dryrun

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (v *verdict) container(at *field.Path, c corev1.Container, pod *corev1.PodSpec, volumes map[string]bool) {
	v.label(at.Child("name"), c.Name)
	v.require(c.Image != "", at.Child("image"))
	oneOf(v, at.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	v.containerPorts(at.Child("ports"), c.Ports, pod.HostNetwork)
	for i, variable := range c.Env {
		v.variable(at.Child("env").Index(i), variable)
	}
	v.mounts(at.Child("volumeMounts"), c.VolumeMounts, volumes)
	v.resources(at.Child("resources"), c.Resources)
	v.probe(at.Child("livenessProbe"), c.LivenessProbe, true)
	v.probe(at.Child("startupProbe"), c.StartupProbe, true)
	v.probe(at.Child("readinessProbe"), c.ReadinessProbe, false)
	if s := c.SecurityContext; s != nil {
		v.refuse(ptr.Deref(s.Privileged, false) && !ptr.Deref(s.AllowPrivilegeEscalation, true), at.Child("securityContext"),
			"cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
		if s.RunAsUser != nil {
			v.check(at.Child("securityContext", "runAsUser"), *s.RunAsUser, validation.IsValidUserID(*s.RunAsUser))
		}
	}
}

func (v *verdict) initContainer(at *field.Path, c corev1.Container) {
	const why = "may not be set for init containers without restartPolicy=Always"
	if c.RestartPolicy == nil {
		v.forbid(c.Lifecycle != nil, at.Child("lifecycle"), why)
		v.forbid(c.LivenessProbe != nil, at.Child("livenessProbe"), why)
		v.forbid(c.ReadinessProbe != nil, at.Child("readinessProbe"), why)
		v.forbid(c.StartupProbe != nil, at.Child("startupProbe"), why)
	}
}

func (v *verdict) containerPorts(list *field.Path, ports []corev1.ContainerPort, hostNetwork bool) {
	names := map[string]bool{}
	for i, port := range ports {
		at := list.Index(i)
		if port.Name != "" {
			v.check(at.Child("name"), port.Name, validation.IsValidPortName(port.Name))
			unique(v, at.Child("name"), port.Name, names)
		}
		if v.require(port.ContainerPort != 0, at.Child("containerPort")) {
			v.port(at.Child("containerPort"), port.ContainerPort)
		}
		if port.HostPort != 0 {
			v.port(at.Child("hostPort"), port.HostPort)
			v.refuse(hostNetwork && port.HostPort != port.ContainerPort, at.Child("hostPort"), "must match `containerPort` when `hostNetwork` is true")
		}
		v.protocol(at.Child("protocol"), port.Protocol)
	}
}

func (v *verdict) protocol(at *field.Path, protocol corev1.Protocol) {
	oneOf(v, at, protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
}

func (v *verdict) variable(at *field.Path, variable corev1.EnvVar) {
	rule := validation.IsEnvVarName
	if v.since(32) {
		rule = validation.IsRelaxedEnvVarName
	}
	if v.require(variable.Name != "", at.Child("name")) {
		v.check(at.Child("name"), variable.Name, rule(variable.Name))
	}
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	v.refuse(variable.Value != "", at, "may not be specified when `value` is not empty")
	v.refuse(new(verdict).onlyOne(at, *from, "") != 1, at, "must specify exactly one source")
	if ref := from.FieldRef; ref != nil {
		known := slices.ContainsFunc([]string{"metadata.", "spec.", "status."}, func(part string) bool { return strings.HasPrefix(ref.FieldPath, part) })
		v.refuse(!known, at.Child("fieldRef", "fieldPath"), "must name a field of the pod")
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		v.keyReference(at.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		v.keyReference(at.Child("secretKeyRef"), ref.Name, ref.Key)
	}
}

func (v *verdict) keyReference(at *field.Path, name, key string) {
	v.check(at.Child("name"), name, validation.IsDNS1123Subdomain(name))
	if v.require(key != "", at.Child("key")) {
		v.check(at.Child("key"), key, validation.IsConfigMapKey(key))
	}
}

func (v *verdict) mounts(list *field.Path, mounts []corev1.VolumeMount, volumes map[string]bool) {
	paths := map[string]bool{}
	for i, mount := range mounts {
		at := list.Index(i)
		if !volumes[mount.Name] {
			v.add(field.NotFound(at.Child("name"), mount.Name))
		}
		v.require(mount.MountPath != "", at.Child("mountPath"))
		v.refuse(paths[mount.MountPath], at.Child("mountPath"), "must be unique")
		paths[mount.MountPath] = true
		v.refuse(path.IsAbs(mount.SubPath) || slices.Contains(strings.Split(mount.SubPath, "/"), ".."), list.Child("subPath"), "must be a relative path without '..'")
	}
}

func (v *verdict) resources(at *field.Path, r corev1.ResourceRequirements) {
	for name, list := range map[string]corev1.ResourceList{"limits": r.Limits, "requests": r.Requests} {
		for resource, quantity := range list {
			key := at.Child(name).Key(string(resource))
			standard := slices.Contains([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage}, resource)
			v.refuse(!standard && !strings.Contains(string(resource), "/") && !strings.HasPrefix(string(resource), corev1.ResourceHugePagesPrefix), key, "must be a standard resource for containers")
			v.refuse(quantity.Sign() < 0, key, "must be greater than or equal to 0")
		}
	}
	for resource, request := range r.Requests {
		if limit, found := r.Limits[resource]; found && request.Cmp(limit) > 0 {
			v.add(field.Invalid(at.Child("requests"), request.String(), "must be less than or equal to "+string(resource)+" limit of "+limit.String()))
		}
	}
}

func (v *verdict) probe(at *field.Path, probe *corev1.Probe, once bool) {
	if probe == nil {
		return
	}
	if v.onlyOne(at, probe.ProbeHandler, "may not specify more than 1 handler type") == 0 {
		v.add(field.Required(at, "must specify a handler type"))
	}
	switch {
	case probe.Exec != nil:
		v.require(len(probe.Exec.Command) > 0, at.Child("exec", "command"))
	case probe.HTTPGet != nil:
		v.portOrName(at.Child("httpGet", "port"), probe.HTTPGet.Port)
		oneOf(v, at.Child("httpGet", "scheme"), probe.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	case probe.TCPSocket != nil:
		v.portOrName(at.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	}
	v.refuse(once && probe.SuccessThreshold != 1, at.Child("successThreshold"), "must be 1")
}
