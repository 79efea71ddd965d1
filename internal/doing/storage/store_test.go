package storage

import (
	"errors"
	"testing"
	"time"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/sandbox"
)

func TestRecords(t *testing.T) {
	sb, err := sandbox.Start(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sb.Stop() })
	client, err := cluster.Connect(t.Context(), sb.Config, 4, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	for _, driver := range []string{"secret", "configmap"} {
		store, _ := Open(client, driver)
		id := model.ReleaseID{Namespace: "default", Name: "in-" + driver}
		create := func(revision int, status common.Status, deployed int64) error {
			return store.Create(t.Context(), &model.Record{Release: &helm.Release{
				Name: id.Name, Namespace: id.Namespace, Version: revision,
				Chart: &chart.Chart{Metadata: &chart.Metadata{Name: "web"}},
				Info:  &helm.Info{Status: status, LastDeployed: time.Unix(deployed, 0)},
			}})
		}
		if err := errors.Join(create(1, common.StatusSuperseded, 1), create(2, common.StatusDeployed, 2), create(3, common.StatusFailed, 3)); err != nil {
			t.Fatal(err)
		}
		if err := create(3, common.StatusFailed, 3); err != nil {
			t.Errorf("%s: a repeated create: %v", driver, err)
		}
		if create(3, common.StatusFailed, 4) == nil {
			t.Errorf("%s: a second run was let write the same revision", driver)
		}
		usual, _ := Open(client, "")
		holder, h, err := usual.Find(t.Context(), id)
		if err != nil || holder.Kind != store.Kind || len(h.Heads) != 3 || len(h.Current) != 2 || h.Deployed().Revision() != 2 {
			t.Errorf("%s: got %+v in %s, %v", driver, h, holder.Kind, err)
		}
	}
}
