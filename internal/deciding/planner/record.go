package planner

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// revises reports whether the run writes a revision.
func (d *Draft) revises() bool {
	deployed := d.in.History.Deployed()
	return deployed == nil || d.unfinished() || len(d.doomed()) > 0 || len(d.copies)+len(d.repoints) > 0 ||
		slices.ContainsFunc(d.items, (*item).writes) || !sameRecord(deployed, d.compose(deployed.Extra.Oversized))
}

// sameRecord compares by meaning, since Helm's versions lay text out differently.
func sameRecord(stored, next *model.Record) bool {
	a, b := stored.Chart.Metadata, next.Chart.Metadata
	oldValues, _ := json.Marshal(stored.Config) // JSON makes 1 and 1.0 alike, as storage does
	newValues, _ := json.Marshal(next.Config)
	return a.Name == b.Name && a.Version == b.Version && a.AppVersion == b.AppVersion &&
		(len(stored.Config)+len(next.Config) == 0 || string(oldValues) == string(newValues)) &&
		stored.Info.Notes == next.Info.Notes && stored.Extra.OnlyCRDs == next.Extra.OnlyCRDs &&
		slices.Equal(stored.Extra.OutsideManifest, next.Extra.OutsideManifest) && maps.Equal(stored.Labels, next.Labels) &&
		sameObjects(stored.Objects, next.Objects) && slices.EqualFunc(stored.Hooks, next.Hooks, sameHook)
}

func sameObjects(a, b []model.Object) bool {
	index := func(objects []model.Object) map[model.ObjectID]model.Object {
		byID := map[model.ObjectID]model.Object{}
		for _, o := range objects {
			byID[o.ID] = o
		}
		return byID
	}
	return maps.EqualFunc(index(a), index(b), func(a, b model.Object) bool {
		return a.Text == b.Text || reflect.DeepEqual(a.Body.Object, b.Body.Object)
	})
}

func sameHook(a, b *helm.Hook) bool {
	if strings.TrimSpace(a.Manifest) == strings.TrimSpace(b.Manifest) {
		return true
	}
	old, oldErr := manifest.Parser{}.Stored(a.Manifest)
	next, nextErr := manifest.Parser{}.Stored(b.Manifest)
	return oldErr == nil && nextErr == nil && sameObjects(old, next)
}

// record returns the revision to write, made to fit.
func (d *Draft) record() *model.Record {
	r := d.compose(false)
	r.Manifest = manifest.Join(r.Objects)
	if d.in.Storage.Empty() || release.Fits(r) {
		return r
	}
	r = d.compose(true)
	r.Manifest = manifest.Join(r.Objects)
	if release.Fits(r) {
		d.add(check.RecordSize.Warn(whole,
			"The release record would pass 1 MiB, so CRD bodies and the chart's files are left out of it. "+
				"Plain Helm will not show, roll back or delete these CRDs, and its own upgrade would be too large to store.", ""))
	} else {
		d.add(check.RecordSize.Block(whole, "The release record would pass 1 MiB even without its CRDs and the chart's files.",
			"split the source into two releases."))
	}
	return r
}

// compose builds the next record, but for its Manifest.
func (d *Draft) compose(oversized bool) *model.Record {
	source, history, base := d.in.Source, d.in.History, d.in.History.Base()
	r := &model.Record{
		Release: &helm.Release{
			Name: d.release.Name, Namespace: d.release.Namespace, Version: history.Next(),
			Chart: source.Chart, Config: source.Values, ApplyMethod: string(helm.ApplyMethodServerSideApply),
			Info: &helm.Info{FirstDeployed: d.in.Now, LastDeployed: d.in.Now, Notes: source.Notes},
		},
		Extra: model.Extra{Format: release.Format, Install: history.Fresh(), Oversized: oversized},
	}
	if d.clientSide {
		r.ApplyMethod = string(helm.ApplyMethodClientSideApply)
	}
	if previous := d.base(); previous != nil {
		r.Labels, r.Info.FirstDeployed = previous.Labels, previous.Info.FirstDeployed
	}
	if d.in.Mode != Undo {
		r.Labels = labels.Merge(r.Labels, d.in.Labels)
	}
	for _, h := range source.Hooks {
		r.Hooks = append(r.Hooks, h.Spec)
	}
	if d.in.Half == OnlyCRDs {
		r.Hooks, r.Info.Notes, r.Extra.OnlyCRDs = nil, "", base == nil || base.Extra.OnlyCRDs
		if base != nil {
			r.Hooks, r.Info.Notes = base.Hooks, base.Info.Notes
		}
	}
	if target := d.in.Target; target != nil {
		r.Extra.Restores, r.Extra.Install, r.Extra.OnlyCRDs = target.Version, target.WasInstall(), target.Extra.OnlyCRDs
	}
	if d.in.Mode == Undo {
		r.Version, r.Extra.Undo = history.Latest().Version+1, true
	}
	if oversized {
		slim := *r.Chart
		slim.Templates, slim.Files = nil, nil
		r.Chart = &slim
	}
	r.Extra.Revision = r.Version
	d.list(r)
	d.noteProgress(r)
	return r
}

// list fills in the objects that the record claims.
func (d *Draft) list(r *model.Record) {
	var objects []model.Object
	for _, it := range d.items {
		if !it.unlisted && !it.Foreign {
			objects = append(objects, it.Object)
		}
		if it.change != nil && it.change.ahead {
			r.Extra.NewerCRDs = append(r.Extra.NewerCRDs, it.ID.Name)
		}
	}
	if base := d.in.History.Base(); base != nil {
		for _, o := range holdings(base) {
			it := d.find(o.ID)
			untouched := !d.takes(crdHalf(o)) || d.in.Mode == Rollback && crdHalf(o) && it == nil
			if (untouched || it != nil && it.change != nil && it.change.stays) && base.Lists(o.ID) {
				objects = append(objects, o)
			}
		}
		if !d.takes(true) {
			r.Extra.NewerCRDs = base.Extra.NewerCRDs
		}
	}
	for _, o := range objects {
		if o.OutsideManifest || r.Extra.Oversized && model.Is(o.ID, model.CRD) {
			r.Extra.OutsideManifest = append(r.Extra.OutsideManifest, o.ID)
		} else {
			r.Objects = append(r.Objects, manifest.Protect(o))
		}
	}
	manifest.Sort(r.Objects)
	slices.SortFunc(r.Extra.OutsideManifest, model.CompareIDs)
}

// noteProgress stores what a run that resumes or undoes this one can no longer see.
func (d *Draft) noteProgress(r *model.Record) {
	extra := &r.Extra
	interrupted := d.in.History.Interrupted()
	if interrupted != nil {
		extra.Existed = slices.Clone(interrupted.Extra.Existed)
		extra.Copied = slices.Clone(interrupted.Extra.Copied)
		extra.Taken = slices.Clone(interrupted.Extra.Taken)
	}
	for _, it := range d.items {
		begun := interrupted.Lists(it.ID) || interrupted != nil && slices.Contains(interrupted.Extra.Leftover, it.ID)
		seen := d.seen.Objects[it.ID]
		if (seen.Object != nil || seen.Err != nil) && (!begun || it.action == adopt) && !d.in.History.Deployed().Lists(it.ID) {
			extra.Existed = append(extra.Existed, it.ID)
		}
		if it.change != nil && it.change.route == lateRoute {
			extra.Converting = append(extra.Converting, it.ID.Name)
		}
		if it.writes() && it.former.Name != "" {
			extra.Taken = append(extra.Taken, model.Taken{From: it.former, Object: it.ID})
		}
	}
	for _, secret := range d.copies {
		extra.Copied = append(extra.Copied, model.IDOf(secret))
	}
	if !d.in.History.Living() {
		return
	}
	for _, old := range d.in.History.Current {
		for _, o := range holdings(old) {
			settled := old == d.in.History.Deployed() && old.Lists(o.ID)
			if !settled && !o.OutsideManifest && !model.HoldsData(o.ID) && !r.Lists(o.ID) && !slices.Contains(extra.Leftover, o.ID) {
				extra.Leftover = append(extra.Leftover, o.ID)
			}
		}
	}
}

// noteKeeping says where the run protects more than the source asks, or changes how.
func (d *Draft) noteKeeping() {
	var added []model.ObjectID
	for _, it := range d.items {
		if it.KeepAdded && !it.OutsideManifest && !it.idle {
			added = append(added, it.ID)
		}
		if _, listed := d.base().Find(it.ID); listed && it.OutsideManifest && !it.idle {
			d.add(check.Kept.Note(it.ID, "It moves out of the templates, and stays with all its objects."))
		}
	}
	if len(added) > 0 && d.in.Mode == Apply {
		finding := check.KeepAdded.Note(whole, fmt.Sprintf("The source does not ask Helm to keep %s, so refit does. Only `refit uninstall --purge` deletes CRDs.",
			model.FewPaths(added)))
		finding.Affected = added
		d.add(finding)
	}
}
