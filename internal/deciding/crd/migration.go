package crd

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	managers "github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// What a migration puts into a CRD for as long as it lasts. A later release must
// know both again, since a kill leaves them behind.
const (
	// ProofColumn starts the name of a printer column.
	ProofColumn = "refit-migration-"
	// reinstated is the description of a version that was put back to read objects in.
	reinstated = "Put back by refit migrate, which removes it again."
)

// Stored returns the versions that objects may be encoded in.
func Stored(d *Definition) (stored []string) {
	for _, v := range slices.Concat(d.Status.StoredVersions, Reinstated(d), Retired(d), []string{StorageVersion(d)}) {
		if v != "" && !slices.Contains(stored, v) {
			stored = append(stored, v)
		}
	}
	return stored
}

// OldStored is Stored without the storage version.
func OldStored(d *Definition) []string {
	return slices.DeleteFunc(Stored(d), func(v string) bool { return v == StorageVersion(d) })
}

// Migrating reports whether a migration has left anything in a CRD.
func Migrating(d *Definition) bool {
	return len(Reinstated(d)) > 0 ||
		slices.ContainsFunc(d.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == managers.Migrator }) ||
		slices.ContainsFunc(d.Spec.Versions, func(v apiVersion) bool { return slices.ContainsFunc(v.AdditionalPrinterColumns, isProof) })
}

func isProof(column printerColumn) bool { return strings.HasPrefix(column.Name, ProofColumn) }

// SetStorage changes a CRD's storage version, in place.
func SetStorage(obj *unstructured.Unstructured, storage string) {
	for _, v := range versionsOf(obj) {
		v["storage"] = v["name"] == storage
	}
}

// SetProofColumn gives each version that column in place of any earlier one, or
// for "" none. It changes obj. Only kubectl's wide output shows the column.
func SetProofColumn(obj *unstructured.Unstructured, name string) {
	const key = "additionalPrinterColumns"
	for _, v := range versionsOf(obj) {
		var columns []any
		for _, column := range model.Maps(v, key) {
			if !strings.HasPrefix(model.Text(column, "name"), ProofColumn) {
				columns = append(columns, column)
			}
		}
		if name != "" {
			columns = append(columns, map[string]any{"name": name, "type": "string", "jsonPath": ".apiVersion", "priority": int64(1)})
		}
		setList(v, key, columns)
	}
}

// Reinstate adds a version that keeps every field, in place.
func Reinstate(obj *unstructured.Unstructured, version string) error {
	spec := model.Table(obj.Object, "spec")
	versions, _ := spec["versions"].([]any)
	if slices.ContainsFunc(model.Maps(spec, "versions"), func(v map[string]any) bool { return v["name"] == version }) {
		return fmt.Errorf("it has the version %s again; run this again", version)
	}
	spec["versions"] = append(versions, map[string]any{
		"name": version, "served": true, "storage": false,
		"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "description": reinstated, "x-kubernetes-preserve-unknown-fields": true}},
	})
	return nil
}

// Reinstated returns the versions that Reinstate added.
func Reinstated(d *Definition) []string {
	return versionsWhere(d, func(v *apiVersion) bool { return schemaOf(v) != nil && schemaOf(v).Description == reinstated })
}

// RemoveLeftovers takes the reinstated and the retired versions out, in place.
func RemoveLeftovers(obj *unstructured.Unstructured) {
	var versions []any
	for _, v := range versionsOf(obj) {
		if model.Text(v, "schema", "openAPIV3Schema", "description") != reinstated && v["deprecationWarning"] != retired {
			versions = append(versions, v)
		}
	}
	model.Table(obj.Object, "spec")["versions"] = versions
}
