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
		OutsideManifest: []model.ObjectID{crd}, NewerCRDs: []string{crd.Name}, Converting: []string{crd.Name},
		Leftover: []model.ObjectID{secret}, Existed: []model.ObjectID{secret}, Copied: []model.ObjectID{secret},
		Taken: []model.Taken{{From: model.ReleaseID{Namespace: "n", Name: "other"}, Object: secret}},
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
