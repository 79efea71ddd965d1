package plan

import (
	"cmp"
	"errors"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// Apply writes an object.
type Apply struct {
	model.Write
	// Action and Detail are those of its change, if it is listed.
	Action, Detail string
	// Outcome is the object as the run leaves it, or nil if that is not known.
	Outcome *unstructured.Unstructured
	// Wanted is the object that a later step writes, if this one writes a stand-in.
	Wanted *unstructured.Unstructured
	// AfterHooks says that a hook may have changed the object, or made it anew.
	AfterHooks bool
	// AfterRemoval says that admission may refuse it for a moment, for an object that has just gone.
	AfterRemoval bool
	// AwaitsKind says that its kind is not served yet.
	AwaitsKind bool
}

// Create returns the step for an object that is not there.
func Create(obj *unstructured.Unstructured, detail string) Apply {
	return Apply{Write: model.Write{ID: model.IDOf(obj), Object: obj}, Action: Creates, Detail: detail, Outcome: obj}
}

func (s Apply) Changes() []Change {
	changes := listed(s.Action, s.ID, s.Detail)
	for i := range changes {
		changes[i].Wanted = cmp.Or(s.Wanted, s.Object)
		if s.Outcome != nil {
			changes[i].Before = s.Live
			changes[i].After = s.Outcome
		}
	}
	return changes
}

func (s Apply) Permissions() []Permission {
	switch {
	case s.AwaitsKind: // its resource's name is a guess, and its scope unknown
		return conditional(need(every(s.ID.GroupKind(), ""), "patch", "create", "delete"))
	case s.ID.Name == "": // a hook with a generateName, which is read if the reply to its creation is lost
		return append(need(s.ID, "create"), mayNeed(s.ID, "get"))
	case s.Replace:
		return slices.Concat(need(s.ID, "patch", "create"), deleting(s.ID))
	case s.Live == nil:
		return need(s.ID, "patch", "create")
	case s.Merge || s.AfterHooks:
		return append(need(s.ID, "patch"), mayNeed(s.ID, "create"))
	}
	return need(s.ID, "patch")
}

// ErrCRDCreated is for a CRD that another release has created since the plan. A new plan may share it.
var ErrCRDCreated = errors.New("another release created it after the plan was made")

// Accepts wants the object that the plan decided on, or one that this run has written. Whose it is, the gate checks.
func (s Apply) Accepts(now *unstructured.Unstructured) error {
	marked := owner.Of(now, nil).Release
	same := s.Live != nil && s.Live.GetUID() == now.GetUID()
	switch {
	case s.AfterHooks && s.Live != nil:
	case same && model.Is(s.ID, model.CRD) && !sameSpec(now, s.Live) && !sameSpec(now, s.Object):
		return errors.New("somebody changed it after the plan was made; run this again")
	case s.Live == nil && model.Is(s.ID, model.CRD) && marked.Name != "" && marked != owner.Of(s.Object, nil).Release:
		return ErrCRDCreated
	case !same && marked.Name == "" && !manifest.IsHook(now) && !model.Is(s.ID, model.Namespace) && !fields.Within(s.Object.Object, now.Object):
		return errors.New("somebody created it after the plan was made; run this again")
	}
	return nil
}

func sameSpec(a, b *unstructured.Unstructured) bool {
	x, errX := crd.Parse(a)
	y, errY := crd.Parse(b)
	return errX == nil && errY == nil && crd.SameSpec(x, y)
}

// Reconcile writes an object that the plan found unchanged, if a hook has changed it since.
type Reconcile struct{ Apply }

func (s Reconcile) Permissions() []Permission { return conditional(s.Apply.Permissions()) }

// ReplaceWorkload replaces a workload while its pods keep running.
type ReplaceWorkload struct {
	Apply
	// Beside starts the new pods beside the old ones, which a DeleteOrphans removes.
	// Otherwise the new workload adopts the old pods and rolls them.
	Beside bool
	// Drain ends the outdated pods before the new workload is created.
	Drain bool
	// Services must select the new labels before any pod is rolled.
	Services []Apply
}

func (s ReplaceWorkload) Permissions() []Permission {
	all := append(s.Apply.Permissions(), onOrphans(s.ID, "get", "list", "patch", "delete")...)
	if s.Drain {
		all = append(all, need(every(model.Pod, s.ID.Namespace), "list")...)
	}
	for _, service := range s.Services {
		all = append(all, service.Permissions()...)
	}
	return all
}

func onOrphans(workload model.ObjectID, verbs ...string) []Permission {
	if model.Is(workload, model.Deployment) {
		return need(every(model.ReplicaSet, workload.Namespace), verbs...)
	}
	return append(need(every(model.Pod, workload.Namespace), verbs...), need(every(model.ControllerRevision, workload.Namespace), verbs...)...)
}

// TakeOver rewrites an object's field managers as Apply would, and applies nothing.
type TakeOver struct{ Apply }

func (s TakeOver) Permissions() []Permission { return need(s.ID, "patch") }

// Patch sends a merge patch to an object, if it still exists.
type Patch struct {
	ID             model.ObjectID
	Live           metav1.Object // as the plan saw it, or as an earlier step leaves it
	Patch          map[string]any
	Manager        string // the field manager, if it is not Helm's
	Action, Detail string
}

func (s Patch) Changes() []Change         { return listed(s.Action, s.ID, s.Detail) }
func (s Patch) Permissions() []Permission { return need(s.ID, "patch") }

// HookError is wrapped by the error of a hook of that event.
type HookError helm.HookEvent

func (e HookError) Error() string { return string(e) + " hook" }

// RunHooks runs the hooks of one event, one after another.
type RunHooks struct {
	Event helm.HookEvent
	Hooks []Hook
}

// Hook is one hook and the way to write it.
type Hook struct {
	Apply
	Spec *helm.Hook
}

func (s RunHooks) Changes() (changes []Change) {
	for _, hook := range s.Hooks {
		changes = append(changes, Change{Change: model.Change{Action: Hooks, Object: hook.ID, Detail: string(s.Event)}, Wanted: hook.Object})
	}
	return changes
}

func (s RunHooks) Permissions() (all []Permission) {
	for _, hook := range s.Hooks {
		all = append(all, hook.Permissions()...)
		if len(hook.Spec.DeletePolicies) > 0 && !model.HoldsData(hook.ID) && !hook.AwaitsKind {
			all = append(all, deleting(hook.ID)...)
		}
	}
	return all
}
