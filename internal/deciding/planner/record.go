package planner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crdchange"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/release"
)

// changes reports whether the run writes a revision.
func changes(e pass.Env, o outline.Outline, next *model.Record) bool {
	deployed := e.Deployed
	if deployed != nil && deployed.Extra.Oversized {
		next = slim(next)
	}
	return deployed == nil || e.Stopped() || len(o.Pruning.Deletions)+len(o.Copies)+len(o.Repoints) > 0 ||
		slices.ContainsFunc(o.Objects.Manifest(), func(o outline.Object) bool { return o.Writes() && !expired(deployed, o) || o.Is(outline.Blocked) }) ||
		!sameRecord(deployed, next)
}

// expired reports whether an object is a Job of the deployed revision that its TTL has removed.
func expired(deployed *model.Record, o outline.Object) bool {
	stored, _ := deployed.Find(o.ID)
	return o.Is(outline.Create) && o.Expires() && reflect.DeepEqual(stored.Body, o.Body)
}

// sameRecord compares by meaning, since Helm's versions lay text out differently. Where a chart renders
// otherwise at the same version and values, only what Helm reads from a manifest without the cluster counts.
func sameRecord(stored, next *model.Record) bool {
	a := stored.Chart.Metadata
	b := next.Chart.Metadata
	oldValues, _ := json.Marshal(stored.Config) // JSON makes 1 and 1.0 alike, as storage does
	newValues, _ := json.Marshal(next.Config)
	alike := sameHandling
	if b.Version == model.NoVersion {
		alike = sameContent
	}
	return a.Name == b.Name && a.Version == b.Version && a.AppVersion == b.AppVersion &&
		(len(stored.Config)+len(next.Config) == 0 || string(oldValues) == string(newValues)) &&
		stored.Extra.OnlyCRDs == next.Extra.OnlyCRDs &&
		slices.Equal(stored.Extra.OutsideManifest, next.Extra.OutsideManifest) && maps.Equal(stored.Labels, next.Labels) &&
		sameObjects(stored.Objects, next.Objects, alike) && slices.EqualFunc(stored.Hooks, next.Hooks, sameHook)
}

func sameContent(a, b model.Object) bool {
	return a.Text == b.Text || reflect.DeepEqual(a.Body.Object, b.Body.Object)
}

func sameHandling(a, b model.Object) bool {
	return a.Body.GetAPIVersion() == b.Body.GetAPIVersion() && manifest.Keeps(a.Body) == manifest.Keeps(b.Body)
}

func sameObjects(a, b []model.Object, alike func(a, b model.Object) bool) bool {
	index := func(objects []model.Object) map[model.ObjectID]model.Object {
		byID := map[model.ObjectID]model.Object{}
		for _, o := range objects {
			byID[o.ID] = o
		}
		return byID
	}
	return maps.EqualFunc(index(a), index(b), alike)
}

func sameHook(a, b *helm.Hook) bool {
	if strings.TrimSpace(a.Manifest) == strings.TrimSpace(b.Manifest) {
		return true
	}
	old, oldErr := manifest.Parser{}.Stored(a.Manifest)
	next, nextErr := manifest.Parser{}.Stored(b.Manifest)
	return oldErr == nil && nextErr == nil && sameObjects(old, next, sameContent)
}

// withManifest returns a record with its Manifest, and reports whether it can be stored.
func withManifest(e pass.Env, r *model.Record) (_ *model.Record, fits bool) {
	out := *r
	stored := *r.Release
	out.Release = &stored
	stored.Manifest = manifest.Join(r.Objects)
	return &out, e.Storage.Empty() || release.Fits(&out)
}

// fitRecord returns the revision to write, made to fit.
func fitRecord(e pass.Env, r *model.Record) *model.Record {
	if r, fits := withManifest(e, r); fits {
		return r
	}
	r, fits := withManifest(e, slim(r))
	if fits {
		e.Add(check.RecordSize.Warn(pass.Whole, "The release record would pass 1 MiB, so CRD bodies and the chart's files are left out of it. "+
			"Plain Helm will not show, roll back or delete these CRDs, and its own upgrade would be too large to store.", ""))
	} else {
		e.Add(check.RecordSize.Block(pass.Whole, "The release record would pass 1 MiB even without its CRDs and the chart's files.", "split the source into two releases."))
	}
	return r
}

// slim returns a record without its CRDs' bodies and the chart's files.
func slim(r *model.Record) *model.Record {
	out := *r
	stored := *r.Release
	chart := *r.Chart
	out.Release = &stored
	stored.Chart = &chart
	chart.Templates = nil
	chart.Files = nil
	out.SetObjects(slices.DeleteFunc(slices.Clone(r.Objects), model.Object.AmongCRDs))
	out.Extra.Serves = map[string][]string{}
	for id, versions := range release.ServedBy(r) {
		out.Extra.Serves[id.Name] = versions
	}
	out.Extra.Oversized = true
	out.Extra.OutsideManifest = slices.Compact(slices.SortedFunc(slices.Values(append(r.CRDs(), r.Extra.OutsideManifest...)), model.CompareIDs))
	return &out
}

// compose builds the next record, but for its Manifest. It carries over the objects that the run does not deal with.
func compose(e pass.Env, o outline.Outline, carried func(model.Object) bool) *model.Record {
	source := e.Source
	base := e.Base
	r := &model.Record{
		Release: &helm.Release{
			Name: e.Release.Name, Namespace: e.Release.Namespace, Version: e.Next,
			Chart: source.Chart, Config: source.Values, ApplyMethod: string(helm.ApplyMethodServerSideApply),
			Info: &helm.Info{FirstDeployed: e.Now, LastDeployed: e.Now, Notes: source.Notes},
		},
		Extra:            model.Extra{Format: release.Format, Revision: e.Next, Install: e.Install, Inherited: e.Inherited(source)},
		StorageNamespace: e.History.StorageNamespace,
	}
	if slices.ContainsFunc(o.Objects, func(o outline.Object) bool { return o.ClientSide }) {
		r.ApplyMethod = string(helm.ApplyMethodClientSideApply)
	}
	if previous := e.Previous; previous != nil {
		r.Labels = previous.Labels
		r.Info.FirstDeployed = previous.Info.FirstDeployed
	}
	r.Labels = labels.Merge(r.Labels, e.Labels)
	maps.DeleteFunc(r.Labels, func(key, _ string) bool { return e.Labels[key] == "null" })
	for _, h := range source.Hooks {
		r.Hooks = append(r.Hooks, h.Spec)
	}
	if e.Scope == pass.OnlyCRDs {
		r.Hooks = nil
		r.Info.Notes = ""
		r.Extra.OnlyCRDs = base == nil || base.Extra.OnlyCRDs
		if base != nil {
			r.Hooks = base.Hooks
			r.Info.Notes = base.Info.Notes
		}
	}
	list(e, r, o.Objects.Manifest(), carried)
	noteProgress(e, r, o)
	return r
}

// list fills in the objects that the record claims.
func list(e pass.Env, r *model.Record, objs outline.Objects, carried func(model.Object) bool) {
	var all []model.Object
	for _, o := range objs {
		if o.Recorded() && o.Restores == nil {
			all = append(all, manifest.With(o.Object, cmp.Or(o.Fitted, o.Body)))
		}
		if o.Newer {
			r.Extra.NewerCRDs = append(r.Extra.NewerCRDs, o.ID.Name)
		}
	}
	if base := e.Previous; base != nil {
		wanted := objs.ByID()
		for _, old := range base.Holdings() {
			if o := wanted[old.ID]; (o == nil && carried(old) && base == e.Base || o != nil && o.Is(outline.StaysLive)) && base.Lists(old.ID) {
				all = append(all, old)
			}
		}
		if e.Scope == pass.SkipCRDs {
			r.Extra.NewerCRDs = base.Extra.NewerCRDs
		}
		if len(r.Extra.NewerCRDs) > 0 {
			r.Extra.Older = history.Digests(base, e.Catalog.Minor())
		}
	}
	var listed []model.Object
	for _, o := range all {
		if o.OutsideManifest {
			r.Extra.OutsideManifest = append(r.Extra.OutsideManifest, o.ID)
			noteServed(e, r, o, objs)
		} else {
			listed = append(listed, manifest.Protect(o))
		}
	}
	manifest.Sort(listed)
	r.SetObjects(listed)
	slices.SortFunc(r.Extra.OutsideManifest, model.CompareIDs)
}

// noteServed stores the versions of a CRD that the manifest leaves out, as the source has it, for a later rollback.
func noteServed(e pass.Env, r *model.Record, o model.Object, objs outline.Objects) {
	var versions []string
	if wanted := objs.Find(o.ID); wanted != nil && wanted.IsCRD() {
		versions = model.KindOf(wanted.Body).Versions
	} else if base := e.Previous; base != nil {
		versions = base.Extra.Serves[o.ID.Name]
	}
	if len(versions) > 0 {
		if r.Extra.Serves == nil {
			r.Extra.Serves = map[string][]string{}
		}
		r.Extra.Serves[o.ID.Name] = versions
	}
}

// noteProgress stores what a run that resumes or undoes this one can no longer see.
func noteProgress(e pass.Env, r *model.Record, planned outline.Outline) {
	extra := &r.Extra
	interrupted := e.Resumed
	if interrupted != nil {
		extra.Existed = slices.Clone(interrupted.Extra.Existed)
		extra.Copied = slices.Clone(interrupted.Extra.Copied)
		extra.Taken = slices.Clone(interrupted.Extra.Taken)
		extra.From = interrupted.Extra.From
	}
	if e.Moving() {
		extra.From = e.From.Release
	}
	for _, o := range planned.Objects.Manifest() {
		begun := interrupted.Lists(o.ID) || interrupted != nil && slices.Contains(interrupted.Extra.Leftover, o.ID)
		if (o.Live != nil || o.Unread != nil) && (!begun || o.Is(outline.Adopt)) && !e.Deployed.Lists(o.ID) {
			extra.Existed = append(extra.Existed, o.ID)
		}
		if o.Change.Route == crdchange.ByNewWebhook {
			extra.Converting = append(extra.Converting, o.ID.Name)
		}
		if o.Writes() && o.Former.Name != "" {
			extra.Taken = append(extra.Taken, model.Taken{From: o.Former, Object: o.ID})
		}
	}
	for _, secret := range planned.Copies {
		extra.Copied = append(extra.Copied, model.IDOf(secret))
	}
	extra.Leftover = e.Leftover(r)
}

// keepAdded lists the objects of the manifest that refit, not the source, asks Helm to keep.
func keepAdded(objs outline.Objects) (ids []model.ObjectID) {
	for _, o := range objs.Manifest() {
		if o.KeepAdded && !o.OutsideManifest {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

func noteKeepAdded(e pass.Env, objs outline.Objects) {
	if added := keepAdded(objs.Active()); len(added) > 0 {
		e.Add(check.KeepAdded.Of(added).Note(pass.Whole,
			fmt.Sprintf("The source does not ask Helm to keep %s, so refit does. Only a purge deletes CRDs.", model.FewPaths(added))))
	}
}

func noteLeftTemplates(e pass.Env, objs outline.Objects) {
	for _, o := range objs {
		if o.OutsideManifest && o.Write.Previous != nil && !o.LeftAlone() {
			e.Add(check.Kept.Note(o.ID, "It moves out of the templates, and stays with all its objects."))
		}
	}
}
