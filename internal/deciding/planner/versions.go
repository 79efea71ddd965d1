package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func (o object) changesSpec() bool { return o.writes() && o.change.differs }

// servedByBoth returns a version that clients can move to before the change and keep after it, or "".
func (c crdChange) servedByBoth() string {
	for _, v := range append([]string{crd.StorageVersion(c.next)}, crd.Versions(c.next)...) {
		if crd.Serves(c.next, v) && (c.live == nil || crd.Serves(c.live, v)) {
			return v
		}
	}
	return ""
}

// checkOneWay finds the CRDs that stop serving the version that the deployed operator stores, and so most likely uses.
func checkOneWay(e env, objs objects) {
	for _, o := range objs.where(object.changesSpec) {
		if old := crd.StorageVersion(o.change.live); e.base() != nil && slices.Contains(o.change.unserved, old) {
			e.Add(check.OneWay.Warn(o.ID,
				fmt.Sprintf("This upgrade is one-way: %s, which revision %d uses, is no longer served, and no rollback brings it back.", old, e.base().Version),
				"try it on another cluster first, or go through a release in between that serves "+old+" and "+crd.StorageVersion(o.change.next)+"."))
		}
	}
}

// checkStorageLeft finds the CRDs whose storedVersions will list an old version after the run.
func checkStorageLeft(e env, objs objects) {
	for _, o := range objs.where(object.changesSpec) {
		c := o.change
		stored := crd.Stored(c.live)
		switch {
		case c.route == earlyRoute:
			stored = []string{c.target}
		case c.route != noRoute:
			continue
		}
		storage := crd.StorageVersion(c.next)
		if stored = slices.DeleteFunc(stored, func(v string) bool { return v == storage || slices.Contains(c.dropped, v) }); len(stored) > 0 {
			e.Add(check.StaleStorage.Because("Their storedVersions keep an old version, so plain Helm fails on the release that drops it.").Warn(o.ID,
				fmt.Sprintf("Its storedVersions keep %s beside %s, so plain Helm fails on the release that drops that.", strings.Join(stored, ", "), storage),
				"after the upgrade: "+model.Command("refit", "migrate", o.ID.Name)))
		}
	}
}

// checkManifests blocks on the objects from files that could no longer be applied.
func checkManifests(e env, objs objects, files []model.Object) {
	for _, o := range objs.where(func(o object) bool { return o.isCRD() && !o.leftAlone() }) {
		c := o.change
		for _, version := range crd.Versions(cmp.Or(c.live, c.next)) {
			kind := c.kind().WithVersion(version)
			ids := model.IDs(slices.DeleteFunc(slices.Clone(files), func(file model.Object) bool { return file.Body.GroupVersionKind() != kind }))
			if len(ids) == 0 || crd.Serves(c.next, version) {
				continue
			}
			fix := "change their apiVersion to " + kind.Group + "/" + c.servedByBoth() + " first."
			if c.live != nil && c.servedByBoth() == "" {
				fix = inBetween(c) + ", and change their apiVersion there."
			}
			e.Add(check.VersionUnserved.At("apiVersion").Of(ids).Block(o.ID,
				fmt.Sprintf("%s will not be served, so these manifests could no longer be applied: %s.", kind.GroupVersion(), model.FewPaths(ids)), fix))
		}
	}
}

// checkShadows finds the CRDs that the source has abandoned for a namesake in another group.
func checkShadows(e env, objs objects) {
	var own []model.ObjectID // read only when it is needed, since that parses the stored crds/
	for _, o := range objs.where(object.isCRD) {
		next := model.KindOf(o.Body)
		for _, old := range e.Catalog.Kinds {
			id := model.NewID(model.CRD, "", old.Resource+"."+old.Group)
			if !e.Catalog.Shadows(old, next) || objs.find(id) != nil {
				continue
			}
			if own == nil {
				own = append([]model.ObjectID{}, OwnCRDs(e.History)...)
			}
			if slices.Contains(own, id) {
				e.Add(check.Shadowing(old, next))
			}
		}
	}
}
