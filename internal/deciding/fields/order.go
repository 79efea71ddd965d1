package fields

import (
	"slices"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// sequences are the lists that merge by name, and whose order has a meaning.
var sequences = []string{"env", "initContainers", "containers"}

// InOrder reports whether got has want's containers and env entries in want's
// order. Server-side apply on Kubernetes 1.22 keeps the live order, and appends.
func InOrder(want, got map[string]any) bool {
	for key := range want {
		if !InOrder(model.Table(want, key), model.Table(got, key)) {
			return false
		}
		if slices.Contains(sequences, key) && !itemsInOrder(model.Maps(want, key), model.Maps(got, key)) {
			return false
		}
	}
	return true
}

func itemsInOrder(want, got []map[string]any) bool {
	rest := got
	for _, item := range want {
		sameName := func(other map[string]any) bool { return model.Text(other, "name") == model.Text(item, "name") }
		if !slices.ContainsFunc(got, sameName) {
			continue // admission took it out
		}
		i := slices.IndexFunc(rest, sameName)
		if i < 0 || !InOrder(item, rest[i]) {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}
