package differential_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// playVerbs compares refit under the name helm with Helm 4, whose outcomes are given, also where that fails.
func (l *lab) playVerbs(t *testing.T, s sequence, helm []outcome, sum *tally) {
	sum.begin()
	p := l.newPlayer(t, standIn, s.seed)
	for i, step := range s.steps[:len(helm)] {
		ours := p.take(t, step)
		for _, feature := range step.features(helm[i]) {
			sum.add("commands " + feature)
		}
		now := turn{step: s.asItTurnedOut(step, helm[i]), earlier: s.steps[:i], refit: ours.asScriptsSee(t, step, helm[i]), helms: []outcome{helm[i].asScriptsSee(t, step, helm[i])}}
		if !s.settle(t, now, verbAllowances, sum) {
			return
		}
	}
}

func (s step) has(prefix string) bool {
	return slices.ContainsFunc(s.helmFlags, func(flag string) bool { return strings.HasPrefix(flag, prefix) })
}

func (s step) atomic() bool { return s.has("--atomic") || s.has("--rollback-on-failure") }

func (s step) features(helm outcome) (found []string) {
	for feature, has := range map[string]bool{
		"that fail":                        helm.Failed,
		"that fail and are rolled back":    helm.Failed && s.atomic(),
		"that wait":                        s.has("--wait") || s.atomic(),
		"that print JSON or YAML":          s.has("--output") && !helm.Failed,
		"that are dry runs":                s.has("--dry-run"),
		"that roll back with no revision":  s.verb == rollback && s.back == previous,
		"that repeat the deployed version": s.verb == upgrade && helm.Before.History[helm.Before.Revision].Chart == fmt.Sprint(s.chart.Version, ".0.0"),
	} {
		if has {
			found = append(found, feature)
		}
	}
	return found
}

// asItTurnedOut gives a step the chart that Helm's newest record has, which the generator cannot always know.
func (s sequence) asItTurnedOut(now step, helm outcome) step {
	if now.deploys() && helm.After.Revision == helm.Before.Revision {
		return now // it has left no record
	}
	records := helm.After
	if now.verb == uninstall {
		records = helm.Before
	}
	for _, other := range s.steps {
		if fmt.Sprint(other.chart.Version, ".0.0") == records.History[records.Revision].Chart {
			now.chart = other.chart
		}
	}
	return now
}

// wellKnown are the texts that scripts look for in Helm's errors.
var wellKnown = regexp.MustCompile(`INSTALLATION FAILED|UPGRADE FAILED|"op" has no deployed releases|cannot reuse a name that is still in use|` +
	`(Release not loaded: op: )?release: not found|release has no \d+ version|is already deleted|context deadline exceeded|` +
	`failed p\w+-install|p\w+-upgrade hooks failed|has been (rolled back|uninstalled) due to rollback-on-failure being set|` +
	`another operation \S+ is in progress|invalid ownership metadata|on purpose`)

const (
	stdout  = "Output/stdout"
	stderr  = "Output/stderr"
	history = "History/op"
)

// blocked is refit's exit code for a run that a check has stopped.
const blocked = 3

// asScriptsSee adds the history, the output and those of the well-known texts that Helm has to an outcome's objects.
func (o outcome) asScriptsSee(t *testing.T, s step, helm outcome) outcome {
	records, said := object{"": "exists"}, object{"": "exists"}
	for number, r := range o.After.History {
		records[fmt.Sprint(".", number)] = encode(r)
	}
	_, helmsError, _ := strings.Cut(helm.Stderr, "Error: ")
	_, ownError, _ := strings.Cut(o.Stderr, "Error: ")
	for _, text := range wellKnown.FindAllString(helmsError, -1) {
		said["."+text] = fmt.Sprint(strings.Contains(ownError, text))
	}
	if o.Code == blocked && helm.Code == 1 { // a blocked run has a code of its own, and all else is still compared
		o.Code = helm.Code
	}
	o.After.Objects = maps.Clone(o.After.Objects)
	o.After.Objects[history], o.After.Objects[stderr], o.After.Objects[stdout] = records, said, printed(t, o.Stdout, s.has("--output"))
	return o
}

var (
	lastDeployed = regexp.MustCompile(`(?m)^LAST DEPLOYED: \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}$`)
	comments     = regexp.MustCompile(`(?m)^#.*$`)
	times        = regexp.MustCompile(`\.(first_deployed|last_deployed|modtime|started_at|completed_at)$`)
)

// printed returns standard output as an object, without its times.
func printed(t *testing.T, text string, data bool) object {
	flat := object{"": "exists"}
	if !data || text == "" {
		head, rest, shown := strings.Cut(lastDeployed.ReplaceAllString(text, "LAST DEPLOYED: then"), "HOOKS:\n")
		if shown {
			hooks, rest, _ := strings.Cut(rest, "MANIFEST:\n")
			manifest, notes, _ := strings.Cut(rest, "NOTES:\n")
			flat[".hooks"], flat[".manifest"], flat[".notes"] = meaning(hooks), meaning(manifest), notes
		}
		flat[".text"] = head
		return flat
	}
	var release map[string]any
	if err := yaml.Unmarshal([]byte(text), &release); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	flat[".json"] = fmt.Sprint(strings.HasPrefix(text, "{"))
	flat.add("", release, func(string) bool { return true }) // its lists hold times
	for path, value := range flat {
		var documents string
		if times.MatchString(path) {
			flat[path] = "then"
		} else if strings.HasSuffix(path, ".manifest") && json.Unmarshal([]byte(value), &documents) == nil {
			flat[path] = meaning(documents)
		}
	}
	return flat
}

// meaning returns each document's comments and contents, in order. Helm's versions differ among themselves in layout.
func meaning(documents string) (text string) {
	for document := range strings.SplitSeq("\n"+documents, "\n---\n") {
		data, err := yaml.YAMLToJSON([]byte(document))
		text += fmt.Sprintln(comments.FindAllString(document, -1), string(data), err)
	}
	return text
}
