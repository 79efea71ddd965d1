package deployer

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// helmfile runs `helm upgrade --install` for each release, and `helm uninstall` for one with `installed: false`.
// It does nothing about a release that it no longer lists.
type helmfile struct{}

// HelmfileRelease is the Object of helmfile's units: a release's settings, with helmDefaults filled in.
type HelmfileRelease struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              HelmfileSettings `json:"spec"`
}

// HelmfileSettings are those that change what happens to objects.
type HelmfileSettings struct {
	Installed       bool             `json:"installed"`
	Needs           []model.ObjectID `json:"needs"`
	CreateNamespace bool             `json:"createNamespace"`
	TakeOwnership   bool             `json:"takeOwnership"`
	SkipCRDs        bool             `json:"skipCRDs"`
	NoHooks         bool             `json:"noHooks"`
	// ServerSide says that the helmBinary is Helm 4, and Refit that it is refit.
	ServerSide bool `json:"serverSide"`
	Refit      bool `json:"refit"`
}

func (helmfile) Deploy(before, after *Unit, live facts.Objects) Deployment {
	s := settings[HelmfileRelease](after).Spec
	installed := before.Have()
	d := Deployment{Action: Removes, Deletions: helmUninstalls(installed, live, Deletion{
		Cause: fmt.Sprintf("helmfile uninstalls %s, which has installed: false.", after.ID),
		Fix:   "first sync a change that renders the object with " + keep + ", or make refit the helmBinary",
	})}
	if s.Installed {
		d = s.run(installed).deploy(installed, after.Have(), live)
	}
	d.Tool = "Helm"
	d.Fixes = Fixes{
		Immutable: "make refit the helmBinary, which replaces the object",
		StaleCRD:  "make refit the helmBinary, or apply them with `refit apply --only-crds`",
		Namespace: "create it in a release that this one needs or, for its own, set createNamespace",
		Unowned:   "set takeOwnership: true on the release",
	}
	if s.CreateNamespace {
		d.Namespaces = []string{after.ID.Namespace}
	}
	if !s.TakeOwnership {
		d.Claims = after.Have().Release
	}
	if s.Refit {
		return byRefit(d)
	}
	return d
}

// run has Helm write crds/ only in an install. Helm 4 applies them on the server, and so overwrites.
func (s HelmfileSettings) run(installed *Content) helmRun {
	run := helmRun{crds: Never, serverSide: s.ServerSide && installed.ServerSide, noHooks: s.NoHooks}
	if installed.Release.Name == "" {
		run.serverSide = s.ServerSide
		run.crds = IfAbsent
	}
	switch {
	case s.SkipCRDs:
		run.crds = Never
	case s.Refit:
		run.crds = Always
		run.serverSide = true
	case run.crds == IfAbsent && run.serverSide:
		run.crds = Always
	}
	return run
}

// byRefit changes Helm's deployment as refit's promises do.
func byRefit(d Deployment) Deployment {
	d.Tool = "refit"
	d.Migrates = true
	d.Parses = nil
	d.Fixes.Immutable = "give the object a new name and move its contents yourself"
	needed := pods.Needed(model.Map(d.Writes, func(w Write) model.Object { return w.Object }))
	d.Deletions = slices.DeleteFunc(d.Deletions, func(deletion Deletion) bool { return model.HoldsData(deletion.ID) || needed[deletion.ID].Name != "" })
	for i := range d.Deletions {
		d.Deletions[i].Orphans = true // as far as they hold data
	}
	for i, write := range d.Writes {
		d.Writes[i].Recreate = IfSafe
		d.Writes[i].Late = false
		d.Writes[i].Shared = write.Shared || model.Is(write.ID, model.CRD)
	}
	return d
}

func (helmfile) Remove(*Unit, facts.Objects) []Deletion { return nil }

func (helmfile) Holds(unit *Unit, live *unstructured.Unstructured) bool {
	return owner.Of(live, nil).Release == model.ReleaseID{Namespace: unit.ID.Namespace, Name: unit.ID.Name}
}

func (helmfile) Order(unit *Unit) Order {
	return Order{Needs: settings[HelmfileRelease](unit).Spec.Needs, After: func(other *Unit) string {
		return fmt.Sprintf("add needs: [%s] to %s", model.Path(other.ID), unit.ID)
	}}
}
