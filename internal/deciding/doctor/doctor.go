// Package doctor finds trouble with CRDs and releases in a cluster,
// and plans the repairs that can lose nothing. It does no I/O.
package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/guard"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// examination is what was read of a cluster, and what is found in it.
type examination struct {
	facts.Cluster
	*review.Report

	// The CRDs have no properties.
	crds, webhooks, namespaces []*unstructured.Unstructured
	crdByID                    map[model.ObjectID]*unstructured.Unstructured
	guards                     guard.Guards
	listings                   map[*unstructured.Unstructured]*listing
	services                   map[model.ObjectID]*facts.Endpoints
	// unmarkedGroups are the API groups of the CRDs that name no owner. A release's roles may tell whose those are.
	unmarkedGroups []string

	// marks, manifests and records are the repairs, in that order.
	marks, manifests []plan.Step
	records          plan.Stages // one at a time, since they may change the same record
	// locks are those of the releases whose records the repairs change.
	locks map[model.ReleaseID]plan.Lock
	// releases are those that could be read. One that is gone is nil, and living has each other once.
	releases map[model.ReleaseID]*summary
	living   []*summary
	// owners are the living releases that installed the CRDs.
	owners map[*unstructured.Unstructured]*summary
	// stale are the CRDs that need a migration.
	stale []model.ObjectID
}

const fixCommand = "refit doctor --fix"

func examine(cluster facts.Cluster, namespace string, allow check.Allowances, upgrade Upgrade) *examination {
	e := &examination{Cluster: cluster, Report: &review.Report{Allow: allow}, locks: map[model.ReleaseID]plan.Lock{}}
	e.readCluster()
	releases := e.listReleases(namespace)
	e.readObjects()
	e.examineReleases(releases, upgrade)
	e.findOwners()
	for _, crd := range e.crds {
		e.examineOwners(crd)
		e.examinePruning(crd)
		e.examineShadow(crd)
		e.examineStorage(crd)
		e.examineDeletions(crd)
	}
	for _, caller := range slices.Concat(e.crds, e.webhooks) {
		e.examineWebhooks(caller)
	}
	for _, namespace := range e.namespaces {
		e.examineNamespace(namespace)
	}
	e.examineAPIs()
	e.examineBackups(namespace)
	e.examineSnapshots(namespace)
	return e
}

// Diagnose reports on the whole cluster. Where records cannot be listed everywhere, it reads those of namespace.
func Diagnose(cluster facts.Cluster, namespace string, allow check.Allowances, upgrade Upgrade) *plan.Plan {
	e := examine(cluster, namespace, allow, upgrade)
	if upgrade.Minor > upgrade.Known {
		e.Add(check.Unchecked.Warn(model.ObjectID{}, fmt.Sprintf("This refit knows the removals that were planned as of Kubernetes 1.%d. 1.%d may have more.", upgrade.Known, upgrade.Minor), ""))
	}
	guards, flaws := guard.Survey(e.guards, e.crds)
	e.Add(flaws...)
	return e.Forecast(&plan.Plan{Result: model.Result{Action: "doctor", Operators: e.operators(), Guards: guards}, Catalog: cluster.Catalog}, cluster)
}

// Repair plans to mend what can be mended without loss.
func Repair(in pass.Input, namespace string) *plan.Plan {
	e := examine(in.Cluster, namespace, in.Allow, Upgrade{})
	report := &review.Report{Allow: in.Allow}
	migrate := func(crds ...*unstructured.Unstructured) *plan.Plan {
		in.State = history.Read(&model.History{}, nil)
		in.Source = &model.Rendered{}
		for _, crd := range crds {
			in.Source.Objects = append(in.Source.Objects, model.Object{ID: model.IDOf(crd), Body: crd})
		}
		return planner.Migrate(in)
	}
	var stale []*unstructured.Unstructured
	whole := in.Ask.Get(e.stale...) // e.crds have no properties
	for _, id := range e.stale {
		if whole[id].Value != nil {
			stale = append(stale, whole[id].Value)
		}
	}
	// Anything more than a note is for a person to weigh, and so is what went unchecked.
	migration := migrate(slices.DeleteFunc(stale, func(crd *unstructured.Unstructured) bool {
		return slices.ContainsFunc(migrate(crd).Findings, func(f model.Finding) bool { return f.Severity != model.Note || f.Check == check.Unchecked.Name })
	})...)
	report.Add(migration.Findings...)
	locks := slices.SortedFunc(maps.Values(e.locks), func(a, b plan.Lock) int { return model.CompareReleases(a.Release, b.Release) })
	return report.Conclude(&plan.Plan{Result: model.Result{Action: "repair"}, Catalog: in.Catalog, Locks: locks, Commit: slices.Concat(
		migration.Commit, plan.Do("Marking CRDs", e.marks...), plan.Do("Mending release records", e.manifests...), e.records,
	)}, in.Cluster)
}

// miss notes that something could not be read, unless err is nil.
func (e *examination) miss(what string, err error) {
	if err != nil {
		e.Add(check.Unchecked.Warn(model.ObjectID{}, fmt.Sprintf("%s could not be read: %v.", what, err), ""))
	}
}

// objects reads "3 Widgets", or says that their number is unknown.
func (e *examination) objects(crd *unstructured.Unstructured) string {
	kind := model.KindOf(crd).Kind
	if objects := e.listings[crd]; objects.Err() == nil {
		return model.Count(objects.scan.Total, kind)
	}
	return "an unknown number of " + model.Plural(kind)
}

// operators groups the CRDs by owner or, where they have none, by API group.
func (e *examination) operators() (all []model.Operator) {
	byOwner := map[string]*model.Operator{}
	for _, crd := range e.crds {
		kind := model.KindOf(crd)
		owner := e.ownerOf(crd)
		key := cmp.Or(owner.Release, "~"+owner.Owner+kind.Group)
		if byOwner[key] == nil {
			byOwner[key] = &owner
		}
		definition := model.Definition{Name: crd.GetName(), Versions: kind.Versions}
		if objects := e.listings[crd]; objects.Err() == nil {
			definition.Objects = &objects.scan.Total
		}
		byOwner[key].CRDs = append(byOwner[key].CRDs, definition)
	}
	for _, key := range slices.Sorted(maps.Keys(byOwner)) {
		all = append(all, *byOwner[key])
	}
	return all
}

func (e *examination) ownerOf(crd *unstructured.Unstructured) model.Operator {
	if s := e.owners[crd]; s != nil {
		return model.Operator{Release: s.Release.String(), Chart: s.chart, ChartVersion: s.chartVersion}
	}
	return model.Operator{Owner: owner.Of(crd, nil).Manager.String()}
}

func (e *examination) lock(lock plan.Lock) { e.locks[lock.Release] = lock }
