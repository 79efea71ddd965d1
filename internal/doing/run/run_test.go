package run

import (
	"context"
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

func TestTogether(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		failure   error
		keepGoing bool
		endsOther bool
	}{
		"a failure ends the other step":   {failure: broken, endsOther: true},
		"in an undo the other goes on":    {failure: broken, keepGoing: true},
		"a timeout lets the other report": {failure: timeout.Err},
	} {
		late := errors.New("late")
		err := together(t.Context(), []bool{true, false}, c.keepGoing, func(ctx context.Context, fails bool) error {
			if fails {
				return c.failure
			}
			if c.endsOther {
				<-ctx.Done()
			} else {
				_ = cluster.Sleep(ctx, 20*time.Millisecond) // which gives a wrong cancellation its chance
			}
			return late
		})
		if !errors.Is(err, c.failure) || errors.Is(err, late) == c.endsOther {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReplicasOfADeletedWorkload(t *testing.T) {
	type objects = []*unstructured.Unstructured
	set := func(running int64, revision, desired string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{Object: map[string]any{"kind": "ReplicaSet", "spec": map[string]any{"replicas": running}}}
		obj.SetAnnotations(map[string]string{"deployment.kubernetes.io/revision": revision, "deployment.kubernetes.io/desired-replicas": desired})
		return obj
	}
	pod := &unstructured.Unstructured{Object: map[string]any{"kind": "Pod"}}
	for name, c := range map[string]struct {
		orphans objects
		want    int64
	}{
		"its pods":                     {objects{pod, pod}, 2},
		"halfway through a rollout":    {objects{set(3, "1", "4"), set(2, "2", "4")}, 4},
		"the newest one, once drained": {objects{set(0, "2", "5"), set(0, "1", "3")}, 5},
	} {
		if got := replicasOf(nil, c.orphans); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
