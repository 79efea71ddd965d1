package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// topic is one heading of a plan's effects, with a row for each thing to know.
type topic struct {
	title, noun string
	rows        []string
}

// topics words a result's effects, in the order in which a reviewer wants them.
func topics(r *model.Result, verbose bool) []topic {
	if len(r.Effects) == 0 || r.Action == "drift" { // a drift's effects are those of going back, which would read the wrong way round
		return nil
	}
	action := map[model.ObjectID]string{}
	for _, c := range r.Changes {
		if c.Action != "hook" && c.Action != "migrate" {
			action[c.Object] = c.Action
		}
	}
	of := func(topic string) []model.Effect {
		return slices.DeleteFunc(slices.Clone(r.Effects), func(e model.Effect) bool { return e.Topic != topic })
	}
	return slices.DeleteFunc([]topic{
		{"Images", "image", imageRows(of(model.OfImage), verbose)},
		{"Replicas", "replica count", model.Map(of(model.OfReplicas), replicaRow)},
		{"RBAC permissions gained", "role", rbacRows(of(model.OfPermission), of(model.OfBinding), action, verbose)},
		{"Webhooks", "webhook", webhookRows(of(model.OfWebhook))},
		{"CRD versions", "CRD version", versionRows(of(model.OfVersion), action)},
	}, func(t topic) bool { return len(t.rows) == 0 })
}

func objectOf(e model.Effect) model.ObjectID { return e.Object }
func nameOf(e model.Effect) string           { return e.Name }

var imageDigest = regexp.MustCompile(`(@sha256:[0-9a-f]{12})[0-9a-f]+$`)

// imageRows has one for each change of image, however many containers make it. Those that are replaced come first.
func imageRows(effects []model.Effect, verbose bool) (rows []string) {
	effects = acrossRenames(effects)
	slices.SortStableFunc(effects, func(a, b model.Effect) int {
		return cmp.Compare(min(1, len(b.From), len(b.To)), min(1, len(a.From), len(a.To)))
	})
	for _, same := range groupBy(effects, func(e model.Effect) [2]string { return [2]string{e.From, e.To} }) {
		from := same[0].From
		to := same[0].To
		if !verbose {
			from = imageDigest.ReplaceAllString(from, "$1")
			to = imageDigest.ReplaceAllString(to, "$1")
		}
		var text string
		switch {
		case from == "":
			text = "+ " + to
		case to == "":
			text = "- " + from
		case model.ImageRepository(from) == model.ImageRepository(to):
			text = from + " → " + strings.TrimPrefix(to[len(model.ImageRepository(to)):], ":")
		default:
			text = from + " → " + to
		}
		users := distinct(same, objectOf)
		if verbose {
			rows = append(rows, text+" in "+names(users, unlimited))
		} else {
			rows = append(rows, text+" in "+brieflyNamed(users))
		}
	}
	return rows
}

// acrossRenames gives a container that goes the image that its workload gets from the same repository, and
// leaves out the container that comes with that. Such a pair is an upgrade.
func acrossRenames(effects []model.Effect) []model.Effect {
	paired := slices.Clone(effects)
	for i, old := range effects {
		for _, next := range effects {
			if old.To == "" && next.To != "" && next.Object == old.Object && model.ImageRepository(next.To) == model.ImageRepository(old.From) {
				paired[i].To = next.To
			}
		}
	}
	replaced := map[model.Effect]bool{}
	for _, e := range paired {
		if e.From != "" {
			replaced[model.Effect{Object: e.Object, To: e.To}] = true
		}
	}
	return slices.DeleteFunc(paired, func(e model.Effect) bool {
		return e.From == e.To || e.From == "" && replaced[model.Effect{Object: e.Object, To: e.To}]
	})
}

func replicaRow(e model.Effect) string {
	return e.Object.String() + ": " + cmp.Or(e.From, "unset") + " → " + cmp.Or(e.To, "unset")
}

// privileged matches the permissions that lead to others, so that no summary hides them behind the rest.
var privileged = regexp.MustCompile(`\*|\b(escalate|bind|impersonate)\b|^(secrets|pods/exec|nodes/proxy|serviceaccounts/token) |\.(rbac\.authorization|admissionregistration)\.k8s\.io .*\b(create|update|patch)\b`)

// builtIn matches Kubernetes' own resources. That an operator may use its custom ones is no news.
var builtIn = regexp.MustCompile(`^[a-z]+(\.(apps|batch|policy|autoscaling|[a-z.]+\.k8s\.io))?($|[/[])`)

func weight(e model.Effect) int {
	switch {
	case privileged.MatchString(e.Name + " " + e.To):
		return 0
	case builtIn.MatchString(e.Name):
		return 1
	}
	return 2
}

// rbacRows has one for each role that subjects are bound to, and one for each role that gains. That a new role goes to a ServiceAccount goes without saying.
func rbacRows(permissions, bindings []model.Effect, action map[model.ObjectID]string, verbose bool) (rows []string) {
	created := map[string]bool{}
	for id, does := range action {
		created[id.String()] = does == "create"
	}
	for _, same := range groupBy(bindings, func(e model.Effect) [2]string { return [2]string{e.To, e.Object.Namespace} }) {
		e := same[0]
		own := created[e.To] && !slices.ContainsFunc(same, func(e model.Effect) bool { return !strings.HasPrefix(e.Name, "ServiceAccount ") })
		if own && !verbose {
			continue
		}
		where := ""
		if e.Object.Namespace != "" && strings.HasPrefix(e.To, model.ClusterRole.Kind) {
			where = " in namespace " + e.Object.Namespace
		}
		rows = append(rows, e.To+where+" is granted to "+strings.Join(distinct(same, nameOf), ", "))
	}
	slices.SortStableFunc(permissions, func(a, b model.Effect) int {
		return cmp.Or(cmp.Compare(weight(a), weight(b)), cmp.Compare(a.Object.Kind, b.Object.Kind))
	})
	for _, role := range groupBy(permissions, objectOf) {
		var parts []string
		for _, same := range groupBy(role, func(e model.Effect) string { return e.To }) {
			parts = append(parts, same[0].To+" "+strings.Join(distinct(same, nameOf), ", "))
		}
		name := role[0].Object.String()
		if created[name] {
			name += " (new)"
		}
		rows = append(rows, name+": "+strings.Join(parts, "; "))
	}
	return rows
}

func webhookRows(effects []model.Effect) (rows []string) {
	for _, same := range groupBy(effects, func(e model.Effect) [3]string { return [3]string{e.From, e.To, e.Object.Kind} }) {
		e := same[0]
		what := strings.ToLower(strings.TrimSuffix(e.Object.Kind, "WebhookConfiguration"))
		hooks := distinct(same, nameOf)
		switch {
		case model.Is(e.Object, model.CRD):
			what = "conversion"
			hooks = distinct(same, func(e model.Effect) string { return e.Object.Name })
		case e.From == "":
			what += ", failurePolicy " + e.To
		case e.To != "":
			what += ", failurePolicy " + e.From + " → " + e.To
		}
		rows = append(rows, sign(e)+" "+what+": "+strings.Join(hooks, ", "))
	}
	return rows
}

func sign(e model.Effect) string {
	switch {
	case e.From == "":
		return "+"
	case e.To == "":
		return "-"
	}
	return "~"
}

// versionRows has one for the CRDs whose versions change alike. New CRDs are listed as changes.
func versionRows(effects []model.Effect, action map[model.ObjectID]string) (rows []string) {
	type row struct{ change, crd string }
	var all []row
	for _, same := range groupBy(slices.DeleteFunc(effects, func(e model.Effect) bool { return action[e.Object] == "create" }), objectOf) {
		var parts []string
		for _, e := range same {
			if sign(e) != "~" {
				parts = append(parts, sign(e)+e.Name)
			}
		}
		if i := slices.IndexFunc(same, func(e model.Effect) bool { return e.To == "stored" }); i >= 0 {
			parts = append(parts, "stored as "+same[i].Name)
		}
		all = append(all, row{strings.Join(parts, ", "), same[0].Object.Name})
	}
	for _, same := range groupBy(all, func(r row) string { return r.change }) {
		rows = append(rows, same[0].change+": "+strings.Join(distinct(same, func(r row) string { return r.crd }), ", "))
	}
	return rows
}
