// Package progress turns what concurrent steps do and await into one series of events.
package progress

import (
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
	waits map[string]string
}

// New returns a board that never calls show concurrently.
func New(show func(model.Event)) *Board { return &Board{show: show, waits: map[string]string{}} }

// Say reports something that has begun or happened. Earlier waits are over.
func (b *Board) Say(message string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.waits)
	b.show(model.Event{Message: message})
}

// Waiting reports what one subject is awaited for. An empty state ends the wait.
func (b *Board) Waiting(subject, state string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waits[subject] == state {
		return
	}
	b.waits[subject] = state
	maps.DeleteFunc(b.waits, func(_, state string) bool { return state == "" })
	var parts []string
	for _, subject := range slices.Sorted(maps.Keys(b.waits)) {
		parts = append(parts, subject+" ("+b.waits[subject]+")")
	}
	if len(parts) > 0 {
		b.show(model.Event{Message: "waiting for " + model.Few(parts), Waiting: true})
	}
}

// Retrying reports an error that is being waited out.
func (b *Board) Retrying(subject string, err error) {
	text := strings.TrimPrefix(err.Error(), "Internal error occurred: ")
	if apierr.WebhookDown(err) {
		b.Waiting(subject, "a webhook is not answering yet: "+text)
	} else {
		b.Waiting(subject, "retrying: "+text)
	}
}
