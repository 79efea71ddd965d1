package deciding

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// describe is the second part of a fixture: a plan's verdict, findings, steps and permissions.
func recorded(p *plan.Plan) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, %d unchanged\n", p.Action, p.Status, p.Unchanged)
	for _, f := range p.Findings {
		fmt.Fprintln(&b, words(f.Severity, f.Check, f.Object, f.Field)+":", strings.ReplaceAll(f.Message, "\n", "\n    "))
		if f.Fix != "" {
			fmt.Fprintln(&b, "    fix:", f.Fix)
		}
	}
	for _, o := range p.Operators {
		fmt.Fprintln(&b, string(must(json.Marshal(o))))
	}
	for _, g := range p.Guards {
		fmt.Fprintln(&b, words("guarded", g.Group, g.CRDs))
	}
	for i, stages := range []plan.Stages{p.Setup, p.Stages, p.Commit} {
		if len(stages) > 0 {
			fmt.Fprintln(&b, []string{"setup:", "undone if it fails:", "resumed if it fails:"}[i])
		}
		for _, stage := range stages {
			mark := "- " // the steps of a stage run at once
			for _, step := range stage.Steps {
				fmt.Fprintln(&b, "  "+mark+words(reflect.TypeOf(step).Name(), recordedStep(step)))
				mark = "  "
			}
		}
	}
	for _, change := range p.Changes {
		fmt.Fprintln(&b, words("lists", change.Action, change.Object, when(change.Detail != "", "("+change.Detail+")")))
	}
	needs := map[string][]string{}
	for _, needed := range p.Permissions() {
		if kind := words(needed.Kind, needed.Namespace); !needed.Conditional && p.Status != model.Blocked {
			needs[kind] = slices.Compact(slices.Sorted(slices.Values(append(needs[kind], needed.Verb))))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(needs)) {
		fmt.Fprintln(&b, "needs", kind+":", strings.Join(needs[kind], " "))
	}
	return b.String()
}



func recordedApply(w plan.Apply) string {
	var versions []string
	for _, v := range model.Maps(w.Object.Object, "spec", "versions") {
		versions = append(versions, model.Text(v, "name")+when(v["storage"] == true, "*")+when(v["served"] == false && v["deprecated"] == true, "(retired)"))
	}
	return words(w.ID, versions, model.WebhookServices(w.Object), when(w.Adopt, "adopting"), when(w.Merge, "merging"), when(w.Replace, "replacing"),
		when(w.Autoscaled, "keeping its size"), when(w.AwaitsKind, "once served"))
}

func recordedResources(resources []plan.Resource) string {
	var parts []string
	for _, r := range resources {
		parts = append(parts, words(r.ID, when(r.Condition != "", "for "+r.Condition), r.LazyClasses))
	}
	return strings.Join(parts, "; ")
}


func recordedStep(step plan.Step) string {
	var parts []any
	switch s := step.(type) {
	case plan.Apply:
		return recordedApply(s)
	case plan.Reconcile:
		return s.ID.String()
	case plan.SaveSnapshot:
		for _, b := range s.Snapshot {
			parts = append(parts, b.ID.String()+when(b.Object == nil, " absent")+when(b.Inherited, " inherited")+";")
		}
	case plan.TakeOver:
		return s.ID.String()
	case plan.ReplaceWorkload:
		parts = []any{s.ID, when(s.Beside, "beside"), when(s.Drain, "draining")}
		for _, service := range s.Services {
			parts = append(parts, "with", service.ID)
		}
	case plan.Patch:
		return words(s.ID, string(must(json.Marshal(s.Patch))))
	case plan.RunHooks:
		for _, hook := range s.Hooks {
			parts = append(parts, recordedApply(hook.Apply)+";")
		}
	case plan.Delete:
		for _, d := range s.Objects {
			parts = append(parts, words(model.IDOf(d.Live), d.Cascade)+";")
		}
	case plan.DeleteOrphans:
		return s.Workload.String()
	case plan.PurgeObjects:
		return words(s.Names, when(len(s.Strips) > 0, "stripping"))
	case plan.AwaitGuard:
		return words(s.Group, when(s.Lifted, "lifted"), when(s.CRD != "", "by "+s.CRD))
	case plan.Unguard:
		return model.IDOf(s.Live).String()
	case plan.AwaitServed:
		return s.CRD.GetName()
	case plan.AwaitConversion:
		return words(s.Kind.Kind, s.Kind.Version)
	case plan.AwaitStopped:
		return model.IDOf(s.Workload).String()
	case plan.AwaitGone:
		return words(s.IDs, when(s.ForOperator, "before their operator goes"))
	case plan.AwaitReady:
		for _, w := range s.Workloads {
			parts = append(parts, w.ID.String()+when(w.Unstick, " unsticking")+";")
		}
	case plan.AwaitResources:
		return recordedResources(s.Resources)
	case plan.ReportResources:
		return recordedResources(s.Resources)
	case plan.Backup:
		parts = []any{s.Objects}
		for _, kind := range s.Kinds {
			parts = append(parts, model.Plural(kind.Kind))
		}
	case plan.Restore:
		for _, o := range s.Objects {
			parts = append(parts, o.ID.String()+when(o.Way == plan.Overwritten, " overwriting")+";")
		}
	case plan.Reattach:
		return words(s.ID, "to", s.Owners)
	case plan.Migrate:
		return words(s.CRD, when(s.To != "", "to "+s.To), s.Dropped, when(s.Removed != "", "reinstating "+s.Removed))
	case plan.SaveRecord:
		extra := strings.TrimPrefix(string(must(json.Marshal(s.Record.Extra))), fmt.Sprintf(`{"format":1,"revision":%d`, s.Record.Version))
		return words(s.Record.Version, s.Status, when(s.New, "new"), model.Count(len(s.Record.Objects), "object"), strings.ReplaceAll(strings.Trim(encodedID.ReplaceAllString(extra, "$1 $2"), ",}"), `"`, ""))
	case plan.CloseRecord:
		return words(s.Release, s.Number, s.Status)
	case plan.DropRecord:
		return words(s.Release, s.Number)
	case plan.SetManifest:
		return words(s.Release, s.Number)
	case plan.Disown:
		return words(s.Release, s.IDs)
	}
	return strings.TrimSuffix(words(parts...), ";")
}
