package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/lease"
	"github.com/refit-k8s/refit/internal/doing/timeout"
)

// The handler that serves a kind is rebuilt some time after its CRD changes, and
// neither discovery nor the CRD's status shows when. But one handler both encodes
// an object and prints it. So a migration adds a printer column with a new name,
// and a reply that has the column comes from a handler with the new storage version.

var errMeddled = errors.New("somebody changed it during the migration; run this again")

func (m *migration) edit(ctx context.Context, change func(*unstructured.Unstructured) error) error {
	return m.note(m.As(fields.Migrator).Edit(ctx, m.id, change))
}

// mark sets the storage version and adds the column, and waits until the server shows it.
func (m *migration) mark(ctx context.Context, storage string) error {
	m.column = crd.ProofColumn + rand.Text()[:8]
	err := m.edit(ctx, func(obj *unstructured.Unstructured) error {
		crd.SetStorage(obj, storage)
		crd.SetProofColumn(obj, m.column)
		return nil
	})
	if err != nil || m.kind.Version == "" {
		return err
	}
	return m.Await(ctx, m.id.Name, func() (ready.State, error) {
		columns, err := m.retrying().Columns(ctx, m.kind)
		state := ready.Until(slices.Contains(columns, m.column), "the server does not store "+storage+" yet")
		// The old handler may not serve the version, or lack one that is reinstated.
		if state.Phase == ready.Ready || err != nil && !apierr.Outdated(err) {
			return state, err
		}
		return state, m.stillMarked(ctx)
	})
}

// stillMarked fails if the column is not going to appear.
func (m *migration) stillMarked(ctx context.Context) error {
	live, err := m.Retrying(m.id).Get(ctx, m.id, "")
	if err == nil && (live == nil || !m.untouched(live)) {
		return errMeddled
	}
	return err
}

func (m *migration) untouched(live *unstructured.Unstructured) bool {
	now, err := crd.Parse(live)
	return err == nil && live.GetUID() == m.live.GetUID() && crd.SameSpec(now, m.definition)
}

// reinstate puts back each version that objects are stored in and that the CRD
// has lost. A failed listing names one at a time.
func (m *migration) reinstate(ctx context.Context, version string) error {
	return m.Await(ctx, m.id.Name, func() (ready.State, error) {
		if !slices.Contains(crd.Reinstated(m.definition), version) {
			m.Progress.Say("Putting version " + version + " back into " + m.id.Name)
			if err := m.edit(ctx, func(obj *unstructured.Unstructured) error { return crd.Reinstate(obj, version) }); err != nil {
				return ready.State{}, err
			}
		}
		defer timeout.Suspend(ctx)()
		err := m.c.EachHead(ctx, cluster.Query{Kind: m.kind.GroupKind(), Version: version}, func(*metav1.PartialObjectMetadata) error { return nil })
		if other := apierr.RemovedVersion(err); other != "" {
			version = other
			return ready.State{}, nil
		}
		return ready.Until(err == nil, ""), apierr.Unless(err, apierrors.IsNotFound) // not served yet
	})
}

// unmark removes the column and, if the objects have all been rewritten, the reinstated and the retired versions.
func (m *migration) unmark(ctx context.Context, rewritten bool) error {
	if !rewritten && m.column == "" && !crd.Migrating(m.definition) {
		return nil
	}
	err := m.edit(ctx, func(obj *unstructured.Unstructured) error {
		if rewritten && !m.untouched(obj) {
			return errMeddled
		}
		crd.SetProofColumn(obj, "")
		if rewritten {
			crd.RemoveLeftovers(obj)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.update(ctx, func() (*unstructured.Unstructured, error) {
		if entries, changed := fields.ReturnVersions(m.live.GetManagedFields()); changed {
			return m.As(fields.Migrator).SetManagers(ctx, m.live, entries)
		}
		return m.live, nil
	})
}

// update makes a write against the CRD as the migration has it.
func (m *migration) update(ctx context.Context, write func() (*unstructured.Unstructured, error)) error {
	return m.Retrying(m.id).RetryOnConflict(ctx, m.id, "", m.live, func(live *unstructured.Unstructured) error {
		if err := m.note(live, nil); err != nil {
			return err
		}
		return m.note(write())
	})
}

// giveUp tidies up after a failure. What it cannot remove, the next migration does.
func (m *migration) giveUp(ctx context.Context) {
	if m.definition == nil || errors.Is(context.Cause(ctx), lease.ErrLost) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := m.unmark(ctx, false); err != nil {
		m.Progress.Say(model.About(m.id, err).Error())
	}
}
