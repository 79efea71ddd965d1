package planner

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const oldestMinor = 22

var whole model.ObjectID // the subject of a finding about the release itself

// checkRelease makes the checks that concern no single object.
func (d *Draft) checkRelease() {
	if minor := d.in.Catalog.Minor(); minor > 0 && minor < oldestMinor && !d.in.Offline {
		d.add(check.ServerVersion.Block(whole,
			fmt.Sprintf("The cluster runs %s, and refit needs Kubernetes 1.%d or later.", d.in.Catalog.Server.GitVersion, oldestMinor),
			"`refit export crds --kube-version` writes CRDs that kubectl can apply to it."))
		d.items, d.hooks, d.removals = nil, nil, nil // its dry runs would only add noise
		return
	}
	if d.in.Mode == Apply || d.in.Mode == Rollback {
		d.checkPending(d.in.History)
		d.checkPending(d.in.From)
	}
	d.checkSwitches()
}

func (d *Draft) checkPending(h *model.History) {
	latest := h.Latest()
	if latest == nil || !latest.Info.Status.IsPending() {
		return
	}
	age := duration.HumanDuration(max(0, d.in.Now.Sub(latest.Info.LastDeployed)))
	state := fmt.Sprintf("Revision %d of release %s has been %s for %s", latest.Version, h.Release, latest.Info.Status, age)
	if h.Interrupted() != nil {
		d.add(check.PendingRelease.Note(whole, state+". A refit run wrote it; once that run's Lease is free, this one carries on from there."))
		return
	}
	d.add(check.PendingRelease.Block(whole, state+". Helm is either still running or was killed.",
		"if no Helm is running, pass --allow pending-release to close the revision as failed."))
}

// switchedCRDs are the CRDs that a value would turn on.
func (d *Draft) switchedCRDs() []model.ObjectID {
	var ids []model.ObjectID
	for _, s := range d.in.Source.Switches {
		for _, o := range s.CRDs {
			if !slices.Contains(ids, o.ID) && len(d.in.Catalog.Kinds[model.KindOf(o.Body).GroupKind].Versions) == 0 {
				ids = append(ids, o.ID)
			}
		}
	}
	return ids
}

func (d *Draft) checkSwitches() {
	var flags []string
	for _, s := range d.in.Source.Switches {
		flags = append(flags, "--set "+s.Value+"=true")
	}
	fix := ""
	if len(flags) > 0 {
		fix = "pass " + strings.Join(flags, " or ") + "."
	}
	if d.in.Half == OnlyCRDs && len(d.items) == 0 {
		d.add(check.CRDSwitch.Block(whole, "The source has no CRDs.", fix))
		return
	}
	// Discovery has none of these. Only a CRD that can be read says otherwise.
	absent := slices.DeleteFunc(d.switchedCRDs(), func(id model.ObjectID) bool { return d.seen.Objects[id].Object != nil })
	if len(absent) > 0 {
		finding := check.CRDSwitch.Warn(whole, "The chart renders no CRDs, and the cluster lacks "+model.FewPaths(absent)+".", fix)
		finding.Affected = absent
		d.add(finding)
	}
}

// checkChart guards against naming the wrong release.
func (d *Draft) checkChart(base *model.Record) {
	if d.in.Mode != Apply || base == nil || base.Chart.Name() == d.in.Source.Chart.Name() {
		return
	}
	var workloads []model.ObjectID
	for _, r := range d.doomed() {
		if model.RollsPods(r.id) && base.Lists(r.id) {
			workloads = append(workloads, r.id)
		}
	}
	if len(workloads) > 0 {
		d.add(check.ChartChanged.Block(whole,
			fmt.Sprintf("Release %s was installed from %q, not %q. Applying this would delete %s.",
				base.ID(), base.Chart.Name(), d.in.Source.Chart.Name(), model.FewIDs(workloads)),
			"check the release's name, or pass --allow chart-changed."))
	}
}

// namespaces are those that the run writes into.
func (d *Draft) namespaces() []model.ObjectID {
	if d.release.Name == "" || d.in.Mode == Uninstall || d.in.Mode == Backup {
		return nil
	}
	ids := []model.ObjectID{model.NewID(model.Namespace, "", d.release.Namespace)}
	for _, it := range d.all() {
		if id := model.NewID(model.Namespace, "", it.ID.Namespace); id.Name != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// missing reports whether a namespace is known not to exist. Where it could
// not be read, the dry runs tell.
func (d *Draft) missing(namespace string) bool {
	seen, asked := d.seen.Objects[model.NewID(model.Namespace, "", namespace)]
	return asked && seen.Object == nil && seen.Err == nil
}

func (d *Draft) checkNamespaces() {
	for _, id := range d.namespaces() {
		inSource := slices.ContainsFunc(d.all(), func(it *item) bool { return it.ID == id })
		switch live := d.seen.Objects[id].Object; {
		case inSource:
		case live != nil && live.GetDeletionTimestamp() != nil:
			d.add(terminating(live))
		case d.missing(id.Name) && (id.Name != d.release.Namespace || !d.in.CreateNamespace && !d.in.Prepare):
			d.add(d.namespaceMissing(id.Name))
		}
	}
}

func (d *Draft) namespaceMissing(name string) model.Finding {
	fix := "create it, or add it to the source."
	if name == d.release.Namespace && !d.in.CreateNamespace {
		fix = "pass --create-namespace."
	}
	return check.NamespaceMissing.Block(model.NewID(model.Namespace, "", name), "The namespace does not exist.", fix)
}

// namespaceStep creates the release's namespace, as the source has it or else as Helm does.
func (d *Draft) namespaceStep() model.Write {
	id := model.NewID(model.Namespace, "", d.release.Namespace)
	for _, it := range d.all() {
		if it.ID == id {
			return it.step
		}
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(model.Namespace.WithVersion("v1"))
	obj.SetName(id.Name)
	obj.SetLabels(map[string]string{"name": id.Name})
	return model.Write{ID: id, Object: obj}
}
