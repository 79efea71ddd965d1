package deciding

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// line is one thing that a plan says or does. A step has a line for each of its objects.
type line struct {
	text  string
	stage int // from 1; 0 for what is no step
}

func describe(p *plan.Plan) string {
	var b strings.Builder
	for _, l := range lines(p) {
		fmt.Fprintf(&b, "%2s %s\n", when(l.stage > 0, fmt.Sprint(l.stage)), l.text)
	}
	return b.String()
}

func lines(p *plan.Plan) (all []line) {
	add := func(parts ...any) { all = append(all, line{text: words(parts...)}) }
	add("status", p.Status, p.Action)
	for _, f := range p.Findings {
		add(f.Severity, f.Check, f.Object, f.Field, when(f.Allowed, "(allowed)"), "|", f.Message, when(f.Fix != "", "| fix: "+f.Fix))
	}
	for _, u := range p.Units {
		add("unit", u.Name, u.Action, u.Detail)
	}
	for _, o := range p.Operators {
		add("operator", flatJSON(o))
	}
	for _, g := range p.Guards {
		add("guarded", g.Group, g.CRDs)
	}
	for _, name := range p.Unchecked {
		add("unchecked", name)
	}
	all = append(all, stepLines(p)...)
	for _, change := range p.Changes {
		add("lists", change.Action, change.Object, change.Detail)
	}
	for _, needed := range p.Permissions() {
		if !needed.Conditional {
			add("needs", needed.Verb, needed.Kind, needed.Namespace)
		}
	}
	return slices.Compact(all)
}

// stepLines end in the part of the run: a failure undoes what is @undoable, and the next run resumes what is @committed.
func stepLines(p *plan.Plan) (all []line) {
	parts := []string{"@setup", "@undoable", "@committed"}
	number := 0
	for i, stages := range []plan.Stages{p.Setup, p.Stages, p.Commit} {
		for _, stage := range stages {
			number++
			for _, step := range stage.Steps {
				details := describeStep(step)
				if len(details) == 0 {
					details = []string{""}
				}
				_, inTurn := step.(plan.RunHooks)
				for j, detail := range details {
					if inTurn && j > 0 {
						number++
					}
					all = append(all, line{words(reflect.TypeOf(step).Name(), detail, when(stage.Barrier, "barrier"), parts[i]), number})
				}
			}
		}
	}
	return all
}

func words(parts ...any) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(fmt.Sprintln(parts...)), func(word string) bool { return word == "[]" }), " ")
}

func when(condition bool, text string) string { return map[bool]string{true: text}[condition] }

var encodedID = regexp.MustCompile(`\{"group":"[^"]*","kind":"(\w+)",(?:"namespace":"[^"]*",)?"name":"([^"]*)"\}`)

func flatJSON(value any) string {
	return strings.ReplaceAll(encodedID.ReplaceAllString(string(must(json.Marshal(value))), "$1 $2"), `"`, "")
}

// describeApply lists a CRD's versions, each with its top-level fields. A star marks the storage version.
func describeApply(w plan.Apply) string {
	var versions []string
	for _, v := range model.Maps(w.Object.Object, "spec", "versions") {
		versions = append(versions, model.Text(v, "name")+when(v["storage"] == true, "*")+when(v["served"] == false && v["deprecated"] == true, " retired"))
		properties, _, _ := unstructured.NestedMap(v, "schema", "openAPIV3Schema", "properties")
		versions = append(versions, slices.Sorted(maps.Keys(properties))...)
	}
	var subjects []string
	for _, subject := range model.Maps(w.Object.Object, "subjects") {
		subjects = append(subjects, model.Text(subject, "namespace")+"/"+model.Text(subject, "name"))
	}
	return words(w.ID, versions, subjects, model.WebhookServices(w.Object), when(w.Adopt, "adopting"), when(w.Merge, "merging"), when(w.Replace, "replacing"),
		when(w.AfterHooks, "after the hooks"), when(w.Autoscaled, "autoscaled"), when(w.AwaitsKind, "once served"), when(w.Object.GetAnnotations()["helm.sh/resource-policy"] == "keep", "keep"))
}

func describeStep(step plan.Step) (details []string) {
	add := func(parts ...any) { details = append(details, words(parts...)) }
	addResources := func(resources []plan.Resource) {
		for _, r := range resources {
			add(r.ID, when(r.Condition != "", "for "+r.Condition), r.LazyClasses)
		}
	}
	switch s := step.(type) {
	case plan.Apply:
		add(describeApply(s))
	case plan.Reconcile:
		add(s.ID)
	case plan.SaveSnapshot:
		for _, b := range s.Snapshot {
			add(b.ID, when(b.Object == nil, "absent"), when(b.Inherited, "inherited"))
		}
	case plan.TakeOver:
		add(s.ID)
	case plan.ReplaceWorkload:
		add(s.ID, when(s.Beside, "beside"), when(s.Drain, "draining"))
		for _, service := range s.Services {
			add(s.ID, "with", service.ID)
		}
	case plan.Patch:
		add(s.ID, flatJSON(s.Patch))
	case plan.RunHooks:
		for _, hook := range s.Hooks {
			add(describeApply(hook.Apply))
		}
	case plan.Delete:
		for _, d := range s.Objects {
			add(model.IDOf(d.Live), d.Cascade)
		}
	case plan.DeleteOrphans:
		add(s.Workload)
	case plan.PurgeObjects:
		add(s.Names, when(len(s.Strips) > 0, "stripping"))
	case plan.AwaitGuard:
		add(s.Group, when(s.Lifted, "lifted"), when(s.CRD != "", "by "+s.CRD))
	case plan.Unguard:
		add(model.IDOf(s.Live))
	case plan.AwaitServed:
		add(s.CRD.GetName())
	case plan.AwaitConversion:
		add(s.Kind.Kind, s.Kind.Version)
	case plan.AwaitStopped:
		add(model.IDOf(s.Workload))
	case plan.AwaitGone:
		for _, id := range s.IDs {
			add(id, when(s.ForOperator, "for the operator"))
		}
	case plan.AwaitReady:
		for _, w := range s.Workloads {
			add(w.ID, when(w.Unstick, "unsticking"))
		}
	case plan.AwaitResources:
		addResources(s.Resources)
	case plan.ReportResources:
		addResources(s.Resources)
	case plan.Backup:
		for _, id := range s.Objects {
			add(id)
		}
		for _, kind := range s.Kinds {
			add("all", model.Plural(kind.Kind))
		}
	case plan.Restore:
		for _, o := range s.Objects {
			add(o.ID, when(o.Way == plan.Overwritten, "overwriting"))
		}
	case plan.Reattach:
		add(s.ID, "to", s.Owners)
	case plan.Migrate:
		add(s.CRD, when(s.To != "", "to "+s.To), when(len(s.Dropped) > 0, "dropping"), s.Dropped, when(s.Removed != "", "reinstating "+s.Removed))
	case plan.SaveRecord:
		add(s.Record.Version, s.Status, when(s.New, "new"), flatJSON(s.Record.Extra))
		for _, o := range s.Record.Objects {
			add(s.Record.Version, s.Status, "manifest", o.ID)
		}
	case plan.CloseRecord:
		add(s.Release, s.Number, s.Status)
	case plan.DropRecord:
		add(s.Release, s.Number)
	case plan.SetManifest:
		add(s.Release, s.Number)
	case plan.Disown:
		add(s.Release, s.IDs)
	}
	return details
}
