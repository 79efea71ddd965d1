package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	kjson "sigs.k8s.io/json"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// For each page etcd counts all the objects that remain, so a listing in pages
// of one size takes quadratic time. A long one gets longer pages instead.
const (
	firstPage, longestPage = 500, 5000
	fewPages               = 40
	// firstBulkyPage is for whole CRDs, Secrets and ConfigMaps, each of which can be a megabyte.
	firstBulkyPage = 50
)

// Query selects objects of one kind.
type Query = facts.Query

// Each streams the objects that a query selects, reading ahead by a page. A
// page stays as text, which is a tenth the size of its objects.
func (c *Client) Each(ctx context.Context, q Query, visit func(*unstructured.Unstructured) error) error {
	resource, err := c.locate(ctx, q.Kind, q.Version)
	if err != nil {
		return apierr.Unless(err, notServed)
	}
	decode := func(item *runtime.Unknown) error {
		obj := &unstructured.Unstructured{}
		if err := kjson.UnmarshalCaseSensitivePreserveInts(item.Raw, &obj.Object); err != nil || obj.Object == nil {
			return fmt.Errorf("the server's list of %s holds something that is no object", q.Kind)
		}
		// The items of a built-in kind's list do not say what they are.
		if obj.GetKind() == "" {
			obj.SetGroupVersionKind(item.GroupVersionKind())
		}
		obj, err := c.unpruned(ctx, resource, obj)
		if err != nil {
			return err
		}
		return visit(obj)
	}
	size := int64(firstPage)
	if model.Is(model.NewID(q.Kind, "", ""), model.CRD, model.Secret, model.ConfigMap) {
		size = firstBulkyPage
	}
	return each(ctx, q, size, decode, func(opts metav1.ListOptions) (list, error) {
		return callCaughtUp(ctx, c, resource, func() (list, error) { return c.rawPage(ctx, resource, q.Namespace, opts) })
	})
}

// address aims a request at a collection.
func address(request *rest.Request, r schema.GroupVersionResource, namespace string) *rest.Request {
	root := path.Join("/apis", r.Group, r.Version)
	if r.Group == "" {
		root = path.Join("/api", r.Version)
	}
	return request.AbsPath(root).NamespaceIfScoped(namespace, namespace != "").Resource(r.Resource)
}

func (c *Client) rawPage(ctx context.Context, r schema.GroupVersionResource, namespace string, opts metav1.ListOptions) (list, error) {
	result := address(c.rest.Get(), r, namespace).
		SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	var answer struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	// An answer that is no list must not pass for an empty one.
	if data, _ := result.Raw(); json.Unmarshal(data, &answer) != nil || answer.Kind == "" || answer.Kind == "Status" {
		return nil, fmt.Errorf("the server's answer is no list of %s", r.Resource)
	}
	page := &metainternal.List{ListMeta: answer.Metadata}
	kind := runtime.TypeMeta{APIVersion: answer.APIVersion, Kind: strings.TrimSuffix(answer.Kind, "List")}
	for _, item := range answer.Items {
		page.Items = append(page.Items, &runtime.Unknown{TypeMeta: kind, Raw: item})
	}
	return page, nil
}

// EachHead is Each for metadata alone.
func (c *Client) EachHead(ctx context.Context, q Query, visit func(*metav1.PartialObjectMetadata) error) error {
	resource, err := c.locate(ctx, q.Kind, q.Version)
	if err != nil {
		return apierr.Unless(err, notServed)
	}
	return each(ctx, q, firstPage, visit, func(opts metav1.ListOptions) (list, error) {
		return callServed(ctx, c, resource, func() (list, error) { return c.meta.Resource(resource).Namespace(q.Namespace).List(ctx, opts) })
	})
}

// EachStored lists a kind whose CRD may have changed or gone since discovery, or
// whose conversion webhook is down. Its storage version needs none.
func (c *Client) EachStored(ctx context.Context, q Query, visit func(schema.GroupVersionKind, *metav1.PartialObjectMetadata)) error {
	list := func() error {
		return c.EachHead(ctx, q, func(head *metav1.PartialObjectMetadata) error {
			visit(q.Kind.WithVersion(q.Version), head)
			return nil
		})
	}
	err := list()
	if !apierrors.IsNotFound(err) && !apierr.ConversionDown(err) {
		return err
	}
	crd, failure := c.Get(ctx, c.Catalog.CRDOf(q.Kind), "")
	switch {
	case failure != nil || !model.Custom(model.NewID(q.Kind, "", "")):
		return err
	case crd == nil || !ready.Established(crd): // it has gone, or has just been made anew
		return nil
	}
	q.Version = model.Readable(crd).Version
	return list()
}

type list interface {
	runtime.Object
	metav1.ListInterface
}

func each[T runtime.Object](ctx context.Context, q Query, size int64, visit func(T) error, read func(metav1.ListOptions) (list, error)) error {
	pages := pager.New(func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
		opts.Limit = size
		page, err := read(opts)
		// A listing can outlast the snapshot that it started from. It then goes on
		// from the same name in the present state, and misses no object that lasted.
		opts.Continue = apierr.Continuation(err)
		if opts.Continue != "" {
			page, err = read(opts)
		}
		if err == nil && page.GetRemainingItemCount() != nil {
			size = max(size, min(*page.GetRemainingItemCount()/fewPages, longestPage))
		}
		return page, err
	})
	pages.PageBufferSize = 0
	opts := metav1.ListOptions{LabelSelector: q.Labels, FieldSelector: q.Fields}
	return pages.EachListItemWithAlloc(ctx, opts, func(obj runtime.Object) error { return visit(obj.(T)) })
}

// List returns all the objects that a query selects.
func (c *Client) List(ctx context.Context, q Query) ([]*unstructured.Unstructured, error) {
	return collect(ctx, q, c.Each)
}

// Heads is List for metadata alone.
func (c *Client) Heads(ctx context.Context, q Query) ([]*metav1.PartialObjectMetadata, error) {
	return collect(ctx, q, c.EachHead)
}

func collect[T any](ctx context.Context, q Query, each func(context.Context, Query, func(T) error) error) (all []T, err error) {
	err = each(ctx, q, func(obj T) error {
		all = append(all, obj)
		return nil
	})
	return all, err
}

// FirstNames returns the names on the first page of a kind's objects, and reports whether those are all. After an error they are not.
func (c *Client) FirstNames(ctx context.Context, q Query) (names sets.Set[string], whole bool) {
	resource, err := c.resource(q.Kind, q.Version)
	if err != nil {
		return nil, false
	}
	names = sets.New[string]()
	_ = c.once(ctx, func() error {
		page, err := c.meta.Resource(resource).Namespace(q.Namespace).List(ctx, metav1.ListOptions{Limit: firstPage})
		whole = err == nil && page.Continue == "" && page.ResourceVersion != ""
		if whole { // an answer without one is no list
			for _, head := range page.Items {
				names.Insert(head.Name)
			}
		}
		return err
	}, 0)
	return names, whole
}
