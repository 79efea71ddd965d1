package deployer

import (
	"slices"

	helm "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// helmRun is an install or an upgrade by Helm's code, whichever tool calls that.
type helmRun struct {
	crds       When // for those of crds/
	serverSide bool
	noHooks    bool
}

// deploy installs after if before is no release, and otherwise upgrades.
func (run helmRun) deploy(before, after *Content, live facts.Objects) Deployment {
	d := Deployment{Action: Upgrades}
	events := []helm.HookEvent{helm.HookPreUpgrade, helm.HookPostUpgrade}
	if before.Release.Name == "" {
		d.Action = Installs
		events = []helm.HookEvent{helm.HookPreInstall, helm.HookPostInstall}
	}
	previous := map[model.ObjectID]*unstructured.Unstructured{}
	for _, o := range before.Objects {
		if !o.OutsideManifest && !before.FromLive {
			previous[o.ID] = o.Body
			d.Parses = append(d.Parses, o)
		}
	}
	for _, o := range after.Objects {
		write := Write{Object: o, Previous: previous[o.ID], Lenient: !run.serverSide, Late: !o.OutsideManifest}
		if o.OutsideManifest {
			write.When = run.crds
			write.Shared = true
		}
		d.Writes = append(d.Writes, write)
	}
	for _, h := range after.Hooks {
		if !run.noHooks && slices.ContainsFunc(h.Spec.Events, func(event helm.HookEvent) bool { return slices.Contains(events, event) }) {
			d.Writes = append(d.Writes, Write{Object: h.Object, Hook: true, Shared: true, Lenient: !run.serverSide, AwaitsKind: true})
		}
	}
	d.Deletions = helmPrunes(before, after, live)
	return d
}

const keep = manifest.Policy + ": keep"

// helmPrunes goes by the live object's resource policy, and does not ask whose it is.
func helmPrunes(before, after *Content, live facts.Objects) (deletions []Deletion) {
	moved := map[model.ObjectID]bool{}
	templated := &Content{}
	for _, o := range after.Objects {
		moved[o.ID] = o.OutsideManifest
		if !o.OutsideManifest {
			templated.Objects = append(templated.Objects, o)
		}
	}
	for _, o := range dropped(before, templated) {
		if obj := asItIs(o, live); o.OutsideManifest || obj == nil || manifest.Keeps(obj) {
			continue
		}
		cause := "Helm's upgrade deletes it, since the chart no longer renders it."
		if moved[o.ID] {
			cause = "Helm's upgrade deletes it, since the chart has moved it from templates/ to crds/."
		}
		deletions = append(deletions, Deletion{ID: o.ID, Cause: cause, Fix: "first annotate the live object with " + keep})
	}
	return deletions
}

// helmUninstalls goes by the stored manifest's resource policy, and passes over what another release has taken.
func helmUninstalls(release *Content, live facts.Objects, template Deletion) (deletions []Deletion) {
	for _, o := range release.Objects {
		obj := asItIs(o, live)
		if o.OutsideManifest || obj == nil || manifest.Keeps(o.Body) {
			continue
		}
		if marked := owner.Of(obj, nil).Release; marked.Name == "" || marked == release.Release {
			template.ID = o.ID
			deletions = append(deletions, template)
		}
	}
	return deletions
}
