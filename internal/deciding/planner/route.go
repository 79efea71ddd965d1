package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/refit-k8s/refit/internal/deciding/crd"
)

// route says when objects leave a stored version that the new CRD drops.
type route int

const (
	noRoute    route = iota
	earlyRoute       // before anything else, while the old CRD's conversion still works
	finalRoute       // at the commit point, with no webhook involved
	lateRoute        // at the commit point, through the new webhook
)

// dropsWebhook reports whether the change takes a conversion webhook away.
func (c crdChange) dropsWebhook() bool { return crd.UsesWebhook(c.live) && !crd.UsesWebhook(c.next) }

// needsOldWebhook reports whether objects must be converted to the target while there still is a webhook.
func (c crdChange) needsOldWebhook(target string) bool {
	return c.dropsWebhook() && slices.ContainsFunc(crd.Stored(c.live), func(v string) bool { return !crd.Alike(c.live, v, target) })
}

// chooseRoute decides how a CRD gets from its live versions to its new ones.
func chooseRoute(e env, o *object) {
	c := &o.change
	var common []string
	for _, v := range crd.Versions(c.live) {
		if slices.Contains(crd.Versions(c.next), v) {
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
	latest := e.History.Latest()
	resumed := latest != nil && slices.Contains(latest.Extra.Converting, o.ID.Name) && crd.UsesWebhook(c.next)
	shared := c.target // the version that both CRDs have, and that objects can go to first
	if len(common) > 0 && !slices.Contains(common, shared) {
		if shared = crd.StorageVersion(c.live); !slices.Contains(common, shared) {
			shared = slices.MaxFunc(common, version.CompareKubeAwareVersionStrings)
		}
	}
	leaves := slices.ContainsFunc(crd.Stored(c.live), func(v string) bool { return slices.Contains(c.dropped, v) })
	switch {
	case !leaves && !c.needsOldWebhook(shared):
	case !crd.UsesWebhook(c.live) && !crd.UsesWebhook(c.next):
		c.route = finalRoute
	case resumed:
		c.route = lateRoute
	case len(common) > 0:
		c.route, c.target = earlyRoute, shared
	case crd.UsesWebhook(c.next):
		// A webhook for a single version has nothing to convert but the old ones.
		c.route, c.gap = lateRoute, len(c.next.Spec.Versions) > 1
	default:
		c.route, c.gap = finalRoute, true
	}
	bridge(e, o)
	retire(e, o)
}

// bridge sets the CRD that stands until the commit point: one that the old
// controller can still use if the run is undone.
func bridge(e env, o *object) {
	c, want := o.change, o.write.Object
	interim, err := crd.Bridge(c.live, want)
	if err != nil {
		o.unparsed(e, err)
		return
	}
	storage := crd.StorageVersion(c.next)
	switch {
	case c.route == earlyRoute && c.target != storage:
		interim = withStorage(interim, c.target)
	case crd.UsesWebhook(c.next) && c.route != earlyRoute && storage != crd.StorageVersion(c.live):
		// Until the new webhook runs, nothing is known to write the new version.
		interim = withStorage(interim, crd.StorageVersion(c.live))
	}
	if old, next := conversionService(o.write.Live), conversionService(want); e.moving() && old.Name != "" && next.Name != "" && old != next && c.route != lateRoute {
		interim = withConversionOf(interim, o.write.Live)
	}
	if interim != want {
		o.interim = interim
	}
}

func withStorage(definition *unstructured.Unstructured, storage string) *unstructured.Unstructured {
	out := definition.DeepCopy()
	crd.SetStorage(out, storage)
	return out
}
