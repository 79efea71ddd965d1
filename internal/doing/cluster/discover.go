package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ErrUnreachable is wrapped by the error for a cluster that does not answer.
var ErrUnreachable = errors.New("unreachable")

// Discover reads the Catalog afresh.
func (c *Client) Discover(ctx context.Context) error {
	api := c.Typed.Discovery()
	catalog := &model.Catalog{Kinds: map[schema.GroupKind]model.Kind{}}
	group, ctx := errgroup.WithContext(ctx)
	ask := func(request func() error) {
		group.Go(func() error {
			return c.Do(ctx, func() error {
				err := request()
				var network *net.OpError
				if c.Catalog == nil && errors.As(err, &network) && network.Op == "dial" {
					// At first contact a wrong address is likelier than a passing fault.
					return errors.New(network.Error())
				}
				return err
			})
		})
	}
	ask(func() error {
		server, err := api.ServerVersionWithContext(ctx)
		if err == nil {
			catalog.Server = *server
		}
		return err
	})
	ask(func() error {
		groups, lists, err := api.ServerGroupsAndResourcesWithContext(ctx)
		if silent, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
			catalog.Unavailable = silent
			err = nil
		}
		if err == nil {
			fill(catalog, groups, lists)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return c.explain(err)
	}
	c.Catalog = catalog
	return nil
}

func fill(catalog *model.Catalog, groups []*metav1.APIGroup, lists []*metav1.APIResourceList) {
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		for _, v := range group.Versions { // the server lists them by preference
			catalog.APIVersions = append(catalog.APIVersions, v.GroupVersion)
			for _, r := range byVersion[v.GroupVersion] {
				catalog.APIVersions = append(catalog.APIVersions, v.GroupVersion+"/"+r.Kind)
				if strings.Contains(r.Name, "/") {
					continue
				}
				gk := schema.GroupKind{Group: group.Name, Kind: r.Kind}
				versions := append(slices.Clip(catalog.Kinds[gk].Versions), v.Version)
				catalog.Kinds[gk] = model.Kind{
					GroupKind: gk, Resource: r.Name, Namespaced: r.Namespaced, Versions: versions,
					Aliases:   append([]string{r.SingularName}, r.ShortNames...),
					Deletable: slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete"),
				}
			}
		}
	}
	for gv := range catalog.Unavailable {
		catalog.APIVersions = append(catalog.APIVersions, gv.String())
	}
	slices.Sort(catalog.APIVersions)
	catalog.APIVersions = slices.Compact(catalog.APIVersions)
}

// explain says why the cluster cannot be used at all.
func (c *Client) explain(err error) error {
	var untrusted *tls.CertificateVerificationError
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case apierr.CredentialsRefused(err):
		return fmt.Errorf("the cluster at %s refused your credentials (Unauthorized): they have expired or are not valid; log in again", c.host)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("the cluster at %s does not let you list its APIs; your credentials may be missing or expired: %w", c.host, err)
	case apierr.CredentialPluginFailed(err):
		return fmt.Errorf("the kubeconfig's credential plugin failed; log in again: %w", err)
	case errors.As(err, &untrusted):
		return fmt.Errorf("the certificate of the cluster at %s is not trusted: %w", c.host, untrusted.Err)
	}
	return fmt.Errorf("the cluster at %s is %w: %w", c.host, ErrUnreachable, err)
}

// Discovered returns a kind's entry in discovery just now, or nil.
func (c *Client) Discovered(ctx context.Context, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	list, err := Call(ctx, c, func() (*metav1.APIResourceList, error) {
		return c.Typed.Discovery().ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	})
	if err != nil {
		return nil, apierr.Unless(err, apierrors.IsNotFound)
	}
	for _, r := range list.APIResources {
		if r.Kind == kind.Kind && !strings.Contains(r.Name, "/") {
			return &r, nil
		}
	}
	return nil, nil
}
