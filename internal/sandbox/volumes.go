package sandbox

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
)

const (
	provisioner   = "refit-sandbox"
	provisionedBy = "pv.kubernetes.io/provisioned-by"
)

// provision makes a volume that is reserved for the PVC; the real binder then binds the two.
func (in *standIn) provision(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (time.Duration, error) {
	if pvc.Spec.VolumeName != "" || pvc.DeletionTimestamp != nil {
		return 0, nil
	}
	// A class that does not exist is taken for an ordinary one, so that any chart's PVCs bind.
	policy := corev1.PersistentVolumeReclaimDelete
	if name := classOf(pvc); name != "" {
		class, err := in.client.StorageV1().StorageClasses().Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			policy = *class.ReclaimPolicy // The server fills it in.
		} else if !apierrors.IsNotFound(err) {
			return 0, err
		}
	}
	_, err := in.client.CoreV1().PersistentVolumes().Create(ctx, volumeFor(pvc, policy), metav1.CreateOptions{})
	return 0, apierr.Unless(err, apierrors.IsAlreadyExists)
}

func classOf(pvc *corev1.PersistentVolumeClaim) string {
	if class, ok := pvc.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		return class
	}
	return ptr.Deref(pvc.Spec.StorageClassName, "")
}

func volumeFor(pvc *corev1.PersistentVolumeClaim, policy corev1.PersistentVolumeReclaimPolicy) *corev1.PersistentVolume {
	name := "pvc-" + string(pvc.UID)
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{provisionedBy: provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef: &corev1.ObjectReference{
				APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID,
			},
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: pvc.Spec.Resources.Requests[corev1.ResourceStorage]},
			AccessModes:                   pvc.Spec.AccessModes,
			VolumeMode:                    pvc.Spec.VolumeMode,
			StorageClassName:              classOf(pvc),
			VolumeAttributesClassName:     pvc.Spec.VolumeAttributesClassName,
			PersistentVolumeReclaimPolicy: policy,
			// The controller manager leaves a CSI volume's deletion to its provisioner.
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name},
			},
		},
	}
}

// reclaim deletes one of our volumes once its PVC is gone, as a real provisioner would.
func (in *standIn) reclaim(ctx context.Context, volume *corev1.PersistentVolume) (time.Duration, error) {
	if volume.Annotations[provisionedBy] != provisioner || volume.DeletionTimestamp != nil ||
		volume.Status.Phase != corev1.VolumeReleased ||
		volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return 0, nil
	}
	return 0, in.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, *metav1.NewRVDeletionPrecondition(volume.ResourceVersion))
}
