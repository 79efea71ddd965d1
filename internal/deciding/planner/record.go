package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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

// withManifest returns a record with its Manifest, and reports whether it can be stored.
func withManifest(e pass.Env, r *model.Record) (_ *model.Record, fits bool) {
	r = r.Copy()
	r.Manifest = manifest.Join(r.Objects)
	return r, e.Storage.Empty() || release.Fits(r)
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
	out := r.Copy()
	out.Chart = new(*r.Chart)
	out.Chart.Templates = nil
	out.Chart.Files = nil
	out.SetObjects(slices.DeleteFunc(slices.Clone(r.Objects), model.Object.AmongCRDs))
	out.Extra.Serves = map[string][]string{}
	for id, versions := range release.ServedBy(r) {
		out.Extra.Serves[id.Name] = versions
	}
	out.Extra.Oversized = true
	out.Extra.OutsideManifest = slices.Compact(slices.SortedFunc(slices.Values(append(r.CRDs(), r.Extra.OutsideManifest...)), model.CompareIDs))
	return out
}

// compose builds the next record, but for its Manifest. It carries over the objects that the run does not deal with.
func compose(e pass.Env, o outline.Outline, carried func(model.Object) bool) *model.Record {
	source := e.Source
	r := &model.Record{
		Release: &helm.Release{
			Name: e.Release.Name, Namespace: e.Release.Namespace, Version: e.Next,
			Chart: source.Chart, Config: source.Values, ApplyMethod: string(helm.ApplyMethodServerSideApply),
			Info: &helm.Info{FirstDeployed: e.Now, LastDeployed: e.Now, Notes: source.Notes},
		},
		Extra:            model.Extra{Format: release.Format, Revision: e.Next, Install: e.Install, Inherited: e.Inherited(source), Serves: map[string][]string{}},
		StorageNamespace: e.History.StorageNamespace,
	}
	if slices.ContainsFunc(o.Objects, func(o outline.Object) bool { return o.ClientSide }) {
		r.ApplyMethod = string(helm.ApplyMethodClientSideApply)
	}
	if previous := e.Previous; previous != nil {
		r.Labels = previous.Labels
		r.Info.FirstDeployed = previous.Info.FirstDeployed
	}
	if e.AsHelm && !e.Moving() {
		r.Labels = helmsLabels(e)
	}
	r.Labels = labels.Merge(r.Labels, e.Labels)
	maps.DeleteFunc(r.Labels, func(key, _ string) bool { return e.Labels[key] == "null" })
	for _, h := range source.Hooks {
		r.Hooks = append(r.Hooks, h.Spec)
	}
	if e.Scope == pass.OnlyCRDs {
		base := cmp.Or(e.Base, &model.Record{Release: &helm.Release{Info: &helm.Info{}}, Extra: model.Extra{OnlyCRDs: true}})
		r.Hooks = base.Hooks
		r.Info.Notes = base.Info.Notes
		r.Extra.OnlyCRDs = base.Extra.OnlyCRDs
	}
	list(e, r, o.Objects.Manifest(), carried)
	noteProgress(e, r, o)
	return r
}

// helmsLabels are those that Helm carries over: the newest revision's, and none into an install.
func helmsLabels(e pass.Env) map[string]string {
	if e.Install {
		return nil
	}
	return e.Latest.Labels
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
		for _, name := range base.Extra.NewerCRDs {
			if e.Scope.SkipsFolder() && wanted[model.NewID(model.CRD, "", name)] == nil {
				r.Extra.NewerCRDs = append(r.Extra.NewerCRDs, name)
			}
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
	for _, obj := range planned.Copies {
		extra.Copied = append(extra.Copied, model.IDOf(obj))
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
