package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// RetryOnConflict is the one read-modify-write loop. write gets live and then, whenever
// it finds that out of date, the object as it is now, which is nil if it is absent.
func (c *Client) RetryOnConflict(ctx context.Context, id model.ObjectID, version string, live *unstructured.Unstructured, write func(live *unstructured.Unstructured) error) error {
	attempt := func(live *unstructured.Unstructured) (done bool, err error) {
		err = write(live)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || live != nil && apierr.Absent(err) {
			return false, nil
		}
		return true, err
	}
	if done, err := attempt(live); done {
		return err
	}
	return Poll(ctx, func() (bool, error) {
		live, err := c.Get(ctx, id, version)
		if err != nil {
			return false, err
		}
		return attempt(live)
	})
}
