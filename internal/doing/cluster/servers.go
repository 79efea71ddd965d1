package cluster

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// servers is what is known of the cluster's API servers.
type servers struct {
	// timeout bounds the wait for one that lags.
	timeout time.Duration

	counting sync.Once
	count    int // 0 if it is unknown

	invalidations atomic.Int64 // how often a CRD may have changed
	crds          sync.Map     // a CRD's name to its *confirmed
	sought        sync.Map     // a soughtField to the number of objects in which it was not found

	asking singleflight.Group // for crdServes
}

// OneServer reports whether the cluster is known to have only one API server.
func (c *Client) OneServer(ctx context.Context) bool { return c.serverCount(ctx) == 1 }

// CountServersEarly finds that out in the background, for a caller that is going to ask: it takes three round trips.
func (c *Client) CountServersEarly(ctx context.Context) { go c.Retrying(nil).serverCount(ctx) }

// MayLag reports whether a request for an object may reach an API server that has an older CRD than another.
func (c *Client) MayLag(ctx context.Context, id model.ObjectID) bool {
	return model.Custom(id) && !c.OneServer(ctx)
}

func (c *Client) serverCount(ctx context.Context) int {
	c.servers.counting.Do(func() {
		c.servers.count = c.Retrying(nil).countServers(context.WithoutCancel(ctx))
	})
	return c.servers.count
}

// renewal is the least time after which an API server renews its Lease.
const renewal = 10 * time.Second

// countServers goes by the Leases that API servers hold from Kubernetes 1.26. It returns 0 if it cannot tell.
func (c *Client) countServers(ctx context.Context) int {
	leases, err := c.serverLeases(ctx, metav1.ListOptions{})
	if err != nil || len(leases) != 1 {
		return len(leases)
	}
	// Servers with one host name share a Lease, and then it is renewed too often.
	lease := leases[0]
	for range 2 {
		revision, err := strconv.ParseUint(lease.ResourceVersion, 10, 64)
		if err != nil {
			return 0
		}
		earlier, err := c.serverLeases(ctx, metav1.ListOptions{
			FieldSelector:        "metadata.name=" + lease.Name,
			ResourceVersion:      strconv.FormatUint(revision-1, 10),
			ResourceVersionMatch: metav1.ResourceVersionMatchExact,
		})
		switch {
		case err != nil:
			return 0
		case len(earlier) == 0:
			return 1
		case lease.Spec.RenewTime.Sub(earlier[0].Spec.RenewTime.Time) < renewal:
			return 0
		}
		lease = earlier[0]
	}
	return 1
}

func (c *Client) serverLeases(ctx context.Context, opts metav1.ListOptions) ([]coordinationv1.Lease, error) {
	opts.LabelSelector = "apiserver.kubernetes.io/identity=kube-apiserver"
	if c.Catalog.Minor() < 27 {
		opts.LabelSelector = "k8s.io/component=kube-apiserver"
	}
	list, err := Call(ctx, c, func() (*coordinationv1.LeaseList, error) {
		return c.Typed.CoordinationV1().Leases(metav1.NamespaceSystem).List(ctx, opts)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(lease coordinationv1.Lease) bool { return lease.Spec.RenewTime == nil }), nil
}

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
