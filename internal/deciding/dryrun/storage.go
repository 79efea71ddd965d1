package dryrun

import (
	"cmp"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

var claims = kind[*corev1.PersistentVolumeClaim]{
	Keep: func(v verdict, next, old *corev1.PersistentVolumeClaim) {
		if !v.since(24) { // which brings dataSourceRef
			return
		}
		mirrorSource(&old.Spec)
		if next.Spec.DataSource == nil { // the one that the manifest did not have stays
			fill(&next.Spec.DataSourceRef, old.Spec.DataSourceRef)
		}
		mirrorSource(&next.Spec)
	},
	Validate: func(v *verdict, claim *corev1.PersistentVolumeClaim) {
		v.accessModes(claim.Spec.AccessModes)
		at := spec.Child("resources").Key("storage")
		if size, found := claim.Spec.Resources.Requests[corev1.ResourceStorage]; v.require(found, at) {
			v.refuse(size.Sign() <= 0, at, "must be greater than zero")
		}
	},
	Update: func(v *verdict, next, old *corev1.PersistentVolumeClaim) {
		size := next.Spec.Resources.Requests.Storage()
		was := old.Spec.DeepCopy()
		fill(&was.VolumeName, next.Spec.VolumeName)
		if v.since(26) || !v.stored { // an older manifest does not tell which class was the default
			fill(&was.StorageClassName, next.Spec.StorageClassName)
		}
		was.VolumeAttributesClassName = next.Spec.VolumeAttributesClassName
		if bound := old.Status.Phase == corev1.ClaimBound || !v.stored; bound && was.Resources.Requests != nil {
			was.Resources.Requests[corev1.ResourceStorage] = *size
		}
		changed := differing(spec, next.Spec, *was)
		v.forbid(changed != "", spec, "spec is immutable after creation except resources.requests for bound claims, and this changes "+changed)

		// Since 1.32 a request may come down again, as long as it stays above what the volume has.
		recovers := v.stored && v.since(32) && size.Cmp(*old.Status.Capacity.Storage()) > 0
		v.forbid(size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && !recovers, spec.Child("resources", "requests", "storage"), "field can not be less than previous value")
	},
}

// mirrorSource fills in dataSource from dataSourceRef, or the reverse.
func mirrorSource(claim *corev1.PersistentVolumeClaimSpec) {
	if from := claim.DataSource; from != nil {
		point(&claim.DataSourceRef, corev1.TypedObjectReference{APIGroup: from.APIGroup, Kind: from.Kind, Name: from.Name})
	} else if from := claim.DataSourceRef; from != nil && from.Namespace == nil {
		claim.DataSource = &corev1.TypedLocalObjectReference{APIGroup: from.APIGroup, Kind: from.Kind, Name: from.Name}
	}
}

// mayGrow does the work of the admission plugin PersistentVolumeClaimResize, which is on by default.
func (s *server) mayGrow(next, old *corev1.PersistentVolumeClaim) error {
	if next.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	if name := cmp.Or(old.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(old.Spec.StorageClassName, "")); name != "" {
		id := model.NewID(model.StorageClass, "", name)
		class := s.get(id)
		if class.Err() != nil || class.Value != nil && class.Value.Object["allowVolumeExpansion"] == true {
			return unread(id, class.Err())
		}
	}
	return apierrors.NewForbidden(corev1.Resource("persistentvolumeclaims"), next.Name,
		errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"))
}

func (v *verdict) accessModes(modes []corev1.PersistentVolumeAccessMode) {
	v.require(len(modes) > 0, spec.Child("accessModes"))
	for _, mode := range modes {
		oneOf(v, spec.Child("accessModes"), mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
}

var volumes = kind[*corev1.PersistentVolume]{
	Validate: func(v *verdict, volume *corev1.PersistentVolume) {
		v.accessModes(volume.Spec.AccessModes)
		v.require(len(volume.Spec.Capacity) > 0, spec.Child("capacity"))
		v.require(volume.Spec.PersistentVolumeSource != corev1.PersistentVolumeSource{}, spec)
	},
	Update: func(v *verdict, next, old *corev1.PersistentVolume) {
		was := old.Spec.PersistentVolumeSource.DeepCopy()
		if was.CSI != nil && next.Spec.CSI != nil {
			fill(&was.CSI.ControllerExpandSecretRef, next.Spec.CSI.ControllerExpandSecretRef)
		}
		changed := differing(spec, next.Spec.PersistentVolumeSource, *was)
		v.forbid(changed != "", spec.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation, and this changes "+changed)
		v.immutable(field.NewPath("volumeMode"), next.Spec.VolumeMode, old.Spec.VolumeMode)
		if old.Spec.NodeAffinity != nil {
			v.immutable(field.NewPath("nodeAffinity"), next.Spec.NodeAffinity, old.Spec.NodeAffinity)
		}
	},
}

var storageClasses = kind[*storagev1.StorageClass]{
	Validate: func(v *verdict, class *storagev1.StorageClass) {
		v.require(class.Provisioner != "", field.NewPath("provisioner"))
		if *class.ReclaimPolicy != "" {
			oneOf(v, field.NewPath("reclaimPolicy"), *class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)
		}
		oneOf(v, field.NewPath("volumeBindingMode"), *class.VolumeBindingMode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)
	},
	Update: func(v *verdict, next, old *storagev1.StorageClass) {
		v.immutable(field.NewPath("parameters"), next.Parameters, old.Parameters)
		v.immutable(field.NewPath("provisioner"), next.Provisioner, old.Provisioner)
		v.immutable(field.NewPath("reclaimPolicy"), next.ReclaimPolicy, old.ReclaimPolicy)
		v.immutable(field.NewPath("volumeBindingMode"), next.VolumeBindingMode, old.VolumeBindingMode)
	},
}

var csiDrivers = kind[*storagev1.CSIDriver]{
	Name: always(anyName),
	Update: func(v *verdict, next, old *storagev1.CSIDriver) {
		v.immutable(spec.Child("attachedRequired"), next.Spec.AttachRequired, old.Spec.AttachRequired) // as the server spells it
		v.immutable(spec.Child("volumeLifecycleModes"), next.Spec.VolumeLifecycleModes, old.Spec.VolumeLifecycleModes)
		if !v.since(30) {
			v.immutable(spec.Child("fsGroupPolicy"), next.Spec.FSGroupPolicy, old.Spec.FSGroupPolicy)
			v.immutable(spec.Child("podInfoOnMount"), next.Spec.PodInfoOnMount, old.Spec.PodInfoOnMount)
		}
		if !v.since(23) {
			v.immutable(spec.Child("storageCapacity"), next.Spec.StorageCapacity, old.Spec.StorageCapacity)
		}
	},
}

func storageDefaults(node any) {
	switch n := node.(type) {
	case *corev1.PersistentVolumeClaimSpec:
		point(&n.VolumeMode, corev1.PersistentVolumeFilesystem)
		roundUp(n.Resources.Limits, n.Resources.Requests)
	case *corev1.PersistentVolumeSpec:
		point(&n.VolumeMode, corev1.PersistentVolumeFilesystem)
		fill(&n.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	case *storagev1.StorageClass:
		point(&n.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		point(&n.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *storagev1.CSIDriverSpec:
		point(&n.AttachRequired, true)
		point(&n.PodInfoOnMount, false)
		point(&n.StorageCapacity, false)
		point(&n.RequiresRepublish, false)
		point(&n.SELinuxMount, false)
		point(&n.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
		fillList(&n.VolumeLifecycleModes, storagev1.VolumeLifecyclePersistent)
	}
}
