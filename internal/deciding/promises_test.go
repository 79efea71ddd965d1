package deciding

import (
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

var ours, theirs = releaseID("ns/ours"), releaseID("ns/theirs")

func sample(kind schema.GroupKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind.WithVersion("v1"))
	obj.SetName("as.b.c")
	obj.SetNamespace(given{}.catalog().Place(model.IDOf(obj), "ns").Namespace)
	if kind == model.CRD {
		obj.Object["spec"] = body{
			"group": "b.c", "scope": "Namespaced", "names": body{"kind": "A", "plural": "as"},
			"versions": []any{body{"name": "v1", "served": true, "storage": true}},
		}
	}
	return obj
}

func deployed(id model.ReleaseID, objects ...body) []record {
	return []record{{Release: id.String(), Revision: 1, Status: common.StatusDeployed, rendering: rendering{Objects: objects}}}
}

// The rows of the ownership table in docs/helm.md.
func TestOwnership(t *testing.T) {
	marked := func(id model.ReleaseID) func(*unstructured.Unstructured) *unstructured.Unstructured {
		return func(obj *unstructured.Unstructured) *unstructured.Unstructured { return owner.Mark(obj, id) }
	}
	flux := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		obj.SetLabels(map[string]string{"kustomize.toolkit.fluxcd.io/name": "infra"})
		return obj
	}
	both := deployed(theirs, sample(model.CRD).Object, sample(model.ConfigMap).Object)
	unreadable := map[string]answer{"release ns/theirs": {Error: &metav1.Status{Message: "no"}}}
	for name, c := range map[string]struct {
		mark       func(*unstructured.Unstructured) *unstructured.Unstructured
		given      given
		crd, other string
	}{
		"this release":        {mark: marked(ours), crd: "update", other: "update"},
		"the one that moves":  {mark: marked(theirs), given: given{From: theirs.String(), Records: both}, crd: "adopt", other: "adopt"},
		"a release lists it":  {mark: marked(theirs), given: given{Records: both}, crd: "crd-shared", other: "owned-elsewhere"},
		"flux":                {mark: flux, crd: "crd-shared", other: "owned-elsewhere"},
		"no longer listed":    {mark: marked(theirs), given: given{Records: deployed(theirs)}, crd: "adopt", other: "adopt"},
		"the release is gone": {mark: marked(theirs), crd: "adopt", other: "adopt"},
		"records unreadable":  {mark: marked(theirs), given: given{Answers: unreadable}, crd: "crd-shared", other: "unreadable"},
		"nobody":              {mark: (*unstructured.Unstructured).DeepCopy, crd: "adopt", other: "unowned"},
	} {
		for kind, want := range map[schema.GroupKind]string{model.CRD: c.crd, model.ConfigMap: c.other} {
			g := c.given
			obj := sample(kind)
			obj.SetLabels(map[string]string{"new": "label"})
			g.Command = "apply"
			g.Release = ours.String()
			g.Source.Objects = []body{obj.Object}
			g.Cluster = []body{model.NewNamespace("ns").Object, c.mark(sample(kind)).Object}
			p := g.plan(g.input())
			var got []string
			for _, change := range p.Changes {
				got = append(got, change.Action)
			}
			for _, f := range p.Findings {
				if f.Object == model.IDOf(obj) {
					got = append(got, f.Check)
				}
			}
			if !slices.Equal(got, []string{want}) {
				t.Errorf("%s, %s: got %v, want %s", name, kind.Kind, got, want)
			}
		}
	}
}

func TestOldServerIsTheOnlyFinding(t *testing.T) {
	g := given{Command: "apply", Release: ours.String(), Kubernetes: "v1.21.9", Source: rendering{Objects: []body{sample(model.ConfigMap).Object}}}
	in := g.input()
	in.Ask = func(questions ...facts.Question) { t.Errorf("asked %v", questions) }
	if p := g.plan(in); p.Status != model.Blocked || len(p.Findings) != 1 || p.Findings[0].Check != "server-version" {
		t.Error(describe(p))
	}
}

// Whatever the record, the source and the cluster hold: nothing that holds data
// is deleted, nor anything of another owner, nor anything before the commit
// point; a Secret is backed up first; and what could not be read blocks.
func TestPlansKeepThePromises(t *testing.T) {
	kinds := []schema.GroupKind{model.CRD, model.Namespace, model.PersistentVolume, model.PVC, model.Secret, model.ConfigMap, model.Deployment}
	rapid.Check(t, func(t *rapid.T) {
		g := given{
			Command: rapid.SampledFrom([]string{"apply", "uninstall"}).Draw(t, "command"), Release: ours.String(),
			Cluster: []body{model.NewNamespace("ns").Object}, Answers: map[string]answer{},
		}
		var listed []body
		unknown := false
		for _, kind := range kinds {
			obj := sample(kind)
			state := rapid.SampledFrom([]string{"there", "there", "there", "absent", "unreadable"}).Draw(t, "state")
			switch state {
			case "there":
				live := owner.Mark(obj, rapid.SampledFrom([]model.ReleaseID{ours, ours, theirs}).Draw(t, "owner"))
				live.SetUID(types.UID(kind.Kind))
				g.Cluster = append(g.Cluster, live.Object)
			case "unreadable":
				g.Answers["get "+model.IDOf(obj).String()] = answer{Error: &metav1.Status{Message: "no"}}
			}
			isListed := rapid.Bool().Draw(t, "listed")
			isWanted := rapid.Bool().Draw(t, "wanted") && g.Command == "apply"
			if isListed {
				listed = append(listed, obj.Object)
			}
			if isWanted {
				g.Source.Objects = append(g.Source.Objects, obj.Object)
			}
			unknown = unknown || state == "unreadable" && (isWanted || isListed && !model.HoldsData(model.IDOf(obj)))
		}
		g.Records = deployed(ours, listed...)
		p := g.plan(g.input())
		if unknown != (p.Status == model.Blocked) {
			t.Fatalf("unknown is %v, and the plan is:\n%s", unknown, describe(p))
		}
		var saved []model.ObjectID
		for i, stage := range slices.Concat(p.Stages, p.Commit) {
			for _, step := range stage.Steps {
				if backup, ok := step.(plan.Backup); ok {
					saved = backup.Objects
				}
				deletes, _ := step.(plan.Delete)
				for _, d := range deletes.Objects {
					if id := model.IDOf(d.Live); model.HoldsData(id) || i < len(p.Stages) || owner.Of(d.Live, nil).Release != ours || model.Is(id, model.Secret) && !slices.Contains(saved, id) {
						t.Fatalf("stage %d deletes %s", i, id)
					}
				}
			}
		}
		if p.Record != nil && slices.ContainsFunc(p.Record.Objects, func(o model.Object) bool { return model.HoldsData(o.ID) && !manifest.Keeps(o.Body) }) {
			t.Fatalf("plain Helm would delete data with this manifest:\n%s", p.Record.Manifest)
		}
	})
}
