package dryrun

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func podDefaults(node any) {
	switch n := node.(type) {
	case *corev1.Pod:
		point(&n.Spec.EnableServiceLinks, true)
		for _, containers := range [][]corev1.Container{n.Spec.InitContainers, n.Spec.Containers} {
			for i := range containers {
				asInPod(&containers[i], n.Spec.HostNetwork)
			}
		}
	case *corev1.PodSpec:
		fill(&n.DNSPolicy, corev1.DNSClusterFirst)
		fill(&n.RestartPolicy, corev1.RestartPolicyAlways)
		fill(&n.SchedulerName, corev1.DefaultSchedulerName)
		point(&n.SecurityContext, corev1.PodSecurityContext{})
		point(&n.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		fill(&n.ServiceAccountName, n.DeprecatedServiceAccount)
		n.DeprecatedServiceAccount = n.ServiceAccountName
	case *corev1.Container:
		fill(&n.ImagePullPolicy, pullPolicy(n.Image))
		fill(&n.TerminationMessagePath, corev1.TerminationMessagePathDefault)
		fill(&n.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	case *corev1.ContainerPort:
		fill(&n.Protocol, corev1.ProtocolTCP)
	case *corev1.ResourceRequirements:
		roundUp(n.Limits, n.Requests)
	case *corev1.Probe:
		fill(&n.TimeoutSeconds, 1)
		fill(&n.PeriodSeconds, 10)
		fill(&n.SuccessThreshold, 1)
		fill(&n.FailureThreshold, 3)
	case *corev1.HTTPGetAction:
		fill(&n.Path, "/")
		fill(&n.Scheme, corev1.URISchemeHTTP)
	case *corev1.GRPCAction:
		point(&n.Service, "")
	case *corev1.ObjectFieldSelector:
		fill(&n.APIVersion, "v1")
	case *corev1.FileKeySelector:
		point(&n.Optional, false)
	default:
		volumeDefaults(node)
	}
}

func volumeDefaults(node any) {
	switch n := node.(type) {
	case *corev1.VolumeSource:
		fill(n, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	case *corev1.SecretVolumeSource:
		point(&n.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
	case *corev1.ConfigMapVolumeSource:
		point(&n.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
	case *corev1.DownwardAPIVolumeSource:
		point(&n.DefaultMode, corev1.DownwardAPIVolumeSourceDefaultMode)
	case *corev1.ProjectedVolumeSource:
		point(&n.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
	case *corev1.ServiceAccountTokenProjection:
		point(&n.ExpirationSeconds, 3600)
	case *corev1.HostPathVolumeSource:
		point(&n.Type, corev1.HostPathUnset)
	case *corev1.ImageVolumeSource:
		fill(&n.PullPolicy, pullPolicy(n.Reference))
	case *corev1.ISCSIVolumeSource:
		fill(&n.ISCSIInterface, "default")
	case *corev1.ISCSIPersistentVolumeSource:
		fill(&n.ISCSIInterface, "default")
	case *corev1.RBDVolumeSource:
		rbdDefaults(&n.RBDPool, &n.RadosUser, &n.Keyring)
	case *corev1.RBDPersistentVolumeSource:
		rbdDefaults(&n.RBDPool, &n.RadosUser, &n.Keyring)
	case *corev1.AzureDiskVolumeSource:
		point(&n.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		point(&n.Kind, corev1.AzureSharedBlobDisk)
		point(&n.FSType, "ext4")
		point(&n.ReadOnly, false)
	}
}

func rbdDefaults(pool, user, keyring *string) {
	fill(pool, "rbd")
	fill(user, "admin")
	fill(keyring, "/etc/ceph/keyring")
}

// asInPod sets the defaults that a container has in a Pod, and not in a template.
func asInPod(c *corev1.Container, hostNetwork bool) {
	for name, limit := range c.Resources.Limits {
		if c.Resources.Requests == nil {
			c.Resources.Requests = corev1.ResourceList{}
		}
		if _, found := c.Resources.Requests[name]; !found {
			c.Resources.Requests[name] = limit
		}
	}
	for i := 0; hostNetwork && i < len(c.Ports); i++ {
		fill(&c.Ports[i].HostPort, c.Ports[i].ContainerPort)
	}
}

func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || image != "" && !tagged && !pinned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			quantity.RoundUp(resource.Milli)
			list[name] = quantity
		}
	}
}
