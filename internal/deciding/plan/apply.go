package plan

import (
	"errors"
	"fmt"
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// Apply writes an object.
type Apply struct {
	model.Write
	// Action and Detail are those of its change, if it is listed.
	Action, Detail string
	// Outcome is the object as the run leaves it, or nil if that is not known.
	Outcome *unstructured.Unstructured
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
	if len(changes) > 0 && s.Outcome != nil {
		changes[0].Before, changes[0].After = s.Live, s.Outcome
	}
	return changes
}

func (s Apply) Permissions() []Permission {
	switch {
	case s.AwaitsKind: // its resource's name is a guess
		return conditional(slices.Concat(need(s.ID, "patch", "create"), deleting(s.ID)))
	case s.Replace:
		return slices.Concat(need(s.ID, "patch", "create"), deleting(s.ID))
	case s.Live == nil:
		return need(s.ID, "patch", "create")
	case s.Merge || s.AfterHooks:
		return append(need(s.ID, "patch"), mayNeed(s.ID, "create"))
	}
	return need(s.ID, "patch")
}

// Precondition wants the object that the plan decided on, or one that this run has written.
func (s Apply) Precondition(_ model.ObjectID, now *unstructured.Unstructured) error {
	if now == nil {
		return nil
	}
	owner := release.Marked(now)
	same := s.Live != nil && s.Live.GetUID() == now.GetUID()
	switch {
	case s.AfterHooks && s.Live != nil && release.OtherOwner(now) == release.OtherOwner(s.Live) && (owner.Name == "" || owner == release.Marked(s.Object)):
	case same && model.Is(s.ID, model.CRD) && !sameSpec(now, s.Live) && !sameSpec(now, s.Object):
		return errors.New("somebody changed it after the plan was made; run this again")
	case same && owner == release.Marked(s.Live):
	case owner.Name != "" && owner == release.Marked(s.Object):
	case owner.Name == "" && (manifest.IsHook(now) || model.Is(s.ID, model.Namespace) || fields.Within(s.Object.Object, now.Object)):
	case owner.Name != "":
		return fmt.Errorf("release %s took it after the plan was made", owner)
	default:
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
	unconditional
	ID             model.ObjectID
	Patch          map[string]any
	Manager        string // the field manager, if it is not Helm's
	Action, Detail string
}

func (s Patch) Changes() []Change         { return listed(s.Action, s.ID, s.Detail) }
func (s Patch) Permissions() []Permission { return need(s.ID, "patch") }

// RunHooks runs the hooks of one event, one after another. Each has its own precondition.
type RunHooks struct {
	unconditional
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
		changes = append(changes, listed(Hooks, hook.ID, string(s.Event))...)
	}
	return changes
}

func (s RunHooks) Permissions() (all []Permission) {
	for _, hook := range s.Hooks {
		if all = append(all, hook.Permissions()...); len(hook.Spec.DeletePolicies) > 0 && !model.HoldsData(hook.ID) && !hook.AwaitsKind {
			all = append(all, deleting(hook.ID)...)
		}
	}
	return all
}
