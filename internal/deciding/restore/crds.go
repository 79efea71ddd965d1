package restore

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// definitions are an archive's CRDs beside the cluster's.
type definitions struct {
	missing, live []model.Object
	changed       map[schema.GroupKind]*definition
}

// definition is a live CRD that differs from the archive's, or has no counterpart there.
type definition struct {
	live     *crd.Definition
	scans    map[string]*crd.Scan        // by served version
	unserved map[string][]model.ObjectID // by apiVersion
}

func compareCRDs(cluster facts.Cluster, report *review.Report, archive Archive) (definitions, error) {
	all := definitions{changed: map[schema.GroupKind]*definition{}}
	saved := map[model.ObjectID]*unstructured.Unstructured{}
	for kind, body := range archive.crds {
		if body != nil {
			saved[model.IDOf(body)] = body
		} else {
			saved[cluster.Catalog.CRDOf(kind)] = nil
		}
	}
	ids := slices.SortedFunc(maps.Keys(saved), model.CompareIDs)
	live := cluster.Ask.Get(ids...)
	for _, id := range ids {
		err := live[id].Err()
		if obj := live[id].Value; obj != nil {
			all.live = append(all.live, model.Object{ID: id, Body: obj})
			err = all.add(saved[id], obj, cluster.Catalog.Minor())
			if obj.GetDeletionTimestamp() != nil {
				report.Add(check.Terminating.Block(id, "It is being deleted, and would take restored objects with it.", "let the deletion finish."))
			}
		} else if saved[id] != nil {
			all.missing = append(all.missing, model.Object{ID: id, Body: Fresh(saved[id])})
		}
		if err != nil {
			return all, fmt.Errorf("reading the CRD %s: %w", id.Name, err)
		}
	}
	return all, nil
}

// entries returns one for each saved CRD, since those own and are owned like other objects.
func (all *definitions) entries(catalog *model.Catalog, archive Archive) (entries []*entry) {
	for _, o := range all.missing {
		e := newEntry(catalog, archive.crds[model.KindOf(o.Body).GroupKind], nil)
		e.Way = plan.Relinked
		entries = append(entries, e)
	}
	for _, o := range all.live {
		if saved := archive.crds[model.KindOf(o.Body).GroupKind]; saved != nil {
			entries = append(entries, newEntry(catalog, saved, o.Body))
		}
	}
	return entries
}

// add takes a live CRD, and the archive's or nil.
func (all *definitions) add(saved, live *unstructured.Unstructured, minor int) error {
	current, err := crd.Parse(live)
	if err != nil {
		return err
	}
	if saved != nil {
		if old, err := crd.Parse(saved); err == nil && crd.SameSpec(old, current) {
			return nil
		}
	}
	def := &definition{live: current, scans: map[string]*crd.Scan{}, unserved: map[string][]model.ObjectID{}}
	for _, version := range model.KindOf(live).Versions {
		def.scans[version], err = crd.NewScan(nil, current, crd.Risk{From: version, To: version}, minor)
		if err != nil {
			return err
		}
	}
	all.changed[model.KindOf(live).GroupKind] = def
	return nil
}

// check notes what the live CRD would do to a saved object.
func (def *definition) check(saved *unstructured.Unstructured) {
	if scan := def.scans[saved.GroupVersionKind().Version]; scan != nil {
		scan.Visit(Fresh(saved))
	} else {
		def.unserved[saved.GetAPIVersion()] = append(def.unserved[saved.GetAPIVersion()], model.IDOf(saved))
	}
}

func (def *definition) report(report *review.Report, archive Archive) {
	id := model.NewID(model.CRD, "", def.live.Name)
	var found crd.Harm
	for _, scan := range def.scans {
		found.Merge(scan.Harm)
	}
	hurt := map[string][]model.ObjectID{}
	for version, ids := range def.unserved {
		hurt["does not serve "+version] = ids
	}
	for path, ids := range found.Pruned {
		hurt["would drop "+path] = ids
	}
	for problem, ids := range found.Invalid {
		hurt["would reject "+problem.Path+" ("+problem.Message+")"] = ids
	}
	for _, harm := range slices.Sorted(maps.Keys(hurt)) {
		ids := slices.SortedFunc(slices.Values(hurt[harm]), model.CompareIDs)
		report.Add(check.CRDMismatch.Of(ids).Block(id,
			fmt.Sprintf("The live CRD %s, for %s: %s.", harm, model.Count(len(ids), def.live.Spec.Names.Kind), model.FewPaths(ids)),
			fmt.Sprintf("put the old %s back first. If the backup has it, this prints it: %s", id.Name, archive.printing(id))))
	}
}

// printing returns the command that prints a saved object.
func (a Archive) printing(id model.ObjectID) string {
	oldest := a.Origins[len(a.Origins)-1]
	commands := []string{model.Command("cat", oldest.Path)}
	if oldest.Path == "" {
		commands[0] = "{"
		for i := range release.Parts(oldest.Size) {
			part := release.BackupOf(oldest.Archive).Part(i)
			commands[0] += " " + model.Command("kubectl", "get", "secret", part.Name, "-n", oldest.Namespace) + " -o jsonpath={.data.part} | base64 -d;"
		}
		commands[0] += " }"
	}
	switch {
	case a.Encrypted:
		commands = append(commands, "age -d -i KEY")
	case oldest.Path != "":
		return model.Command("tar", "-xOzf", oldest.Path, a.Entry(id))
	}
	return strings.Join(append(commands, model.Command("tar", "-xOzf", "-", a.Entry(id))), " | ")
}
