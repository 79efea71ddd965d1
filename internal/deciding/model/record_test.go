package model

import (
	"testing"

	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
)

func byHelm(revision int, status common.Status) *Record {
	return &Record{Release: &helm.Release{Namespace: "shop", Name: "web", Version: revision, Info: &helm.Info{Status: status}}}
}

func byRefit(revision int, status common.Status, extra Extra) *Record {
	r := byHelm(revision, status)
	r.Extra = extra
	r.Extra.Format, r.Extra.Revision = 1, revision
	return r
}

func TestWasInstall(t *testing.T) {
	again := byHelm(5, common.StatusDeployed)
	again.Info.Description = "Install complete"
	for name, c := range map[string]struct {
		record *Record
		want   bool
	}{
		"Helm's first":                  {byHelm(1, common.StatusFailed), true},
		"Helm's second":                 {byHelm(2, common.StatusDeployed), false},
		"Helm's after a kept history":   {again, true},
		"refit's install":               {byRefit(2, common.StatusDeployed, Extra{Install: true}), true},
		"refit's note beats the number": {byRefit(1, common.StatusDeployed, Extra{}), false},
	} {
		equal(t, name, c.record.WasInstall(), c.want)
	}
}

func TestWhatARecordLists(t *testing.T) {
	a, b, secret, other := NewID(CRD, "", "a"), NewID(CRD, "", "b"), NewID(Secret, "shop", "s"), NewID(Secret, "shop", "other")
	r := byRefit(1, common.StatusDeployed, Extra{OutsideManifest: []ObjectID{a}})
	r.SetObjects([]Object{{ID: secret, Text: "first"}, {ID: b}, {ID: secret, Text: "last"}})
	equal(t, "release", r.ID(), ReleaseID{Namespace: "shop", Name: "web"})
	equal(t, "CRDs", r.CRDs(), []ObjectID{a, b})
	found, _ := r.Find(secret)
	equal(t, "a repeated object", found.Text, "last")

	living, gone := &History{Current: []*Record{r, byHelm(2, common.StatusFailed)}}, &History{Current: []*Record{r, byHelm(2, common.StatusUninstalled)}}
	for id, want := range map[ObjectID]bool{a: true, b: true, secret: true, other: false} {
		equal(t, id.String(), living.Lists(id), want)
		equal(t, id.String()+", uninstalled", gone.Lists(id), false)
		equal(t, id.String()+", no record", (*Record)(nil).Lists(id), false)
	}
}
