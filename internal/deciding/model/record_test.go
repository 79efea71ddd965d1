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

func TestHistory(t *testing.T) {
	type state struct {
		latest, deployed, interrupted, base, next int
		living, fresh                             bool
	}
	deployed, install := byHelm(3, common.StatusDeployed), Extra{Install: true}
	for name, c := range map[string]struct {
		current []*Record
		want    state
	}{
		"none":     {nil, state{next: 1, fresh: true}},
		"deployed": {[]*Record{deployed}, state{latest: 3, deployed: 3, base: 3, next: 4, living: true}},
		"a failed upgrade": {[]*Record{deployed, byHelm(4, common.StatusFailed)},
			state{latest: 4, deployed: 3, base: 3, next: 5, living: true}},
		"Helm is pending": {[]*Record{deployed, byHelm(4, common.StatusPendingUpgrade)},
			state{latest: 4, deployed: 3, base: 3, next: 5, living: true}},
		"a killed upgrade": {[]*Record{deployed, byRefit(4, common.StatusPendingUpgrade, Extra{})},
			state{latest: 4, deployed: 3, interrupted: 4, base: 3, next: 4, living: true}},
		"a killed install": {[]*Record{byRefit(1, common.StatusPendingInstall, install)},
			state{latest: 1, interrupted: 1, next: 1, living: true, fresh: true}},
		"refit's failed install": {[]*Record{byRefit(1, common.StatusFailed, install)},
			state{latest: 1, base: 1, next: 2, living: true, fresh: true}},
		"killed after Helm's failed install": {[]*Record{byHelm(1, common.StatusFailed), byRefit(2, common.StatusPendingUpgrade, Extra{})},
			state{latest: 2, interrupted: 2, base: 1, next: 2, living: true}},
		"only CRDs so far": {[]*Record{byRefit(1, common.StatusDeployed, Extra{OnlyCRDs: true})},
			state{latest: 1, deployed: 1, base: 1, next: 2, living: true, fresh: true}},
		"uninstalling": {[]*Record{byHelm(2, common.StatusUninstalling)}, state{latest: 2, base: 2, next: 3, living: true, fresh: true}},
		"uninstalled":  {[]*Record{byHelm(2, common.StatusUninstalled)}, state{latest: 2, next: 3, fresh: true}},
	} {
		h := &History{Current: c.current}
		got := state{h.Latest().Revision(), h.Deployed().Revision(), h.Interrupted().Revision(), h.Base().Revision(), h.Next(), h.Living(), h.Fresh()}
		equal(t, name, got, c.want)
	}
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
