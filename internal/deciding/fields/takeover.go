package fields

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	// Manager is the field manager that refit writes as, so that Helm can
	// carry on without conflicts.
	Manager = "helm"
	// Replacer holds the replica count of a workload that was replaced or handed
	// to an autoscaler, until whatever scales it does so again.
	Replacer = "refit-successor"
	// Migrator changes a CRD's versions for as long as a migration lasts.
	Migrator = "refit-migrate"
	// Carrier writes what others had written into an object that is moved or replaced, so that no apply removes it.
	Carrier = "refit-move"
)

// installers are the prefixes of managers that put whole objects in place, as
// opposed to controllers and people, who tend single fields.
var installers = []string{
	"before-first-apply", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace", "kubectl-last-applied",
	"helm", "kustomize-controller", "argocd-controller", "argocd-application-controller",
	"pulumi-", "terraform", "kapp", "catalog", "olm",
}

func isInstaller(manager string) bool {
	manager = strings.ToLower(manager)
	return manager == "kubectl" ||
		slices.ContainsFunc(installers, func(prefix string) bool { return strings.HasPrefix(manager, prefix) })
}

// Takeover is who holds which fields of a live object once refit has taken
// what is the release's.
type Takeover struct {
	// Entries are the managedFields to write before the apply, if Needed.
	Entries []metav1.ManagedFieldsEntry
	Needed  bool
	// Claims says that the apply is invalid, or has another result, until Entries are written.
	Claims bool

	mine, others *fieldpath.Set
}

// TakeOver works out the rewrite that lets an apply remove what the source no
// longer has. Server-side apply removes only fields that it alone applied.
func TakeOver(step model.Write) Takeover {
	t := Takeover{mine: fieldpath.NewSet(), others: fieldpath.NewSet()}
	own := metav1.ManagedFieldsEntry{Manager: Manager, Operation: metav1.ManagedFieldsOperationApply}
	stale := fieldpath.NewSet()
	rival := fieldpath.NewSet()
	if !step.Plain {
		stale = staleDefaults(step)
		rival = rivals(step)
	}
	for _, entry := range step.Live.GetManagedFields() {
		if entry.Subresource == "status" {
			t.Entries = append(t.Entries, entry)
			continue
		}
		set := setOf(entry)
		if entry.Manager == Manager && entry.Operation == own.Operation && entry.Subresource == "" {
			own.Time = entry.Time
			t.mine = t.mine.Union(set)
			continue
		}
		invalid := set.Difference(set.RecursiveDifference(stale.Union(rival)))
		taken := share(step, entry, set).Union(invalid)
		t.Claims = t.Claims || !invalid.Empty()
		rest := set.Difference(taken)
		t.mine = t.mine.Union(taken)
		t.others = t.others.Union(rest)
		t.Needed = t.Needed || !taken.Empty()
		if !rest.Empty() {
			t.Entries = append(t.Entries, withSet(entry, rest))
		}
	}
	if step.Autoscaled && t.mine.Has(replicas) {
		count := fieldpath.NewSet(replicas)
		holder := metav1.ManagedFieldsEntry{Manager: Replacer, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: step.Live.GetAPIVersion()}
		t.mine = t.mine.Difference(count)
		t.others = t.others.Union(count)
		t.Claims = true
		t.Entries = withEntry(t.Entries, withSet(holder, count))
	}
	t.Claims = t.Claims || !stale.Empty()
	t.Needed = t.Needed || t.Claims
	t.mine = t.mine.Union(stale)
	own.APIVersion = step.Live.GetAPIVersion()
	t.Entries = append(t.Entries, withSet(own, t.mine))
	return t
}

var replicas = fieldpath.MakePathOrDie("spec", "replicas")

// DropsReplicas reports whether a write would take a workload's replica count away, and so leave it one pod.
func DropsReplicas(step model.Write) bool {
	_, counted := get(step.Object.Object, replicas)
	_, scalable := get(step.Live.Object, replicas)
	return !counted && scalable && TakeOver(step).mine.Has(replicas)
}

// DropsAccount reports whether a write takes a workload's ServiceAccount away. Only refit's does: after
// any other, the server takes the name back from the deprecated twin of serviceAccountName.
func DropsAccount(step model.Write) bool {
	account := func(obj *unstructured.Unstructured) string {
		return model.Text(model.PodSpec(obj), "serviceAccountName")
	}
	return !step.Foreign && step.Previous != nil && account(step.Previous) != "" && account(step.Object) == ""
}

// sourceValue returns what the source has at a path or, if it has dropped that, what it had.
func sourceValue(step model.Write, path fieldpath.Path) any {
	value, found := get(step.Object.Object, path)
	if !found && step.Previous != nil {
		value, _ = get(step.Previous.Object, path)
	}
	return value
}

// share returns the part of one manager's fields that is the release's.
func share(step model.Write, entry metav1.ManagedFieldsEntry, set *fieldpath.Set) *fieldpath.Set {
	inSource := func(path fieldpath.Path) bool {
		_, found := get(step.Object.Object, path)
		if !found && step.Previous != nil {
			_, found = get(step.Previous.Object, path)
		}
		return found
	}
	switch {
	case entry.Subresource != "":
		return fieldpath.NewSet()
	case entry.Manager == Manager:
		return set
	case entry.Manager == Replacer:
		_, counted := get(step.Object.Object, replicas)
		return filter(set, func(path fieldpath.Path) bool { return !path.Equals(replicas) || counted })
	case entry.Manager == Carrier: // what it has put in the place of a placeholder stays its own
		return filter(set, func(path fieldpath.Path) bool { return !empty(sourceValue(step, path)) })
	case !isInstaller(entry.Manager):
		return fieldpath.NewSet()
	case step.Adopt && entry.Manager != "before-first-apply":
		return set
	}
	// What somebody applied on top of the release's own object stays theirs.
	// So does what the server allocated, which before-first-apply holds too.
	return filter(set, inSource)
}

// staleDefaults returns fields that the server or a controller filled in, and that
// are invalid beside what the source now says.
func staleDefaults(step model.Write) *fieldpath.Set {
	stale := fieldpath.NewSet()
	add := func(invalid bool, names ...any) {
		path := fieldpath.MakePathOrDie(names...)
		wanted, _ := get(step.Object.Object, path)
		if live, found := get(step.Live.Object, path); invalid && found && wanted == nil {
			insertTree(stale, path, live)
		}
	}
	if DropsAccount(step) {
		add(true, "spec", "template", "spec", "serviceAccount")
		add(true, "spec", "jobTemplate", "spec", "template", "spec", "serviceAccount")
	}
	switch want := step.Object.Object; {
	case model.Is(step.ID, model.Deployment):
		add(model.Text(want, "spec", "strategy", "type") == "Recreate", "spec", "strategy", "rollingUpdate")
	case model.Is(step.ID, model.StatefulSet):
		add(model.Text(want, "spec", "updateStrategy", "type") == "OnDelete", "spec", "updateStrategy", "rollingUpdate")
	case model.Is(step.ID, model.CRD):
		webhook := model.Text(want, "spec", "conversion", "strategy") == "Webhook"
		wasWebhook := model.Text(step.Live.Object, "spec", "conversion", "strategy") == "Webhook"
		add(wasWebhook && !webhook, "spec", "conversion", "webhook")
		add(wasWebhook && !webhook, "spec", "conversion", "strategy")
		add(true, "spec", "preserveUnknownFields")
	}
	return stale
}

func insertTree(set *fieldpath.Set, path fieldpath.Path, node any) {
	set.Insert(path.Copy())
	table, _ := node.(map[string]any)
	for name, below := range table {
		insertTree(set, append(path.Copy(), field(name)), below)
	}
}

// Applied returns the part of a live object that its installers wrote.
func Applied(live *unstructured.Unstructured) *unstructured.Unstructured {
	mine, others := parted(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "" && isInstaller(e.Manager) })
	// Releasing the others' fields leaves the installers' and the defaults.
	rest := overlayMap(live.Object, nil, nil, others, mine)
	return (&unstructured.Unstructured{Object: rest}).DeepCopy()
}

// Alone reports whether nothing but Helm or refit has written the object,
// its status aside.
func Alone(live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager != Manager && e.Subresource != "status"
	})
}
