// Package cluster is the connection through which refit talks with the API server.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Client is a connection to one cluster. It bounds the requests in flight, and
// retries those that fail in passing.
type Client struct {
	Catalog *model.Catalog
	Typed   kubernetes.Interface

	host    string
	rest    rest.Interface
	dynamic dynamic.Interface
	meta    metadata.Interface
	slots   chan struct{}
	servers *servers
	// ahead follows the API server's time, so that Leases lapse alike for machines whose own clocks differ.
	ahead *atomic.Int64
	// waiting, when set, makes the client retry without end, and is told what it waits for.
	waiting func(error)
}

// Connect reaches the cluster and reads what it serves. timeout bounds each request.
func Connect(ctx context.Context, config *rest.Config, concurrency int, timeout time.Duration) (*Client, error) {
	c := &Client{host: config.Host, slots: make(chan struct{}, concurrency), ahead: &atomic.Int64{}, servers: &servers{timeout: timeout}}
	config = rest.CopyConfig(config)
	config.QPS = -1 // slots bound the load, and the server's 429s slow it
	config.UserAgent = "refit"
	config.Timeout = timeout
	config.WarningHandlerWithContext = warningRouter{}
	config.Wrap(c.readingClock)

	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig's credentials cannot be used: %w", err)
	}
	c.Typed, err = kubernetes.NewForConfigAndClient(config, shared)
	if err != nil {
		return nil, err
	}
	c.meta, err = metadata.NewForConfigAndClient(config, shared)
	if err != nil {
		return nil, err
	}
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	config.AcceptContentTypes = runtime.ContentTypeJSON
	c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, shared)
	if err != nil {
		return nil, err
	}
	c.dynamic = dynamic.New(c.rest)
	return c, c.Discover(ctx)
}

// With returns a client that knows the kinds of another catalog.
func (c *Client) With(catalog *model.Catalog) *Client {
	next := *c
	next.Catalog = catalog
	return &next
}

// Retrying returns a client that retries until its context ends, also while a
// webhook does not answer. It reports each error that it waits out.
func (c *Client) Retrying(waiting func(error)) *Client {
	next := *c
	next.waiting = waiting
	return &next
}

// Concurrency is the most requests that the client has in flight.
func (c *Client) Concurrency() int { return cap(c.slots) }

// Do makes one request, and repeats it while it fails in passing. When the
// context ends between attempts, the last attempt's error is returned.
func (c *Client) Do(ctx context.Context, request func() error) error {
	var failing time.Time // since when; waiting for a first slot does not count
	var last error
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := c.once(ctx, request, pause)
		if err != nil && ctx.Err() != nil && last != nil {
			return last
		}
		last = err
		failing = cmp.Or(failing, time.Now())
		endless := c.waiting != nil
		again := apierr.Transient(err) || endless && apierr.WebhookDown(err)
		if !again || !endless && time.Since(failing) > retryFor(err) || ctx.Err() != nil {
			return err
		}
		if endless {
			c.waiting(err)
		}
		if !apierrors.IsTooManyRequests(err) && Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// retryFor is how long a plan retries before it reports an API as unavailable.
func retryFor(err error) time.Duration {
	if apierrors.IsTooManyRequests(err) {
		return time.Minute
	}
	return 8 * time.Second
}

// once makes one attempt. One that is throttled pauses before it gives up its
// slot, since otherwise the next in line would keep up the pressure.
func (c *Client) once(ctx context.Context, request func() error, pause time.Duration) error {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := request()
	if apierrors.IsTooManyRequests(err) {
		asked, _ := apierrors.SuggestsClientDelay(err)
		_ = Sleep(ctx, wait.Jitter(max(4*pause, time.Duration(asked)*time.Second), 0.5)) // Do sees that ctx has ended
	}
	return err
}

// Call is Do for a request with a result.
func Call[T any](ctx context.Context, c *Client, request func() (T, error)) (result T, err error) {
	err = c.Do(ctx, func() (err error) {
		result, err = request()
		return err
	})
	return result, err
}

// Map works on as many items at once as the client has requests in flight, and goes on after an error.
func Map[T, R any](ctx context.Context, c *Client, items []T, work func(T) (R, error)) ([]R, error) {
	var group errgroup.Group
	group.SetLimit(c.Concurrency())
	results := make([]R, len(items))
	errs := make([]error, len(items))
	for i, item := range items {
		if ctx.Err() != nil {
			errs[i] = context.Cause(ctx)
			break
		}
		group.Go(func() error {
			results[i], errs[i] = work(item)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs
	return results, errors.Join(errs...)
}

// ForEach is Map for work without a result.
func ForEach[T any](ctx context.Context, c *Client, items []T, work func(T) error) error {
	_, err := Map(ctx, c, items, func(item T) (struct{}, error) { return struct{}{}, work(item) })
	return err
}

// Sleep pauses, unless the context ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Poll calls done, at first quickly, until it says so or fails, or the context ends.
// It answers at most an eighth of the wait too late.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for pause := 20 * time.Millisecond; ; pause = min(pause*9/8, time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// resource finds a kind's endpoint. An empty version means the preferred one.
func (c *Client) resource(kind schema.GroupKind, version string) (schema.GroupVersionResource, error) {
	served := c.Catalog.Kinds[kind]
	if len(served.Versions) == 0 {
		if err := c.Catalog.GroupError(kind.Group); err != nil {
			return schema.GroupVersionResource{}, fmt.Errorf("the API %s is unavailable: %w", kind.Group, err)
		}
		return schema.GroupVersionResource{}, notServedError{kind}
	}
	return schema.GroupVersionResource{Group: kind.Group, Version: cmp.Or(version, served.Versions[0]), Resource: served.Resource}, nil
}

type notServedError struct{ kind schema.GroupKind }

func (e notServedError) Error() string { return "the cluster does not serve " + e.kind.String() }

// notServed reports whether a kind does not exist, and so has no objects.
func notServed(err error) bool { return errors.As(err, &notServedError{}) }

// Now returns the API server's time, to within about a second.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

func (c *Client) readingClock(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err == nil {
			if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
				c.ahead.Store(int64(time.Until(date) + time.Second/2))
			}
		}
		return resp, err
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
