// Package release has Helm's release records, and refit's own Secrets beside them, as data. It does no I/O.
package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	// extraKey is an annotation of the stored chart. There it follows a
	// rollback, which copies the chart, and ends with an upgrade by Helm,
	// which brings its own.
	extraKey = "refit-k8s.github.io/record"
	// Format is the version of model.Extra that refit writes.
	Format = 1
)

// FromHelm reads what refit noted in a record.
func FromHelm(stored *helm.Release) (*model.Record, error) {
	if stored.Info == nil {
		stored.Info = &helm.Info{}
	}
	if stored.Chart == nil || stored.Chart.Metadata == nil {
		stored.Chart = &chart.Chart{Metadata: &chart.Metadata{}}
	}
	maps.DeleteFunc(stored.Labels, func(key, _ string) bool { return slices.Contains(driver.GetSystemLabels(), key) })
	record := &model.Record{Release: stored}
	text, found := stored.Chart.Metadata.Annotations[extraKey]
	if !found {
		return record, nil
	}
	if err := json.Unmarshal([]byte(text), &record.Extra); err != nil {
		return nil, fmt.Errorf("its annotation %s is damaged: %w", extraKey, err)
	}
	if record.Extra.Format > Format {
		return nil, fmt.Errorf("a newer refit wrote it (format %d); upgrade refit", record.Extra.Format)
	}
	return record, nil
}

// ToHelm returns a record as it is stored.
func ToHelm(record *model.Record) *helm.Release {
	if record.Extra.Format == 0 {
		return record.Release // Helm's own stays as Helm wrote it
	}
	extra, _ := json.Marshal(record.Extra) // plain data
	stored := *record.Release
	stored.Chart = new(*stored.Chart)
	stored.Chart.Metadata = new(*stored.Chart.Metadata)
	stored.Chart.Metadata.Annotations = labels.Merge(stored.Chart.Metadata.Annotations, labels.Set{extraKey: string(extra)})
	return &stored
}

// ReadObjects fills the Objects of records. Known objects are not parsed again.
func ReadObjects(records []*model.Record, catalog *model.Catalog, known []model.Object) error {
	for _, r := range records {
		if r.Objects != nil {
			continue
		}
		objects, err := manifest.Parser{Known: known}.Stored(r.Manifest)
		if err != nil {
			return fmt.Errorf("revision %d of release %s has a damaged manifest: %w", r.Version, r.ID(), err)
		}
		for i := range objects {
			objects[i].ID = catalog.Place(objects[i].ID, r.Namespace)
		}
		r.SetObjects(objects)
		known = slices.Concat(known, objects)
	}
	return nil
}

// Rendered returns a record as the source that it was rendered from.
func Rendered(r *model.Record, catalog *model.Catalog) (*model.Rendered, error) {
	if err := ReadObjects([]*model.Record{r}, catalog, nil); err != nil {
		return nil, err
	}
	out := &model.Rendered{Chart: r.Chart, Values: r.Config, Notes: r.Info.Notes, Stored: true}
	for _, o := range r.Objects {
		out.Objects = append(out.Objects, manifest.Protect(o))
	}
	hooks, err := manifest.StoredHooks(r.Hooks)
	if err != nil {
		return nil, fmt.Errorf("revision %d of release %s has a damaged hook: %w", r.Version, r.ID(), err)
	}
	for _, h := range hooks {
		h.ID = catalog.Place(h.ID, r.Namespace)
		out.Hooks = append(out.Hooks, h)
	}
	return out, nil
}
