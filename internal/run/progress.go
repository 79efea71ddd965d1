package run

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/refit-k8s/refit/internal/apierr"
	"github.com/refit-k8s/refit/internal/model"
)

// board holds what the concurrent steps are waiting for, and serialises events.
type board struct {
	mu    sync.Mutex
	waits map[string]string
}

// say reports something that has begun or happened. Earlier waits are over.
func (r *Runner) say(message string) {
	r.board.mu.Lock()
	defer r.board.mu.Unlock()
	clear(r.board.waits)
	r.Progress(model.Event{Message: message})
}

// waiting reports what one subject is awaited for. An empty state ends the wait.
func (r *Runner) waiting(subject, state string) {
	b := &r.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waits[subject] == state {
		return
	}
	if b.waits == nil {
		b.waits = map[string]string{}
	}
	b.waits[subject] = state
	maps.DeleteFunc(b.waits, func(_, state string) bool { return state == "" })
	var parts []string
	for _, subject := range slices.Sorted(maps.Keys(b.waits)) {
		parts = append(parts, subject+" ("+b.waits[subject]+")")
	}
	if len(parts) > 0 {
		r.Progress(model.Event{Message: "waiting for " + model.Few(parts), Waiting: true})
	}
}

func (r *Runner) retrying(subject string, err error) {
	text := strings.TrimPrefix(err.Error(), "Internal error occurred: ")
	if apierr.WebhookDown(err) {
		r.waiting(subject, "a webhook is not answering yet: "+text)
	} else {
		r.waiting(subject, "retrying: "+text)
	}
}
