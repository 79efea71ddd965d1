package cluster

import (
	"context"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// mostInVain is for how many objects a field is sought before it counts as gone from the schema.
const mostInVain = 3

// soughtField is one that managedFields name, and that objects have been read without.
type soughtField struct {
	resource schema.GroupVersionResource
	path     string
}

// unpruned returns obj or, if there are signs that a server which lags has pruned
// it, a fuller reading. A busy server goes on with an old schema after its cache has the new one.
func (c *Client) unpruned(ctx context.Context, r schema.GroupVersionResource, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if !c.MayLag(ctx, model.IDOf(obj)) {
		return obj, nil
	}
	inVain := func(path string) *atomic.Int64 {
		count, _ := c.servers.sought.LoadOrStore(soughtField{r, path}, &atomic.Int64{})
		return count.(*atomic.Int64)
	}
	absent := fields.Absent(obj)
	if !slices.ContainsFunc(absent, func(path string) bool { return inVain(path).Load() < mostInVain }) {
		return obj, nil
	}
	for range c.samples(ctx) {
		again, err := callCaughtUp(ctx, c, r, func() (*unstructured.Unstructured, error) {
			return c.dynamic.Resource(r).Namespace(obj.GetNamespace()).Get(ctx, obj.GetName(), metav1.GetOptions{})
		})
		if err != nil { // a user may be let list what they may not get
			return obj, apierr.Unless(err, apierr.Absent, apierr.Denied)
		}
		if len(fields.Absent(again)) < len(absent) {
			return again, nil
		}
	}
	for _, path := range absent {
		inVain(path).Add(1)
	}
	return obj, nil
}
