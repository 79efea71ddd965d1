// Package progress turns what concurrent steps do and await into one series of events.
package progress

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Board holds what is being waited for.
type Board struct {
	show  func(model.Event)
	mu    sync.Mutex
	waits map[string]wait
	shown string
}

// wait has a subject's state and, if it is known, the cause of that.
type wait struct{ state, cause string }

// New returns a board that never calls show concurrently.
func New(show func(model.Event)) *Board { return &Board{show: show, waits: map[string]wait{}} }

// Say reports something that has begun or happened. Earlier waits are over.
func (b *Board) Say(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.waits)
	b.shown = ""
	b.show(model.Event{Message: message})
}

// Waiting reports what one subject is awaited for. An empty state ends the wait.
func (b *Board) Waiting(subject, state string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waits[subject] = (wait{state, b.waits[subject].cause})
	if state == "" {
		delete(b.waits, subject)
	}
	b.refresh()
}

// Because reports what holds a subject up, which is then shown in place of its state. An empty cause takes that back.
func (b *Board) Because(subject, cause string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waits[subject] = (wait{b.waits[subject].state, cause})
	if b.waits[subject] == (wait{}) {
		delete(b.waits, subject)
	}
	b.refresh()
}

// refresh names each obstacle once, with its subjects. Known causes come first.
func (b *Board) refresh() {
	var causes, states []string
	subjects := map[string][]string{}
	for _, subject := range slices.Sorted(maps.Keys(b.waits)) {
		w := b.waits[subject]
		obstacle := cmp.Or(w.cause, w.state)
		subjects[obstacle] = append(subjects[obstacle], subject)
		switch {
		case len(subjects[obstacle]) > 1:
		case w.cause != "":
			causes = append(causes, obstacle)
		default:
			states = append(states, obstacle)
		}
	}
	var parts []string
	more := 0
	for i, obstacle := range append(causes, states...) {
		switch names := subjects[obstacle]; {
		case i >= mostObstacles:
			more += len(names)
		case len(names) > 1:
			parts = append(parts, names[0]+" and "+model.Number(len(names)-1)+" more ("+obstacle+")")
		default:
			parts = append(parts, names[0]+" ("+obstacle+")")
		}
	}
	if more > 0 {
		parts = append(parts, "and "+model.Count(more, "other"))
	}
	if message := "waiting for " + strings.Join(parts, ", "); len(parts) > 0 && message != b.shown {
		b.shown = message
		b.show(model.Event{Message: message, Waiting: true})
	}
}

const mostObstacles = 2

// Retrying reports an error that is being waited out.
func (b *Board) Retrying(subject string, err error) { b.Waiting(subject, apierr.Obstacle(err)) }
