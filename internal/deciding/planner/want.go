package planner

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// crdHalf reports whether an object belongs to the half that --only-crds takes.
func crdHalf(o model.Object) bool { return o.OutsideManifest || model.Is(o.ID, model.CRD) }

// takes reports whether the run deals with that half of the release.
func (d *Draft) takes(crds bool) bool {
	return d.in.Half == Whole || crds == (d.in.Half == OnlyCRDs)
}

// events returns the hook events before and after the release's objects.
func (d *Draft) events() (pre, post helm.HookEvent) {
	switch {
	case d.in.NoHooks || d.in.Half == OnlyCRDs || d.in.Mode == Undo || d.in.Mode == Check:
		return "", ""
	case d.in.Mode == Uninstall:
		return helm.HookPreDelete, helm.HookPostDelete
	case d.in.Mode == Rollback:
		return helm.HookPreRollback, helm.HookPostRollback
	case d.in.History.Fresh():
		return helm.HookPreInstall, helm.HookPostInstall
	}
	return helm.HookPreUpgrade, helm.HookPostUpgrade
}

// want picks the source's objects and hooks that this run is about.
func (d *Draft) want() {
	objects := slices.Clone(d.in.Source.Objects)
	pre, post := d.events()
	for _, h := range d.in.Source.Hooks {
		switch {
		case model.Is(h.ID, model.CRD):
			// A CRD is checked and upgraded as one, whatever its annotations.
			listed := slices.ContainsFunc(objects, func(o model.Object) bool { return o.ID == h.ID })
			if deploys(h.Spec) && !listed && !d.in.NoHooks {
				h.OutsideManifest = true
				objects = append(objects, h.Object)
			}
		case slices.Contains(h.Spec.Events, pre) || slices.Contains(h.Spec.Events, post):
			d.hooks = append(d.hooks, &item{Object: h.Object, hook: h.Spec})
		}
	}
	if d.in.Mode == Uninstall {
		return
	}
	for _, o := range objects {
		needless := d.in.Mode == Check && !d.in.Offline && !model.Is(o.ID, model.CRD) && !model.Custom(o.ID)
		if !d.takes(crdHalf(o)) || needless {
			continue
		}
		d.items = append(d.items, &item{Object: o})
	}
	if d.in.Mode != Migrate {
		d.fitCRDs()
	}
}

func deploys(hook *helm.Hook) bool {
	return slices.ContainsFunc(hook.Events, func(e helm.HookEvent) bool {
		return e == helm.HookPreInstall || e == helm.HookPostInstall || e == helm.HookPreUpgrade || e == helm.HookPostUpgrade
	})
}

// Reads returns what must be observed for Consider.
func (d *Draft) Reads() Reads {
	reads := Reads{Objects: map[model.ObjectID]string{}, Known: []model.ReleaseID{d.release}, Converted: d.moving(), Webhooks: d.in.Mode == Uninstall}
	read := func(ids ...model.ObjectID) {
		for _, id := range ids {
			reads.Objects[id] = ""
		}
	}
	if d.moving() {
		reads.Known = append(reads.Known, d.in.From.Release)
	}
	for _, r := range d.removals {
		if !r.lasting || d.in.Prepare || d.in.Mode == Uninstall && model.Is(r.id, model.CRD) {
			read(r.id)
		}
	}
	reads.Claimed = d.ownCRDs()
	read(reads.Claimed...)
	read(d.namespaces()...)
	read(d.switchedCRDs()...)
	read(d.newClaims()...)
	read(d.handedBack()...)
	for _, it := range d.all() {
		if it.ID.Name == "" {
			continue
		}
		read(it.ID)
		if d.release.Name != "" {
			reads.Claimed = append(reads.Claimed, it.ID)
		}
		if gvk := it.Body.GroupVersionKind(); d.in.Catalog.Serves(gvk) {
			reads.Objects[it.ID] = gvk.Version
		}
		if model.RollsPods(it.ID) && it.hook == nil && (d.unfinished() || d.in.Prepare) {
			reads.Orphans = append(reads.Orphans, it.ID)
		}
	}
	return reads
}

// unfinished reports whether the newest revision did not end as deployed.
func (d *Draft) unfinished() bool {
	return d.in.History.Living() && d.in.History.Latest() != d.in.History.Deployed()
}
