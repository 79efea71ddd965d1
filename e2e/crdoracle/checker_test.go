package crdoracle_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/crd"
)

var seed = flag.Uint64("seed", 1, "seed for the schemas and objects of TestVersionChecker")

const (
	batches          = 12
	changesPerBatch  = 15
	objectsPerChange = 5
)

func TestVersionChecker(t *testing.T) {
	seen := &tally{counts: map[string]int{}}
	var wg sync.WaitGroup
	for i := range batches {
		// Batches mostly wait for the server, so they all run at once.
		wg.Go(func() {
			t.Run(fmt.Sprintf("seed %d batch %d", *seed, i), func(t *testing.T) {
				b := drawBatch(rand.New(rand.NewPCG(*seed, uint64(i))).IntN, i)
				upgrade(t, b, seen)
			})
		})
	}
	wg.Wait()
	t.Logf("Kubernetes 1.%d: %v", minor, seen.counts)
	for _, outcome := range []string{"kept", "pruned", "invalid", "invalid before", "refused"} {
		if seen.counts[outcome] == 0 {
			t.Errorf("no object was %s", outcome)
		}
	}
}

type tally struct {
	sync.Mutex
	counts map[string]int
}

func (c *tally) add(outcome string, happened bool) {
	c.Lock()
	defer c.Unlock()
	if happened {
		c.counts[outcome]++
	}
}

// upgrade stores objects under a schema that checks only types, so that some are
// invalid under the old one already. Then it goes to the old schema and the next.
func upgrade(t *testing.T, b *batch, seen *tally) {
	b.install(t, "relaxed", b.relaxed, nil)
	for _, obj := range b.objects {
		_, err := b.resource("v1").Create(t.Context(), obj, metav1.CreateOptions{})
		seen.add("never stored", len(causesOf(t, err)) > 0)
	}

	old := b.install(t, "old", b.old, nil)
	faultsBefore := checkCreates(t, b, old)
	before := b.list(t, "v1")

	next := b.install(t, "next", b.next, old)
	to := crd.StorageVersion(next)
	checker, err := crd.NewChecker(old, next, "v1", to, minor)
	check(t, err)
	after := b.list(t, to)
	for name, obj := range before {
		effect := checker.Object(obj.Object)
		c := comparison{t, b.describe(obj)}
		c.samePaths("pruned", effect.Pruned, missing("", obj.Object["spec"], after[name].Object["spec"], b.old))

		_, faults := b.tryCreate(t, after[name])
		c.sameNewFaults(effect.Invalid, faultsBefore[name], faults)

		_, err := b.resource(to).Patch(t.Context(), name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryRun})
		c.sameFaults("refused", effect.Refused, causesOf(t, err))

		seen.add("objects", true)
		seen.add("kept", len(effect.Pruned)+len(effect.Invalid) == 0)
		seen.add("pruned", len(effect.Pruned) > 0)
		seen.add("invalid", len(effect.Invalid) > 0)
		seen.add("invalid before", len(faultsBefore[name]) > 0)
		seen.add("refused", len(effect.Refused) > 0)
	}
}

// checkCreates checks the objects as new ones, and returns the server's objections by name.
func checkCreates(t *testing.T, b *batch, d *crd.Definition) map[string][]metav1.StatusCause {
	checker, err := crd.NewChecker(nil, d, "v1", "v1", minor)
	check(t, err)
	faults := map[string][]metav1.StatusCause{}
	for _, obj := range b.objects {
		var created *unstructured.Unstructured
		created, faults[obj.GetName()] = b.tryCreate(t, obj)
		effect := checker.Object(obj.Object)
		c := comparison{t, b.describe(obj)}
		c.sameFaults("invalid on create", effect.Invalid, faults[obj.GetName()])
		if created != nil {
			c.samePaths("pruned on create", effect.Pruned, missing("", obj.Object["spec"], created.Object["spec"], nil))
		}
	}
	return faults
}
