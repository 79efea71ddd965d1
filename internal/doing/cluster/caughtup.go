package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// An API server serves a kind by its cached copy of the CRD, and prunes what it
// reads and writes by that copy's schema. No request can choose its server, so
// the caches are sampled. That finds a server that lags, but does not prove that none does.

const (
	// samplesPerServer leaves a chance of less than one in 100,000 that a balancer gives none to some server.
	samplesPerServer = 12
	// usualServers stands in for a number that is unknown.
	usualServers = 3
)

var (
	crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	errBehind   = errors.New("an API server has not learnt of the latest change to the CRD")
)

// confirmed is the last state of a CRD that all samples showed.
type confirmed struct {
	sync.Mutex
	resourceVersion string
	// trusted is the first count of invalidations at which the CRD must be read again.
	trusted int64
	// awaited is when the present wait began. Callers take turns, and must not each wait anew.
	awaited time.Time
}

// samples is how many requests it takes to meet every server, all but certainly.
func (c *Client) samples(ctx context.Context) int {
	return samplesPerServer * cmp.Or(c.serverCount(ctx), usualServers)
}

// InvalidateCRDs has each CRD read again before its objects are next used.
func (c *Client) InvalidateCRDs() { c.servers.invalidations.Add(1) }

// AwaitCaughtUp waits until no API server is found to have an older copy of a CRD.
// It returns at once if the user may not read the CRD, or there is none.
func (c *Client) AwaitCaughtUp(ctx context.Context, name string) error {
	if c.OneServer(ctx) {
		return nil
	}
	stored, _ := c.servers.crds.LoadOrStore(name, &confirmed{})
	seen := stored.(*confirmed)
	seen.Lock()
	defer seen.Unlock()
	invalidations := c.servers.invalidations.Load()
	if invalidations < seen.trusted {
		return nil
	}
	latest, err := c.crdVersion(ctx, name, "")
	if apierr.Unless(err, apierr.Denied) != nil {
		return err
	}
	if latest != "" && latest != seen.resourceVersion {
		seen.awaited = cmp.Or(seen.awaited, time.Now())
		if err := c.awaitCaches(ctx, name, latest, seen.awaited); err != nil {
			return err
		}
	}
	seen.resourceVersion = latest
	seen.awaited = time.Time{}
	seen.trusted = invalidations + 1
	return nil
}

func (c *Client) awaitCaches(ctx context.Context, name, wanted string, started time.Time) error {
	sample := func(ctx context.Context) error {
		cached, err := c.crdVersion(ctx, name, "0")
		if err != nil {
			return err
		}
		if cached == "" { // the server is behind its creation, unless it has been deleted since
			cached, err = c.crdVersion(ctx, name, "")
			if err != nil || cached == "" {
				return err
			}
			return errBehind
		}
		if order, err := resourceversion.CompareResourceVersion(cached, wanted); err == nil && order < 0 {
			return errBehind
		}
		return nil
	}
	return c.whileBehind(ctx, name, started, func() error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(c.Concurrency())
		for range c.samples(ctx) {
			group.Go(func() error { return sample(ctx) })
		}
		return group.Wait()
	})
}

// whileBehind repeats look for as long as that finds a server behind the CRD of that name.
func (c *Client) whileBehind(ctx context.Context, name string, started time.Time, look func() error) error {
	var lagging error
	err := Poll(ctx, func() (bool, error) {
		if err := look(); !errors.Is(err, errBehind) {
			return true, err
		}
		lagging = fmt.Errorf("%w %s", errBehind, name)
		if c.waiting != nil {
			c.waiting(lagging)
		} else if time.Since(started) > c.servers.timeout {
			return false, lagging
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		return cmp.Or(lagging, err)
	}
	return err
}

// crdVersion returns a CRD's resourceVersion, or "" if it is absent. For "0" the server answers from its cache.
func (c *Client) crdVersion(ctx context.Context, name, notOlderThan string) (string, error) {
	head, err := Call(ctx, c, func() (*metav1.PartialObjectMetadata, error) {
		return c.meta.Resource(crdResource).Get(ctx, name, metav1.GetOptions{ResourceVersion: notOlderThan})
	})
	if err != nil {
		return "", apierr.Unless(err, apierr.Absent)
	}
	return head.ResourceVersion, nil
}

// callCaughtUp is Call for a request that reads or writes the contents of objects.
func callCaughtUp[T any](ctx context.Context, c *Client, r schema.GroupVersionResource, request func() (T, error)) (result T, err error) {
	if c.MayLag(ctx, model.ObjectID{Group: r.Group}) {
		if err := c.AwaitCaughtUp(ctx, r.GroupResource().String()); err != nil {
			return result, err
		}
	}
	return callServed(ctx, c, r, request)
}
