package deployer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// helmController follows internal/action and internal/controller of Flux's helm-controller 1.6.
type helmController struct{}

// ReleaseOf returns the release that a HelmRelease makes. Flux shortens a name that is too long for Helm.
func ReleaseOf(hr *helmv2.HelmRelease) model.ReleaseID {
	const longest, hashed = 53, 6
	name := hr.GetReleaseName()
	if len(name) > longest {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", name[:longest-1-2*hashed], sum[:hashed])
	}
	return model.ReleaseID{Namespace: hr.GetReleaseNamespace(), Name: name}
}

// Retargeted names the setting for which Flux uninstalls a release and installs another, or returns "".
func Retargeted(hr *helmv2.HelmRelease, installed Installation, chart string) string {
	switch release := ReleaseOf(hr); {
	case installed.Release.Name == "":
	case release.Namespace != installed.Release.Namespace:
		return "targetNamespace"
	case hr.GetStorageNamespace() != installed.StorageNamespace:
		return "storageNamespace"
	case release.Name != installed.Release.Name:
		return "releaseName"
	case chart != installed.ChartName && hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyReinstall:
		return "chart"
	}
	return ""
}

func (c helmController) Deploy(before, after *Unit, live facts.Objects) Deployment {
	hr := settings[helmv2.HelmRelease](after)
	installed := before.Have()
	next := *after.Have()
	next.Objects = slices.DeleteFunc(slices.Clone(next.Objects), func(o model.Object) bool { return o.OutsideManifest && !model.Is(o.ID, model.CRD) })
	setting := Retargeted(hr, installed.Installation, next.ChartName)
	var d Deployment
	switch {
	case setting != "":
		d = c.install(hr, &next, live)
		d.Action = Reinstalls
		d.Deletions = helmUninstalls(withinReach(installed, &next), live, reinstalling(hr, setting, installed.Release))
	case installed.Release.Name == "":
		d = c.install(hr, &next, live)
	default:
		d = c.upgrade(hr, installed, &next, live)
	}
	d.Tool = "Flux"
	d.Fixes.Immutable = "delete the object by hand as this is merged, with --cascade=orphan if its pods are to stay"
	d.Fixes.Namespace = "add the Namespace to a Kustomization or, for the targetNamespace, set spec.install.createNamespace"
	d.Fixes.Unowned = "unset disableTakeOwnership"
	return d
}

// withinReach returns a release with only the objects that its uninstall finds. Flux looks for those that name no namespace
// in the next release's, so after a change of targetNamespace they stay. Without the records, the next manifest tells which.
func withinReach(installed, next *Content) *Content {
	if installed.Release.Namespace == next.Release.Namespace {
		return installed
	}
	found := *installed
	found.Objects = slices.DeleteFunc(slices.Clone(installed.Objects), func(o model.Object) bool {
		if !installed.FromLive {
			return o.ID.Namespace != "" && o.Body.GetNamespace() == ""
		}
		moved := model.NewID(o.ID.GroupKind(), next.Release.Namespace, o.ID.Name)
		return o.ID.Namespace == installed.Release.Namespace &&
			slices.ContainsFunc(next.Objects, func(n model.Object) bool { return n.ID == moved && n.Body.GetNamespace() == "" })
	})
	return &found
}

func reinstalling(hr *helmv2.HelmRelease, setting string, release model.ReleaseID) Deletion {
	deletion := Deletion{
		Cause:   fmt.Sprintf("The HelmRelease's %s changes, so Flux first uninstalls release %s.", setting, release),
		Fix:     "keep the " + setting + " as it is, or first merge a change that renders the object with " + keep,
		Orphans: hr.GetUninstall().GetDeletionPropagation() == "orphan",
	}
	if setting == "chart" {
		deletion.Fix = "set spec.upgrade.chartNameChangeStrategy: InPlaceUpdate"
	}
	return deletion
}

func (helmController) install(hr *helmv2.HelmRelease, next *Content, live facts.Objects) Deployment {
	install := hr.GetInstall()
	serverSide := ptr.Deref(install.ServerSideApply, true)
	d := helmRun{crds: crdPolicy(install.CRDs, serverSide), serverSide: serverSide, noHooks: install.DisableHooks}.deploy(&Content{}, next, live)
	d.Fixes.StaleCRD = "set spec.install.crds: CreateReplace"
	if install.CreateNamespace && hr.Spec.TargetNamespace != "" {
		d.Namespaces = []string{hr.Spec.TargetNamespace}
	}
	if install.DisableTakeOwnership {
		d.Claims = next.Release
	}
	return d
}

func (helmController) upgrade(hr *helmv2.HelmRelease, installed, next *Content, live facts.Objects) Deployment {
	upgrade := hr.GetUpgrade()
	mode := cmp.Or(upgrade.ServerSideApply, helmv2.ServerSideApplyAuto)
	serverSide := mode == helmv2.ServerSideApplyEnabled || mode == helmv2.ServerSideApplyAuto && installed.ServerSide
	d := helmRun{crds: crdPolicy(upgrade.CRDs, serverSide), serverSide: serverSide, noHooks: upgrade.DisableHooks}.deploy(installed, next, live)
	for _, w := range d.Writes {
		if !w.OutsideManifest || w.When != Always {
			continue
		}
		if i := slices.IndexFunc(installed.Objects, func(o model.Object) bool { return o.ID == w.ID && !o.OutsideManifest }); i >= 0 {
			d.Deletions = afterCRDs(d.Deletions, w, installed.Objects[i], live)
		}
	}
	d.Fixes.StaleCRD = "set spec.upgrade.crds: CreateReplace"
	if upgrade.DisableTakeOwnership {
		d.Claims = next.Release
	}
	return d
}

// afterCRDs is for a CRD that moves from the templates to crds/. Flux writes that before Helm reads
// the live resource policy of what it prunes, so the new copy's policy takes the place of the template's.
func afterCRDs(deletions []Deletion, w Write, template model.Object, live facts.Objects) []Deletion {
	at := slices.IndexFunc(deletions, func(d Deletion) bool { return d.ID == w.ID })
	switch {
	case at >= 0 && manifest.Keeps(w.Body):
		return slices.Delete(deletions, at, at+1)
	case at < 0 && !manifest.Keeps(w.Body) && manifest.Keeps(template.Body) && !live.Absent(w.ID):
		return append(deletions, Deletion{
			ID: w.ID, Cause: "The chart has moved it from templates/ to crds/. Flux writes that copy, which lacks " + keep + ", and then Helm's upgrade can delete it.",
			Fix: "set spec.upgrade.crds: Skip for this upgrade",
		})
	}
	return deletions
}

// crdPolicy takes Create for the default of an upgrade too, as the controller does. Applied on the server, that overwrites.
func crdPolicy(policy helmv2.CRDsPolicy, serverSide bool) When {
	switch {
	case policy == helmv2.Skip:
		return Never
	case policy == helmv2.CreateReplace || serverSide:
		return Always
	}
	return IfAbsent
}

func (helmController) Remove(unit *Unit, live facts.Objects) []Deletion {
	hr := settings[helmv2.HelmRelease](unit)
	if hr.Spec.Suspend {
		return nil
	}
	return helmUninstalls(unit.Have(), live, Deletion{
		Cause:   fmt.Sprintf("Flux uninstalls the release of %s, which is deleted.", unit.ID),
		Fix:     "first merge suspend: true for " + unit.ID.String() + ", or a change that renders the object with " + keep,
		Orphans: hr.GetUninstall().GetDeletionPropagation() == "orphan",
	})
}

func (helmController) Holds(unit *Unit, live *unstructured.Unstructured) bool {
	return owner.Of(live, nil).Manager == owner.Manager{Kind: owner.HelmRelease, Name: model.Path(unit.ID)}
}

func (helmController) Order(unit *Unit) Order {
	return dependsOn(unit, HelmRelease, settings[helmv2.HelmRelease](unit).Spec.DependsOn)
}
