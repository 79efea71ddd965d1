package model

// Map returns what f makes of each item, or nil for none.
func Map[T, R any](items []T, f func(T) R) (results []R) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}
