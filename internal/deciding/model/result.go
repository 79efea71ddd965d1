package model

import (
	"strings"

	helm "helm.sh/helm/v4/pkg/release/v1"
)

// The types in this file are the Go API's and, through their tags, the JSON
// output's. Add to them; never rename or remove.

// Result is what a command did or, for a plan, would do.
type Result struct {
	// Action is the kind of run, such as install, upgrade, move or uninstall.
	Action       string `json:"action"`
	Status       Status `json:"status"`
	Release      string `json:"release,omitempty"`
	Namespace    string `json:"namespace,omitempty"`
	Revision     int    `json:"revision,omitempty"`
	Chart        string `json:"chart,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	AppVersion   string `json:"appVersion,omitempty"`
	// InstalledVersion is that of the release's chart before the run, if it is another.
	InstalledVersion string `json:"installedVersion,omitempty"`
	// CRDs names the definitions that the source ships.
	CRDs     []string  `json:"crds,omitempty"`
	Findings []Finding `json:"findings"`
	Changes  []Change  `json:"changes"`
	// Effects say what the changes do to images, replicas, RBAC permissions, webhooks, API versions and other fields.
	Effects []Effect `json:"effects,omitempty"`
	// Hidden, in a plan, stands for what the changes' digests leave out. It is nil if that is nothing.
	Hidden *Hidden `json:"hidden,omitempty"`
	// Unchanged counts the objects that are already as the source wants them.
	Unchanged int `json:"unchanged"`
	// Undone is what was put back after a failure.
	Undone []Change `json:"undone,omitempty"`
	// RolledBackTo is the revision that the undo brought back, or 0 if none was deployed.
	RolledBackTo int `json:"rolledBackTo,omitempty"`
	// Backups are the paths of the files that were written.
	Backups []string `json:"backups,omitempty"`
	// Archives are all the backups that were written, in files and in the cluster, or those that were listed.
	Archives []Archive `json:"archives,omitempty"`
	// Notes is the chart's NOTES.txt.
	Notes string `json:"notes,omitempty"`
	// Operators is doctor's table.
	Operators []Operator `json:"operators,omitempty"`
	// APIGroups are those that a guard, a backup or a purge was given.
	APIGroups []string `json:"groups,omitempty"`
	// Guards are those of the cluster, for doctor and for a guard that names no group.
	Guards []GuardedGroup `json:"guards,omitempty"`
	// Units are all those of a repository that was checked.
	Units []Unit `json:"units,omitempty"`
	// Releases is the table of `refit outdated`.
	Releases []Outlook `json:"releases,omitempty"`
	// Error is why the run failed.
	Error string `json:"error,omitempty"`
	// HelmRelease, under Helm's verbs, is the revision that was deployed, rendered for a dry
	// run, or uninstalled. Nothing in it is hidden: it holds the values of Secrets.
	HelmRelease *helm.Release `json:"-"`
}

// Outlook is how far a release can be upgraded.
type Outlook struct {
	Release   string `json:"release"`
	Namespace string `json:"namespace"`
	Chart     string `json:"chart"`
	Installed string `json:"installed"`
	// Source is where the chart was found, and Newest its last version that is no pre-release. Unknown says why they are empty.
	Source  string `json:"source,omitempty"`
	Newest  string `json:"newest,omitempty"`
	Unknown string `json:"unknown,omitempty"`
	// Stops are the versions to upgrade to in turn. The first can be reached now.
	Stops []string `json:"stops,omitempty"`
	// OneWay are those of the Stops that stop serving the API version which objects are stored in, where no version in between avoids that.
	OneWay []string `json:"oneWay,omitempty"`
	// Migrate has, for a release that Flux or Argo CD deploys, the CRDs that need `refit migrate` before each of the Stops.
	Migrate map[string][]string `json:"migrate,omitempty"`
	// Blocked is the first version after the Stops, if there is one, and Blockers say why.
	Blocked  string    `json:"blocked,omitempty"`
	Blockers []Finding `json:"blockers,omitempty"`
}

// Unit is a release or a set of manifests that Flux, Argo CD or helmfile deploys from a repository.
type Unit struct {
	// Name reads "HelmRelease shop/web".
	Name string `json:"name"`
	// File, from the repository's top, and Line define it. One that is removed may have those of the unit above it.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Action is install, upgrade, reinstall, apply, remove or unread. It is empty if the change does not concern the unit.
	Action string `json:"action,omitempty"`
	// Detail names a release's chart and its versions.
	Detail string `json:"detail,omitempty"`
}

// GuardedGroup is an API group whose CRDs the API server refuses to delete.
type GuardedGroup struct {
	Group string `json:"group"`
	// CRDs are those that it has now, with its sub-groups'.
	CRDs []string `json:"crds"`
}

// Status is how a command ended.
type Status string

// The ways in which a command ends.
const (
	Planned   Status = "planned"   // changes are pending; nothing was written
	Unchanged Status = "unchanged" // there is nothing to do; nothing was written
	Blocked   Status = "blocked"   // a finding stands in the way; nothing was written
	Done      Status = "done"
	Undone    Status = "undone" // the run failed, and the previous release is back
	Failed    Status = "failed"
)

// Change is what happens to one object.
type Change struct {
	// Action is create, update, adopt, replace, delete, hook or migrate.
	Action string   `json:"action"`
	Object ObjectID `json:"object"`
	Detail string   `json:"detail,omitempty"`
	// Diff is a unified diff or, for a CRD, a field path a line. It is filled
	// on request, and never holds a Secret's values.
	Diff string `json:"diff,omitempty"`
	// VersionOnly says that nothing changes but labels and annotations that name a version.
	VersionOnly bool `json:"versionOnly,omitempty"`
	// Digest, in a plan, stands for what is written, without any Secret's values.
	Digest string `json:"digest,omitempty"`
	// Unit, in the check of a repository, names the one that makes the change.
	Unit string `json:"unit,omitempty"`
	// Fields is a diff as data. It is filled on request, and never holds a Secret's values.
	Fields *FieldDiff `json:"-"`
}

// FieldDiff is how one object changes.
type FieldDiff struct {
	APIVersion string
	// Changes is empty for an object that comes or goes.
	Changes []FieldChange
}

// FieldChange is one field that changes, as in helm-diff's structured output.
type FieldChange struct {
	// Path leads to the map or the list that holds Field, as in spec.containers[0].
	Path  string `json:"path,omitempty"`
	Field string `json:"field,omitempty"`
	// Change is add, remove or replace.
	Change   string `json:"change"`
	OldValue any    `json:"oldValue,omitempty"`
	NewValue any    `json:"newValue,omitempty"`
}

// Finding is one thing that a check found.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	// Object is zero when the finding is about the release as a whole.
	Object  ObjectID `json:"object,omitzero"`
	Field   string   `json:"field,omitempty"`
	Message string   `json:"message"`
	Fix     string   `json:"fix,omitempty"`
	// Cause, unless it is empty, says what several findings of the check have in common.
	Cause string `json:"cause,omitempty"`
	// Risk, for a blocker about no one object, is what --allow takes after the check's name and an equals sign.
	Risk string `json:"risk,omitempty"`
	// Remedy is Fix as data, for a program that has no flags.
	Remedy Remedy `json:"-"`
	// Afterwards, unless it is empty, takes the place of a Fix for which it is too late once the run is done.
	Afterwards string `json:"-"`
	// Affected lists all the objects of which Message names the first few.
	Affected []ObjectID `json:"affected,omitempty"`
	// Final says that no override lifts this blocker, though its check has one.
	Final bool `json:"final,omitempty"`
	// Allowed says that this was a blocker, and that the user overrode it.
	Allowed bool `json:"allowed,omitempty"`
	// Unit, File and Line, in the check of a repository, say where in it the cause is.
	Unit string `json:"unit,omitempty"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// AfterRun returns the finding as it stands once its run is done.
func (f Finding) AfterRun() Finding {
	if f.Afterwards != "" {
		f.Fix = f.Afterwards
		f.Remedy = Remedy{Text: f.Afterwards}
	}
	return f
}

// Remedy is advice that may name options of the command.
type Remedy struct {
	// Text has {option} in the place of each of the Options.
	Text    string
	Options []Option
}

// Option is one that a remedy says to use, by the name of its flag.
type Option struct {
	Name  string
	Value string // empty for a switch
}

// Word returns the advice, with each option as word puts it.
func (r Remedy) Word(word func(Option) string) string {
	var text strings.Builder
	for i, part := range strings.SplitN(r.Text, "{option}", len(r.Options)+1) {
		if i > 0 {
			text.WriteString(word(r.Options[i-1]))
		}
		text.WriteString(part)
	}
	return text.String()
}

// Flag reads "--allow unowned", quoted for a shell.
func (o Option) Flag() string {
	if o.Value == "" {
		return "--" + o.Name
	}
	return Command("--"+o.Name, o.Value)
}

// Severity says whether a finding stops a run.
type Severity string

// Only a blocker stops a run.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Operator is a set of CRDs with one owner: a release, another tool, or nobody.
type Operator struct {
	Release      string       `json:"release,omitempty"` // NAMESPACE/NAME
	Chart        string       `json:"chart,omitempty"`
	ChartVersion string       `json:"chartVersion,omitempty"`
	Owner        string       `json:"owner,omitempty"`
	CRDs         []Definition `json:"crds"`
}

// Definition is one of an operator's CRDs.
type Definition struct {
	Name     string   `json:"name"`
	Versions []string `json:"versions"` // those that are served
	Objects  *int     `json:"objects"`  // nil when they could not be counted
}

// Event is one line of progress.
type Event struct {
	Message string
	// Waiting marks a message that says what is awaited just now; the next
	// event makes it stale.
	Waiting bool
	// Passing marks one of those that only shows that work goes on, and is of no use in a log.
	Passing bool
}

// Effect is one thing that a change does to an object. From is empty for what comes, and To for what goes.
type Effect struct {
	// Topic is one of these, with what Name, From and To then hold:
	//
	//	image       a container, and its image
	//	replicas    nothing, and their number
	//	permission  a resource, and the verbs that a role gains on it
	//	binding     a subject or an aggregated ClusterRole, and the role that it gains
	//	webhook     an admission or conversion webhook, and its failure policy
	//	version     a CRD's version, and "served" or "stored"
	//	field       the path of a field that changes, and no values
	Topic  string   `json:"topic"`
	Object ObjectID `json:"object"`
	Name   string   `json:"name,omitempty"`
	From   string   `json:"from,omitempty"`
	To     string   `json:"to,omitempty"`
}

// The topics of an Effect.
const (
	OfImage      = "image"
	OfReplicas   = "replicas"
	OfPermission = "permission"
	OfBinding    = "binding"
	OfWebhook    = "webhook"
	OfVersion    = "version"
	OfField      = "field"
)

// Hidden stands, in a plan, for what the changes' digests leave out: Secrets' values, and what may be a
// checksum of one. Its digests are HMACs whose key is in the cluster and not in the plan.
type Hidden struct {
	// Key names the object whose UID is the key. It is zero, and the digests are empty, if none could be read.
	Key ObjectID `json:"key,omitzero"`
	// Values is the digest of the user's values.
	Values string        `json:"values,omitempty"`
	Fields []HiddenField `json:"fields"`
}

// HiddenField is one field that a change writes.
type HiddenField struct {
	Object ObjectID `json:"object"`
	Field  string   `json:"field"`
	Digest string   `json:"digest,omitempty"`
	// Random says that the chart renders it otherwise each time. It then has no digest.
	Random bool `json:"random,omitempty"`
}
