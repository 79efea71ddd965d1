package dryrunoracle_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// installer is a way in which the live object came to be.
type installer int

const (
	serverSide installer = iota // as by refit and Helm 4
	clientSide                  // as by Helm 3
	adopted                     // by kubectl, and the write takes it over
	installers
)

// install reports whether the server took the object.
func (how installer) install(t *testing.T, obj *unstructured.Unstructured) bool {
	var err error
	if how == serverSide {
		_, err = resource(obj).Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: fields.Manager})
	} else {
		manager := map[installer]string{clientSide: fields.Manager, adopted: "kubectl-create"}[how]
		_, err = resource(obj).Create(t.Context(), obj, metav1.CreateOptions{FieldManager: manager, FieldValidation: metav1.FieldValidationStrict})
	}
	return err == nil
}

// trial is one write, as the server answers it and as it is foreseen.
type trial struct{ real, local *facts.DryRun }

// try writes next over old, which is nil for a create. It waits until no controller changes the object meanwhile.
func try(t *testing.T, how installer, old, next *unstructured.Unstructured) (result trial) {
	write := model.Write{ID: model.IDOf(next), Object: next}
	read := func() *unstructured.Unstructured {
		live, err := resource(old).Get(t.Context(), old.GetName(), metav1.GetOptions{})
		check(t, err)
		return live
	}
	check(t, wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		if old != nil {
			write.Live = read()
			if write.Adopt = how == adopted; !write.Adopt {
				write.Previous = old
			}
			if model.Is(write.ID, model.CRD) && len(model.Maps(write.Live.Object, "status", "conditions")) < 2 {
				return false, nil
			}
		}
		result = trial{&facts.DryRun{Write: write}, &facts.DryRun{Write: write}}
		if old != nil && how != serverSide {
			taken, err := takeOver(t, write)
			if apierrors.IsConflict(err) {
				return false, nil
			}
			check(t, err)
			result.real.Write.Live = taken
		}
		server(result.real)
		return old == nil || read().GetResourceVersion() == result.real.Write.Live.GetResourceVersion(), nil
	}))
	locally(result.local)
	return result
}

// takeOver rewrites the field managers as a run does before it applies, so that the server's dry run shows the run's own result.
func takeOver(t *testing.T, write model.Write) (*unstructured.Unstructured, error) {
	takeover := fields.TakeOver(write)
	if !takeover.Needed {
		return write.Live, nil
	}
	live := write.Live.DeepCopy()
	live.SetManagedFields(takeover.Entries)
	return resource(live).Update(t.Context(), live, metav1.UpdateOptions{})
}

func (tr trial) missed() bool { return tr.real.Err() != nil && tr.local.Err() == nil }

// disagreement returns "" if the planner would make the same of both answers, or if the refusal is only missed.
func (tr trial) disagreement() string {
	actual, local := tr.real.Value, tr.local.Value
	switch {
	case tr.missed():
		return ""
	case tr.real.Err() == nil && tr.local.Err() != nil:
		return "a false refusal"
	case tr.real.Err() == nil:
		live := tr.real.Write.Live
		if live != nil && fields.Same(live, actual.Result) != fields.Same(live, local.Result) {
			return fmt.Sprintf("the server changes %v, and foreseen are %v", changes(live, actual.Result), changes(live, local.Result))
		}
		if (actual.Untyped == nil) != (local.Untyped == nil) && client.Catalog.Minor() > 22 { // which orders lists otherwise
			return fmt.Sprintf("server-side apply says %v, and foreseen is %v", actual.Untyped, local.Untyped)
		}
		if a, b := unknown(actual.Warnings), unknown(local.Warnings); !a.Equal(b) && client.Catalog.Minor() >= 25 {
			return fmt.Sprintf("the server warns of %v, and foreseen are %v", sets.List(a), sets.List(b))
		}
	case actual.CreateErr == nil && local.CreateErr != nil && apierrors.IsInvalid(tr.real.Err()):
		return fmt.Sprintf("a false refusal to create it: %v", local.CreateErr)
	case apierrors.IsInvalid(tr.real.Err()) && apierrors.IsInvalid(tr.local.Err()) && !named(tr.real.Err()).HasAny(sets.List(named(tr.local.Err()))...):
		return "other fields are named"
	}
	return ""
}

func (tr trial) String() string {
	return fmt.Sprintf("\n\tserver: %.600v\n\tforeseen: %.600v", fmt.Sprint(tr.real.Err()), fmt.Sprint(tr.local.Err()))
}

func changes(live, result *unstructured.Unstructured) []string {
	return fields.Differences(fields.Content(live), fields.Content(result))
}

var index = regexp.MustCompile(`\[\d+\]`)

// named ignores case, as older servers write "Value".
func named(err error) sets.Set[string] {
	return sets.New(model.Map(apierr.Causes(err), func(cause metav1.StatusCause) string { return index.ReplaceAllString(strings.ToLower(cause.Field), "") })...)
}

func unknown(warnings []string) sets.Set[string] {
	return sets.New(slices.DeleteFunc(slices.Clone(warnings), func(warning string) bool { return !strings.HasPrefix(warning, "unknown field") })...)
}

// offline judges the same write with the older manifest in place of the live object.
func (tr trial) offline(old *unstructured.Unstructured) error {
	return locally.One(&facts.DryRun{Write: model.Write{ID: tr.real.Write.ID, Object: tr.real.Write.Object, Live: old}})
}
