package release

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	helm "helm.sh/helm/v4/pkg/release/v1"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func open(t *testing.T, edit *strings.Replacer) (*model.Record, error) {
	t.Helper()
	data, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	var stored helm.Release
	if err := json.Unmarshal([]byte(edit.Replace(string(data))), &stored); err != nil {
		t.Fatal(err)
	}
	return FromHelm(&stored)
}

// The fixture is what users have stored. It never changes.
func TestFormat1Opens(t *testing.T) {
	record, err := open(t, strings.NewReplacer())
	if err != nil {
		t.Fatal(err)
	}
	crd, secret := model.NewID(model.CRD, "", "as.b.c"), model.NewID(model.Secret, "n", "s")
	want := model.Extra{
		Format: 1, Revision: 3, Install: true, OnlyCRDs: true, Oversized: true, Restores: 1, Undo: true,
		OutsideManifest: []model.ObjectID{crd}, NewerCRDs: []string{crd.Name}, Leftover: []model.ObjectID{secret},
		Progress: model.Progress{
			Converting: []string{crd.Name}, Existed: []model.ObjectID{secret}, Copied: []model.ObjectID{secret},
			Taken: []model.Taken{{From: model.ReleaseID{Namespace: "n", Name: "other"}, Object: secret}},
		},
	}
	if !reflect.DeepEqual(record.Extra, want) || !record.ByRefit() {
		t.Errorf("got %+v", record.Extra)
	}
	if again, err := FromHelm(ToHelm(record)); err != nil || !reflect.DeepEqual(again.Extra, want) {
		t.Errorf("written and read again: %+v, %v", again, err)
	}

	// Its manifest names a group that Kubernetes has dropped.
	if err := ReadObjects([]*model.Record{record}, &model.Catalog{}, nil); err != nil || !record.Lists(model.NewID(model.Deployment, "n", "web")) {
		t.Errorf("got %v, %v", record.Objects, err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	if _, err := open(t, strings.NewReplacer(`\"format\":1`, `\"format\":2`)); err == nil || !strings.Contains(err.Error(), "upgrade refit") {
		t.Errorf("got %v", err)
	}
}

func TestHelmsCopyIsNotRefits(t *testing.T) {
	if record, err := open(t, strings.NewReplacer(`"version": 3`, `"version": 4`)); err != nil || record.ByRefit() {
		t.Errorf("got %+v, %v", record, err)
	}
}

func TestDamagedNoteIsRefused(t *testing.T) {
	if _, err := open(t, strings.NewReplacer(`\"format\":1`, `\"format\":`)); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestHelmsRecordStaysHelms(t *testing.T) {
	stored := &helm.Release{Version: 1, Labels: map[string]string{"owner": "helm", "team": "shop"}}
	record, err := FromHelm(stored)
	if err != nil || record.ByRefit() || record.Info == nil || !reflect.DeepEqual(record.Labels, map[string]string{"team": "shop"}) {
		t.Fatalf("got %+v, %v", record, err)
	}
	if got := ToHelm(record).Chart.Metadata.Annotations; got != nil {
		t.Errorf("it is stored with %v", got)
	}
}

func recordOf(manifest, hook string) *model.Record {
	return &model.Record{Release: &helm.Release{
		Namespace: "shop", Name: "web", Version: 2, Info: &helm.Info{Notes: "Hello."}, Manifest: manifest,
		Hooks: []*helm.Hook{{Path: "hook.yaml", Manifest: hook, Weight: 5}},
	}}
}

func TestRendered(t *testing.T) {
	record := recordOf("kind: PersistentVolumeClaim\napiVersion: v1\nmetadata: {name: data}", "kind: Pod\napiVersion: v1\nmetadata: {name: hook}")
	got, err := Rendered(record, &model.Catalog{})
	if err != nil || len(got.Objects) != 1 || len(got.Hooks) != 1 || got.Notes != "Hello." {
		t.Fatalf("got %+v, %v", got, err)
	}
	if pvc := got.Objects[0]; pvc.ID != model.NewID(model.PVC, "shop", "data") || !pvc.KeepAdded || record.Objects[0].KeepAdded {
		t.Errorf("got %+v", pvc)
	}
	if hook := got.Hooks[0]; hook.ID != model.NewID(model.Pod, "shop", "hook") || hook.Path != "hook.yaml" || hook.Spec.Weight != 5 || hook.Spec == record.Hooks[0] {
		t.Errorf("got %+v", hook)
	}
}

func TestDamageNamesTheRevision(t *testing.T) {
	for part, record := range map[string]*model.Record{"manifest": recordOf("a: [", ""), "hook": recordOf("", "a: [")} {
		if _, err := Rendered(record, &model.Catalog{}); err == nil || !strings.HasPrefix(err.Error(), "revision 2 of release shop/web has a damaged "+part) {
			t.Errorf("%s: got %v", part, err)
		}
	}
}
