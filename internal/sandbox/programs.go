package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/refit-k8s/refit/internal/deciding/ready"
)

const (
	probePeriod  = 100 * time.Millisecond
	restartDelay = time.Second
)

// programs runs local programs in place of containers.
type programs struct {
	sandbox *Sandbox
	client  kubernetes.Interface
	// started maps a pod's UID to its latest *instance.
	started sync.Map
}

// instance is one run of a pod's program.
type instance struct {
	process *os.Process
	// ports maps each container port to the local one that stands for it.
	ports map[int32]int
	// exited is set after exitCode and endedAt.
	exited   atomic.Bool
	exitCode int
	endedAt  time.Time

	terminate sync.Once
}

// address returns where a container port, given by number or by name, is served.
func (i *instance) address(c corev1.Container, port intstr.IntOrString) (string, bool) {
	for _, p := range c.Ports {
		if port == intstr.FromInt32(p.ContainerPort) || port == intstr.FromString(p.Name) {
			return loopback + ":" + strconv.Itoa(i.ports[p.ContainerPort]), true
		}
	}
	return "", false
}

// of returns the pod's instance, or nil. There is none in a sandbox without programs.
func (p *programs) of(uid types.UID) *instance {
	i, _ := p.started.Load(uid)
	found, _ := i.(*instance)
	return found
}

// pathFor returns the program that is named like the pod's first image, or "".
func (p *programs) pathFor(pod *corev1.Pod) string {
	c := pod.Spec.Containers[0]
	if p.sandbox.programs == "" || neverStarts.in(c) || crashes.in(c) {
		return ""
	}
	name, _, _ := strings.Cut(path.Base(c.Image), "@")
	name, _, _ = strings.Cut(name, ":")
	found, _ := exec.LookPath(filepath.Join(p.sandbox.programs, name)) // or else the stand-in plays the pod
	return found
}

func (p *programs) logOf(pod *corev1.Pod) string { return p.sandbox.path(string(pod.UID) + ".log") }

// syncProgram keeps a pod's program running, and the pod's status true to it.
func (in *standIn) syncProgram(ctx context.Context, pod *corev1.Pod) (again time.Duration, err error) {
	i := in.programs.of(pod.UID)
	policy := pod.Spec.RestartPolicy
	restarts := func() bool {
		return policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && i.exitCode != 0
	}
	if i == nil || i.exited.Load() && restarts() && time.Since(i.endedAt) > restartDelay {
		i, err = in.programs.start(ctx, pod)
		if err != nil {
			return 0, err
		}
	}
	var r run
	switch {
	case !i.exited.Load():
		r.starting = policy != corev1.RestartPolicyAlways || !ready.PodReady(pod) && !i.passesProbe(ctx, pod.Spec.Containers[0])
	case policy == corev1.RestartPolicyOnFailure:
		r.starting = restarts()
	default:
		r.failed = restarts() || i.exitCode != 0
	}
	return probePeriod, in.report(ctx, pod, r.status(pod, metav1.Now()))
}

func (i *instance) passesProbe(ctx context.Context, c corev1.Container) bool {
	if c.ReadinessProbe == nil || c.ReadinessProbe.HTTPGet == nil {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	address, declared := i.address(c, c.ReadinessProbe.HTTPGet.Port)
	return declared && get(ctx, "http://"+address+c.ReadinessProbe.HTTPGet.Path) == nil
}

// stop asks a deleted pod's program to end, and reports whether it has. After the grace period it is killed.
func (p *programs) stop(pod *corev1.Pod) bool {
	i := p.of(pod.UID)
	if i == nil || i.exited.Load() {
		return true
	}
	// A signal fails only if the program has just ended.
	i.terminate.Do(func() { _ = i.process.Signal(syscall.SIGTERM) })
	if time.Now().After(pod.DeletionTimestamp.Time) {
		_ = i.process.Kill()
	}
	return false
}

// forget kills the program of a pod that is gone, which it outlives only after a forced deletion.
func (p *programs) forget(uid types.UID) {
	if i := p.of(uid); i != nil {
		_ = i.process.Kill()
		p.started.Delete(uid)
	}
}

func (p *programs) start(ctx context.Context, pod *corev1.Pod) (*instance, error) {
	c := pod.Spec.Containers[0]
	kubeconfig, err := p.writeKubeconfig(ctx, pod)
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(len(c.Ports))
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(p.logOf(pod), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	i := &instance{ports: map[int32]int{}}
	env, args := commandLine(pod)
	for n, port := range c.Ports {
		i.ports[port.ContainerPort] = ports[n]
		env = append(env, fmt.Sprintf("SANDBOX_PORT_%d=%d", port.ContainerPort, ports[n]))
	}
	cmd := exec.CommandContext(p.sandbox.life, p.pathFor(pod), args...)
	cmd.Env = append([]string{"KUBECONFIG=" + kubeconfig, "HOME=" + p.sandbox.Dir, "TMPDIR=" + p.sandbox.Dir}, env...)
	err = p.sandbox.start(cmd, log, func() {
		i.exitCode = cmd.ProcessState.ExitCode()
		i.endedAt = time.Now()
		i.exited.Store(true)
	})
	if err != nil {
		return nil, err
	}
	i.process = cmd.Process
	p.started.Store(pod.UID, i)
	return i, nil
}

// writeKubeconfig gives a pod its ServiceAccount's token, which ends with the pod or the account.
func (p *programs) writeKubeconfig(ctx context.Context, pod *corev1.Pod) (string, error) {
	token, err := p.client.CoreV1().ServiceAccounts(pod.Namespace).CreateToken(ctx, pod.Spec.ServiceAccountName, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: new(int64(24 * time.Hour / time.Second)),
			BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	file := string(pod.UID) + ".kubeconfig"
	return p.sandbox.path(file), p.sandbox.writeKubeconfig(file, token.Status.Token)
}

// commandLine returns the first container's variables, and its arguments with each $(VARIABLE) filled in.
func commandLine(pod *corev1.Pod) (env, args []string) {
	c := pod.Spec.Containers[0]
	fields := map[string]string{"metadata.name": pod.Name, "metadata.namespace": pod.Namespace}
	var pairs []string
	for _, variable := range c.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			variable.Value = fields[from.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
		pairs = append(pairs, "$("+variable.Name+")", variable.Value)
	}
	for _, arg := range c.Args {
		args = append(args, strings.NewReplacer(pairs...).Replace(arg))
	}
	return env, args
}
