// Package lease keeps two runs on one release apart.
package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

const (
	leaseSeconds = 15
	renewEvery   = 2 * time.Second
	// renewWithin leaves a margin before anybody else sees the Lease as lapsed.
	renewWithin = 10 * time.Second
)

// ErrLost is the cause with which a Lease's context ends when another run
// may have taken over.
var ErrLost = errors.New("this run lost its Lease, so it stopped writing")

// Lease is one that this run holds. Unlike client-go's leader
// election it takes a long-lapsed Lease at once, and leaves nothing behind.
type Lease struct {
	// Waited says that another run held the Lease first.
	Waited bool

	c      *cluster.Client
	api    coordination.LeaseInterface
	name   string
	holder string
	// version is the resourceVersion of this run's last write.
	version string
	stop    context.CancelFunc
	ended   chan struct{}
}

// Take waits for a release's Lease until ctx ends. If the Lease is
// later lost, lost is called.
func Take(ctx context.Context, c *cluster.Client, release model.ReleaseID, waiting func(holder string), lost context.CancelCauseFunc) (*Lease, error) {
	host, _ := os.Hostname() // only a hint for whoever waits
	l := &Lease{
		c: c, api: c.Typed.CoordinationV1().Leases(release.Namespace), name: "refit." + release.Name,
		holder: fmt.Sprintf("%s/%d/%s", host, os.Getpid(), rand.Text()[:8]),
	}
	var other string
	err := cluster.Poll(ctx, func() (bool, error) {
		holder, err := cluster.Call(ctx, c, func() (string, error) { return l.try(ctx) })
		if holder != "" && holder != l.holder {
			other = holder
			l.Waited = true
			waiting(holder)
		}
		return holder == l.holder, err
	})
	if err != nil && ctx.Err() != nil && other != "" {
		return nil, fmt.Errorf("another run (%s) still holds the Lease %s/%s", other, release.Namespace, l.name)
	}
	if err != nil {
		return nil, fmt.Errorf("taking the Lease %s/%s: %w", release.Namespace, l.name, err)
	}
	l.start(ctx, lost)
	return l, nil
}

func (l *Lease) start(ctx context.Context, lost context.CancelCauseFunc) {
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.ended = make(chan struct{})
	go l.keep(ctx, lost)
}

// Retake holds a lost Lease again, once the server answers, unless another run has had it meanwhile.
func (l *Lease) Retake(ctx context.Context, lost context.CancelCauseFunc) error {
	l.stop()
	<-l.ended
	err := cluster.Poll(ctx, func() (bool, error) {
		err := l.renew(ctx)
		return err == nil, apierr.Unless(err, apierr.Transient, apierrors.IsConflict)
	})
	if err == nil {
		l.start(ctx, lost)
	}
	return err
}

// try returns who holds the Lease after one attempt, or "" after a lost race.
func (l *Lease) try(ctx context.Context) (string, error) {
	lease, err := l.api.Get(ctx, l.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		err = l.wrote(l.api.Create(ctx, l.stamp(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: l.name}}), metav1.CreateOptions{}))
	case err != nil:
	case holderOf(lease) != l.holder && !l.lapsed(lease):
		return holderOf(lease), nil
	default:
		l.Waited = l.Waited || holderOf(lease) != l.holder
		err = l.wrote(l.api.Update(ctx, l.stamp(lease), metav1.UpdateOptions{}))
	}
	if err != nil {
		return "", apierr.Unless(err, apierrors.IsAlreadyExists, apierrors.IsConflict)
	}
	return l.holder, nil
}

func (l *Lease) wrote(lease *coordinationv1.Lease, err error) error {
	if err == nil {
		l.version = lease.ResourceVersion
	}
	return err
}

func holderOf(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

func (l *Lease) lapsed(lease *coordinationv1.Lease) bool {
	lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	return holderOf(lease) == "" || lease.Spec.RenewTime == nil || l.c.Now().After(lease.Spec.RenewTime.Add(lasts))
}

func (l *Lease) stamp(lease *coordinationv1.Lease) *coordinationv1.Lease {
	lease.Spec.HolderIdentity = &l.holder
	lease.Spec.LeaseDurationSeconds = ptr.To[int32](leaseSeconds)
	lease.Spec.RenewTime = &metav1.MicroTime{Time: l.c.Now()}
	return lease
}

// keep renews the Lease outside the client's slots, so that a busy run cannot starve it.
func (l *Lease) keep(ctx context.Context, lost context.CancelCauseFunc) {
	defer close(l.ended)
	expiry := time.AfterFunc(renewWithin, func() { lost(ErrLost) })
	defer expiry.Stop()
	for cluster.Sleep(ctx, renewEvery) == nil {
		started := time.Now()
		err := l.renew(ctx)
		if errors.Is(err, ErrLost) {
			lost(err)
			return
		}
		if err == nil {
			expiry.Reset(renewWithin - time.Since(started))
		}
	}
}

func (l *Lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*renewEvery)
	defer cancel()
	lease, err := l.api.Get(ctx, l.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && holderOf(lease) != l.holder {
		return ErrLost
	}
	if err == nil {
		err = l.wrote(l.api.Update(ctx, l.stamp(lease), metav1.UpdateOptions{}))
	}
	return err
}

// Release gives the Lease up. If that fails, the Lease lapses by itself.
func (l *Lease) Release(ctx context.Context) {
	l.stop()
	<-l.ended
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*renewEvery)
	defer cancel()
	_ = cluster.Poll(ctx, func() (bool, error) {
		err := l.c.Do(ctx, func() error { return l.api.Delete(ctx, l.name, *metav1.NewRVDeletionPrecondition(l.version)) })
		if !apierrors.IsConflict(err) {
			return true, nil
		}
		// A renewal may have landed though its reply was lost.
		lease, err := cluster.Call(ctx, l.c, func() (*coordinationv1.Lease, error) { return l.api.Get(ctx, l.name, metav1.GetOptions{}) })
		if err != nil || holderOf(lease) != l.holder {
			return true, err
		}
		l.version = lease.ResourceVersion
		return false, nil
	})
}
