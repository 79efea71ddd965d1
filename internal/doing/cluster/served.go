package cluster

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// A busy API server goes on with an old CRD after its cache and its discovery have the new
// one, even if it is the only server. So the CRD itself says whether a version is served.

// callServed is Call for a request that a server which lags may refuse, but answers no worse than another.
func callServed[T any](ctx context.Context, c *Client, r schema.GroupVersionResource, request func() (T, error)) (T, error) {
	result, err := Call(ctx, c, request)
	if !apierr.Outdated(err) || !model.Custom(model.ObjectID{Group: r.Group}) {
		return result, err
	}
	name := r.GroupResource().String()
	if !c.OneServer(ctx) { // another may know better
		c.InvalidateCRDs()
		if err := c.AwaitCaughtUp(ctx, name); err != nil {
			return result, err
		}
		for tries := c.samples(ctx); tries > 0 && apierr.Outdated(err); tries-- {
			result, err = Call(ctx, c, request)
		}
	}
	failure := c.whileBehind(ctx, name, time.Now(), func() error {
		if apierr.Unserved(err) && c.crdServes(ctx, r) {
			result, err = Call(ctx, c, request)
			if apierr.Unserved(err) {
				return errBehind
			}
		}
		return err
	})
	return result, failure
}

// crdServes reports whether a resource is known to have an established CRD that serves its version.
// A CRD is large, and all the requests for its kind may ask at once, so they share a reading.
func (c *Client) crdServes(ctx context.Context, r schema.GroupVersionResource) bool {
	serves, _, _ := c.servers.asking.Do(r.String(), func() (any, error) {
		crd, _ := c.Retrying(nil).Get(context.WithoutCancel(ctx), model.NewID(model.CRD, "", r.GroupResource().String()), "")
		return crd != nil && ready.Established(crd) && slices.Contains(model.KindOf(crd).Versions, r.Version), nil
	})
	return serves.(bool)
}

// locate is resource for a read. Discovery may have come from a server that
// lags, and a kind that it lacks must not seem to have no objects.
func (c *Client) locate(ctx context.Context, kind schema.GroupKind, version string) (schema.GroupVersionResource, error) {
	resource, err := c.resource(kind, version)
	if !notServed(err) || version == "" || !c.MayLag(ctx, model.NewID(kind, "", "")) {
		return resource, err
	}
	for range c.samples(ctx) {
		found, failure := c.Discovered(ctx, kind.WithVersion(version))
		if failure != nil {
			return resource, failure
		}
		if found != nil {
			return kind.WithVersion(version).GroupVersion().WithResource(found.Name), nil
		}
	}
	return resource, err
}
