package refit

import (
	"context"

	"github.com/refit-k8s/refit/internal/doing/engine"
)

// Release is what the newest record of a release says.
type Release struct {
	Name, Namespace string
	// StorageNamespace holds the records. It differs from Namespace only where Flux keeps them apart from the objects.
	StorageNamespace string
	Revision         int
	// Status is Helm's word, such as deployed, failed or pending-upgrade.
	Status                          string
	Chart, ChartVersion, AppVersion string
	// Values are the user's own, without the chart's defaults.
	Values map[string]any
	Labels map[string]string
	// CRDs names the definitions that the release holds.
	CRDs []string
}

// Get reads a release, whether refit or Helm wrote it. It returns
// [ErrNoRelease] for one that does not exist or was uninstalled.
func Get(ctx context.Context, release string, opts Options) (*Release, error) {
	req, err := opts.request(release, true)
	if err != nil {
		return nil, err
	}
	record, err := engine.Get(ctx, req)
	if err != nil {
		return nil, err
	}
	chart := record.Chart.Metadata
	out := &Release{
		Name: record.Name, Namespace: record.Namespace, StorageNamespace: record.Stored().Namespace,
		Revision: record.Version, Status: record.Info.Status.String(),
		Chart: chart.Name, ChartVersion: chart.Version, AppVersion: chart.AppVersion, Values: record.Config, Labels: record.Labels,
	}
	for _, id := range record.CRDs() {
		out.CRDs = append(out.CRDs, id.Name)
	}
	return out, nil
}
