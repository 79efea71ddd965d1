package progress

import (
	"errors"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestEachObstacleIsNamedOnce(t *testing.T) {
	down := errors.New(`Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: ` +
		`Post "https://op.shop.svc:443/validate?timeout=30s": dial tcp 10.0.0.1:443: connect: connection refused`)
	var last string
	b := New(func(event model.Event) { last = event.Message })
	for _, step := range []struct {
		do   func()
		want string
	}{
		{func() { b.Retrying("Widget a", down); b.Retrying("Widget b", down); b.Retrying("Widget c", down) },
			"Widget a and 2 more (webhook check.example.com is not answering yet: connection refused)"},
		{func() {
			b.Say("Next")
			b.Waiting("Deployment a", "0 of 1")
			b.Waiting("Deployment b", "0 of 2")
			b.Waiting("Deployment c", "0 of 3")
		},
			"Deployment a (0 of 1), Deployment b (0 of 2), and 1 other"},
		{func() {
			b.Because("Deployment c", "no image")
			b.Waiting("Deployment c", "1 of 3")
			b.Waiting("Deployment a", "")
		},
			"Deployment c (no image), Deployment b (0 of 2)"},
		{func() { b.Because("Deployment c", "") }, "Deployment b (0 of 2), Deployment c (1 of 3)"},
	} {
		if step.do(); last != "waiting for "+step.want {
			t.Errorf("got %q, want %q", last, step.want)
		}
	}
}
