package gate

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/progress"
)

// wait is the one way in which a run waits: it shows each obstacle, and ends with the first state that is Ready or Failed.
type wait struct {
	board   *progress.Board
	subject string
	state   ready.State
}

func (w *wait) over(state ready.State) bool {
	w.state = state
	over := state.Phase == ready.Ready || state.Phase == ready.Failed
	if !over {
		w.board.Waiting(w.subject, state.Message)
	}
	return over
}

func (w *wait) end(err error) error {
	w.board.Waiting(w.subject, "")
	if w.state.Phase == ready.Failed {
		return errors.New(w.state.Message)
	}
	return err
}

// Await looks again and again until a wait is over. If the context ends first, the error names the last obstacle.
func (g *Gate) Await(ctx context.Context, subject string, look func() (ready.State, error)) error {
	w := wait{board: g.Progress, subject: subject}
	err := w.end(cluster.Poll(ctx, func() (bool, error) {
		state, err := look()
		return err == nil && w.over(state), err
	}))
	if err != nil && ctx.Err() != nil && w.state.Phase == ready.Waiting && w.state.Message != "" {
		return fmt.Errorf("%s: %w", w.state.Message, err)
	}
	return err
}

// Judge answers a wait for one object. gone marks the last state of one that was deleted.
type Judge func(obj *unstructured.Unstructured, gone bool) ready.State

// Watch is Await for the states of one object, from the given one on. It returns the last answer for the caller to word.
func (g *Gate) Watch(ctx context.Context, subject string, obj *unstructured.Unstructured, judge Judge) (ready.State, error) {
	w := wait{board: g.Progress, subject: subject}
	err := g.Retrying(model.IDOf(obj)).Follow(ctx, obj, func(now *unstructured.Unstructured, gone bool) bool { return w.over(judge(now, gone)) })
	return w.state, w.end(err)
}

// AwaitGone waits until objects that are being deleted are gone.
func (g *Gate) AwaitGone(ctx context.Context, objects ...*unstructured.Unstructured) error {
	return Each(objects, func(obj *unstructured.Unstructured) error {
		id := model.IDOf(obj)
		if state, err := g.Watch(ctx, id.String(), obj, ready.Deleted); err != nil {
			return fmt.Errorf("%s: it is still %s: %w", id, state.Message, err)
		}
		return nil
	})
}
