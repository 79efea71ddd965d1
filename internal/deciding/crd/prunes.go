package crd

// Pruner returns a function that lists what one version of a CRD would take from
// an object, as Effect.Pruned does. A version that the CRD lacks takes nothing.
func Pruner(d *Definition, version string) func(obj map[string]any) []string {
	s, err := newShape(d, version)
	return func(obj map[string]any) []string {
		if err != nil {
			return nil
		}
		before := copyStored(obj)
		after := copyMap(before)
		s.pruneStored(after)
		return lostValues(before, after, nil)
	}
}
