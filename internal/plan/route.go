package plan

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/refit-k8s/refit/internal/crd"
	"github.com/refit-k8s/refit/internal/model"
)

// route says when objects leave a stored version that the new CRD drops.
type route int

const (
	noRoute    route = iota
	earlyRoute       // before anything else, while the old CRD's conversion still works
	finalRoute       // at the commit point, with no webhook involved
	lateRoute        // at the commit point, through the new webhook
)

func hooked(d *crd.Definition) bool {
	return d.Spec.Conversion != nil && d.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func versionNames(d *crd.Definition) []string {
	var names []string
	for _, v := range d.Spec.Versions {
		names = append(names, v.Name)
	}
	return names
}

// stored returns the versions that objects may be encoded in.
func stored(d *crd.Definition) []string {
	return append(slices.Clone(d.Status.StoredVersions), crd.StorageVersion(d))
}

// chooseRoute decides how a CRD gets from its live versions to its new ones.
func (d *Draft) chooseRoute(it *item) {
	c := it.change
	var common []string
	for _, v := range versionNames(c.live) {
		if slices.Contains(versionNames(c.next), v) {
			common = append(common, v)
		} else {
			c.dropped = append(c.dropped, v)
		}
		if crd.Serves(c.live, v) && !crd.Serves(c.next, v) {
			c.unserved = append(c.unserved, v)
		}
	}
	c.target = crd.StorageVersion(c.next)
	// A stopped or undone run has left the new versions in the live CRD, but its webhook
	// may not be running yet.
	latest := d.in.History.Latest()
	resumed := latest != nil && slices.Contains(latest.Extra.Converting, it.ID.Name) && hooked(c.next)
	switch {
	case !slices.ContainsFunc(stored(c.live), func(v string) bool { return slices.Contains(c.dropped, v) }):
	case !hooked(c.live) && !hooked(c.next):
		c.route = finalRoute
	case resumed:
		c.route = lateRoute
	case len(common) > 0:
		c.route = earlyRoute
		if !slices.Contains(common, c.target) {
			c.target = slices.MaxFunc(common, version.CompareKubeAwareVersionStrings)
		}
	case hooked(c.next):
		// A webhook for a single version has nothing to convert but the old ones.
		c.route, c.gap = lateRoute, len(c.next.Spec.Versions) > 1
	default:
		c.route, c.gap = finalRoute, true
	}
	d.bridge(it)
}

// bridge sets the CRD that stands until the commit point: one that the old
// controller can still use if the run is undone.
func (d *Draft) bridge(it *item) {
	c, want := it.change, it.step.Object
	interim, err := crd.Bridge(c.live, want)
	if err != nil {
		it.idle = true
		d.unreadable(it.ID, err)
		return
	}
	storage := crd.StorageVersion(c.next)
	switch {
	case c.route == earlyRoute && c.target != storage:
		interim = withStorage(interim, c.target)
	case c.route == lateRoute, c.route == noRoute && hooked(c.next) && !slices.Contains(versionNames(c.live), storage):
		// Until the new webhook runs, nothing can write the new version.
		interim = withStorage(interim, crd.StorageVersion(c.live))
	case c.route == finalRoute && hooked(c.live):
		interim = interim.DeepCopy()
		unstructured.RemoveNestedField(interim.Object, "spec", "conversion")
	}
	if old, next := conversionService(it.step.Live), conversionService(want); d.moving() && old.Name != "" && next.Name != "" && old != next && c.route != lateRoute {
		interim = withConversionOf(interim, it.step.Live)
	}
	if interim != want {
		it.interim = interim
	}
}

func withStorage(definition *unstructured.Unstructured, storage string) *unstructured.Unstructured {
	out := definition.DeepCopy()
	for _, v := range model.Maps(out.Object, "spec", "versions") {
		v["storage"] = v["name"] == storage
	}
	return out
}
