package planner

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/source"
	"github.com/refit-k8s/refit/internal/seeded"
	"github.com/refit-k8s/refit/internal/showing/redact"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var (
	ours, theirs = model.ReleaseID{Namespace: "ns", Name: "ours"}, model.ReleaseID{Namespace: "ns", Name: "theirs"}
	catalog, _   = source.OfflineCatalog("")
	someChart    = &chart.Chart{Metadata: &chart.Metadata{Name: "c"}}
)

func object(kind schema.GroupKind) model.Object {
	id := catalog.Place(model.NewID(kind, "", "as.b.c"), "ns")
	body := &unstructured.Unstructured{}
	body.SetGroupVersionKind(kind.WithVersion("v1"))
	body.SetName(id.Name)
	if kind == model.CRD {
		body.Object["spec"] = map[string]any{
			"group": "b.c", "scope": "Namespaced", "names": map[string]any{"kind": "A", "plural": "as"},
			"versions": []any{map[string]any{"name": "v1", "served": true, "storage": true}},
		}
	}
	return manifest.With(model.Object{ID: id}, body)
}

func deployed(id model.ReleaseID, objects ...model.Object) *model.History {
	record := &model.Record{Objects: objects, Release: &helm.Release{
		Name: id.Name, Namespace: id.Namespace, Version: 1, Chart: someChart, Info: &helm.Info{Status: common.StatusDeployed},
	}}
	return &model.History{Release: id, Heads: []model.Head{{Revision: 1, Status: common.StatusDeployed}}, Current: []*model.Record{record}}
}

// makePlan plans against a server that accepts every dry run.
func makePlan(in Input, seen Observed) *model.Plan {
	in.Catalog, in.Storage, in.Secrets = catalog, model.Secret, &redact.Secrets{}
	seen.Objects[model.NewID(model.Namespace, "", "ns")] = Sighting{Object: object(model.Namespace).Body}
	d := New(in)
	d.Consider(seen)
	p := d.Finish()
	d.Conclude(p, Review{})
	return p
}

// The rows of the ownership table in docs/helm.md.
func TestOwnership(t *testing.T) {
	marked := func(id model.ReleaseID) func(*unstructured.Unstructured) *unstructured.Unstructured {
		return func(obj *unstructured.Unstructured) *unstructured.Unstructured { return release.Mark(obj, id) }
	}
	flux := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		obj.SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/name": "infra"})
		return obj
	}
	both := []model.Object{object(model.CRD), object(model.ConfigMap)}
	for name, c := range map[string]struct {
		mark       func(*unstructured.Unstructured) *unstructured.Unstructured
		owner      Owner
		from       *model.History
		crd, other string
	}{
		"this release":        {mark: marked(ours), crd: "update", other: "update"},
		"the one that moves":  {mark: marked(theirs), from: deployed(theirs, both...), crd: "adopt", other: "adopt"},
		"a release lists it":  {mark: marked(theirs), owner: Owner{History: deployed(theirs, both...)}, crd: "crd-shared", other: "owned-elsewhere"},
		"flux":                {mark: flux, crd: "crd-shared", other: "owned-elsewhere"},
		"no longer listed":    {mark: marked(theirs), owner: Owner{History: deployed(theirs)}, crd: "adopt", other: "adopt"},
		"the release is gone": {mark: marked(theirs), owner: Owner{History: &model.History{}}, crd: "adopt", other: "adopt"},
		"records unreadable":  {mark: marked(theirs), owner: Owner{Err: errors.New("no")}, crd: "crd-shared", other: "unreadable"},
		"nobody":              {mark: (*unstructured.Unstructured).DeepCopy, crd: "adopt", other: "unowned"},
	} {
		for i, want := range []string{c.crd, c.other} {
			o, live := both[i], c.mark(both[i].Body.DeepCopy())
			o.Body = o.Body.DeepCopy()
			o.Body.SetLabels(map[string]string{"new": "label"})
			p := makePlan(
				Input{History: &model.History{Release: ours}, From: c.from, Source: &model.Rendered{Chart: someChart, Objects: []model.Object{o}}},
				Observed{Objects: map[model.ObjectID]Sighting{o.ID: {Object: live}}, Owners: map[model.ReleaseID]Owner{theirs: c.owner}})
			var got []string
			for _, change := range p.Changes {
				got = append(got, change.Action)
			}
			for _, f := range p.Findings {
				if f.Object == o.ID {
					got = append(got, f.Check)
				}
			}
			if !slices.Equal(got, []string{want}) {
				t.Errorf("%s, %s: got %v, want %s", name, o.ID.Kind, got, want)
			}
		}
	}
}

func TestOldServerIsTheOnlyFinding(t *testing.T) {
	old, _ := source.OfflineCatalog("1.21.9")
	d := New(Input{
		Catalog: old, Secrets: &redact.Secrets{}, History: &model.History{Release: ours},
		Source: &model.Rendered{Chart: someChart, Objects: []model.Object{object(model.ConfigMap)}},
	})
	probes := d.Consider(Observed{})
	p := d.Finish()
	d.Conclude(p, Review{})
	if len(probes.DryRuns) > 0 || p.Status != model.Blocked || len(p.Findings) != 1 || p.Findings[0].Check != "server-version" {
		t.Errorf("got %+v", p.Findings)
	}
}

// Whatever the record, the source and the cluster hold: nothing that holds data
// is deleted, nor anything of another owner, nor anything before the commit
// point; a Secret is backed up first; and what could not be read blocks.
func TestPlansKeepThePromises(t *testing.T) {
	kinds := []schema.GroupKind{model.CRD, model.Namespace, model.PersistentVolume, model.PVC, model.Secret, model.ConfigMap, model.Deployment}
	rapid.Check(t, func(t *rapid.T) {
		in := Input{Mode: rapid.SampledFrom([]Mode{Apply, Uninstall}).Draw(t, "mode"), Source: &model.Rendered{Chart: someChart}}
		seen := Observed{Objects: map[model.ObjectID]Sighting{}, Owners: map[model.ReleaseID]Owner{theirs: {History: &model.History{}}}}
		var listed []model.Object
		unknown := false
		for i, kind := range kinds {
			o := object(kind)
			live := release.Mark(o.Body, rapid.SampledFrom([]model.ReleaseID{ours, ours, theirs}).Draw(t, "owner"))
			live.SetUID(types.UID(fmt.Sprint(i)))
			live.SetNamespace(o.ID.Namespace)
			seen.Objects[o.ID] = rapid.SampledFrom([]Sighting{{Object: live}, {Object: live}, {Object: live}, {}, {Err: errors.New("no")}}).Draw(t, "sighting")
			isListed, isWanted := rapid.Bool().Draw(t, "listed"), rapid.Bool().Draw(t, "wanted") && in.Mode == Apply
			if isListed {
				listed = append(listed, o)
			}
			if isWanted {
				in.Source.Objects = append(in.Source.Objects, manifest.Protect(o))
			}
			unknown = unknown || seen.Objects[o.ID].Err != nil && (isWanted || isListed && !model.HoldsData(o.ID))
		}
		in.History = deployed(ours, listed...)
		p := makePlan(in, seen)
		if unknown != (p.Status == model.Blocked) {
			t.Fatalf("unknown is %v, and the plan is %s: %v", unknown, p.Status, p.Findings)
		}
		var saved []model.ObjectID
		for i, stage := range slices.Concat(p.Stages, p.Commit) {
			for _, step := range stage.Steps {
				if backup, ok := step.(model.Backup); ok {
					saved = backup.Objects
				}
				deletes, _ := step.(model.Delete)
				for _, del := range deletes.Objects {
					if model.HoldsData(del.ID) || i < len(p.Stages) || release.Marked(seen.Objects[del.ID].Object) != ours ||
						model.Is(del.ID, model.Secret) && !slices.Contains(saved, del.ID) {
						t.Fatalf("stage %d deletes %s", i, del.ID)
					}
				}
			}
		}
		if p.Record != nil && slices.ContainsFunc(p.Record.Objects, func(o model.Object) bool { return model.HoldsData(o.ID) && !manifest.Keeps(o.Body) }) {
			t.Fatalf("plain Helm would delete data with this manifest:\n%s", p.Record.Manifest)
		}
	})
}
