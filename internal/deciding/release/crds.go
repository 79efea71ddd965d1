package release

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ShippedCRDs returns those of a record's manifest and of its chart's crds/. A record has no sub-charts.
func ShippedCRDs(r *model.Record) []model.Object {
	all := slices.Clone(r.Objects)
	for _, file := range r.Chart.CRDObjects() {
		objects, _ := manifest.Parser{}.Stored(string(file.File.Data)) // Helm installed nothing from a file that does not parse
		all = append(all, objects...)
	}
	return slices.DeleteFunc(all, func(o model.Object) bool { return !model.Is(o.ID, model.CRD) })
}

// ShippedIDs returns the CRDs that a release's records list, and those of a crds/ that plain Helm installed.
func ShippedIDs(h *model.History) (ids []model.ObjectID) {
	for _, r := range h.Current {
		ids = slices.Concat(ids, r.CRDs(), model.IDs(ShippedCRDs(r)))
	}
	slices.SortFunc(ids, model.CompareIDs)
	return slices.Compact(ids)
}

// ServedBy returns the API versions of a revision's CRDs.
func ServedBy(r *model.Record) map[model.ObjectID][]string {
	versions := map[model.ObjectID][]string{}
	for _, o := range ShippedCRDs(r) {
		versions[model.NewID(model.CRD, "", o.ID.Name)] = model.KindOf(o.Body).Versions
	}
	for name, served := range r.Extra.Serves {
		versions[model.NewID(model.CRD, "", name)] = served
	}
	return versions
}
