package differential_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
)

// An edit is a change that a person or a hook's program makes: an action and
// an object's name. It does nothing if there is no such object.
type edit string

var configEdits = map[string]func(*corev1.ConfigMap){
	"set-key":  func(c *corev1.ConfigMap) { c.Data["k1"] = "edited" },
	"add-key":  func(c *corev1.ConfigMap) { c.Data["extra"] = "edited" },
	"drop-key": func(c *corev1.ConfigMap) { delete(c.Data, "k2") },
	"label":    func(c *corev1.ConfigMap) { metav1.SetMetaDataLabel(&c.ObjectMeta, "tier", "edited") },
	"keep": func(c *corev1.ConfigMap) {
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, "helm.sh/resource-policy", "keep")
	},
}

var workloadEdits = map[string]func(*appsv1.Deployment, *corev1.Container){
	"stop":      func(d *appsv1.Deployment, _ *corev1.Container) { d.Spec.Replicas = new(int32(0)) },
	"scale":     func(d *appsv1.Deployment, _ *corev1.Container) { d.Spec.Replicas = new(int32(3)) },
	"set-image": func(_ *appsv1.Deployment, c *corev1.Container) { c.Image = "op:edited" },
	"set-env":   func(_ *appsv1.Deployment, c *corev1.Container) { setEnv(c, "MODE") },
	"add-env":   func(_ *appsv1.Deployment, c *corev1.Container) { setEnv(c, "DEBUG") },
	"set-probe": func(_ *appsv1.Deployment, c *corev1.Container) {
		c.ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}}
	},
}

func setEnv(c *corev1.Container, name string) {
	entry := corev1.EnvVar{Name: name, Value: "edited"}
	if i := slices.IndexFunc(c.Env, func(e corev1.EnvVar) bool { return e.Name == name }); i >= 0 {
		c.Env[i] = entry
	} else {
		c.Env = append(c.Env, entry)
	}
}

func (l *lab) edit(ctx context.Context, namespace string, e edit) (err error) {
	action, name, _ := strings.Cut(string(e), " ")
	configs, secrets, deployments := l.typed.CoreV1().ConfigMaps(namespace), l.typed.CoreV1().Secrets(namespace), l.typed.AppsV1().Deployments(namespace)
	switch {
	case action == "delete":
		err = configs.Delete(ctx, name, metav1.DeleteOptions{})
	case action == "delete-secret":
		err = secrets.Delete(ctx, name, metav1.DeleteOptions{})
	case action == "delete-deployment":
		err = deployments.Delete(ctx, name, metav1.DeleteOptions{})
	case action == "set-password":
		err = update(ctx, secrets, name, func(s *corev1.Secret) { s.Data["password"] = []byte("edited") })
	case configEdits[action] != nil:
		err = update(ctx, configs, name, func(c *corev1.ConfigMap) {
			if c.Data == nil {
				c.Data = map[string]string{}
			}
			configEdits[action](c)
		})
	default:
		err = update(ctx, deployments, name, func(d *appsv1.Deployment) { workloadEdits[action](d, &d.Spec.Template.Spec.Containers[0]) })
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s in %s: %w", e, namespace, err)
	}
	return nil
}

type updater[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

func update[T any](ctx context.Context, client updater[T], name string, change func(T)) error {
	return retry.RetryOnConflict(patience, func() error {
		obj, err := client.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			change(obj)
			_, err = client.Update(ctx, obj, metav1.UpdateOptions{FieldManager: "kubectl-edit"})
		}
		return err
	})
}
