package deciding

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/checks"
)

// pattern matches a line that starts with its first word, and has its other words in the same order.
type pattern []string

// tokens drops punctuation, and spells CustomResourceDefinition as CRD.
func tokens(text string) (all []string) {
	text = strings.ReplaceAll(text, "CustomResourceDefinition", "CRD")
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;:()[]{}`'\"", r) }) {
		all = append(all, strings.TrimRight(word, ".?"))
	}
	return all
}

func (p pattern) matches(l line) bool {
	have := tokens(l.text)
	if have[0] != p[0] {
		return false
	}
	for _, word := range p {
		i := slices.Index(have, word)
		if i < 0 {
			return false
		}
		have = have[i+1:]
	}
	return true
}

func (p pattern) find(plan []line) []line {
	return slices.DeleteFunc(slices.Clone(plan), func(l line) bool { return !p.matches(l) })
}

var planTypes = sync.OnceValue(func() (names []string) {
	declaration := regexp.MustCompile(`(?m)^type (\w+) `)
	for _, file := range must(filepath.Glob("plan/*.go")) {
		for _, match := range declaration.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			names = append(names, match[1])
		}
	}
	return names
})

// possible keeps a "never" from passing because a step or a check is misspelt or was renamed.
func (p pattern) possible() bool {
	if len(p) == 0 {
		return false
	}
	switch p[0] {
	case "blocker", "warning", "note":
		return len(p) == 1 || slices.ContainsFunc(checks.All(), func(c check.Check) bool { return c.Name == p[1] })
	case "status", "unit", "operator", "guarded", "unchecked", "lists", "needs":
		return true
	}
	return slices.Contains(planTypes(), p[0])
}

// unmet returns where a plan departs from a fixture's expectations, whose form testdata/README.md gives.
func unmet(want string, plan []line) (faults []string) {
	var expected []pattern
	for text := range strings.Lines(want) {
		text = strings.TrimSpace(text)
		if text == "" || strings.HasPrefix(text, "#") {
			continue
		}
		verb, rest, _ := strings.Cut(text, " ")
		var patterns []pattern
		for part := range strings.SplitSeq(rest, " < ") {
			patterns = append(patterns, tokens(part))
		}
		if fault := judge(verb, patterns, plan); fault != "" {
			faults = append(faults, text+": "+fault)
		}
		if verb != "never" {
			expected = append(expected, patterns...)
		}
	}
	runs := len(pattern{"status", "blocked"}.find(plan)) == 0
	for _, l := range plan {
		first := tokens(l.text)[0]
		mustBeExpected := first == "status" || first == "blocker" || first == "Delete" && runs
		if mustBeExpected && !slices.ContainsFunc(expected, func(p pattern) bool { return p.possible() && p.matches(l) }) {
			faults = append(faults, "not expected: "+l.text)
		}
	}
	return faults
}

func judge(verb string, patterns []pattern, plan []line) (fault string) {
	if verb != "must" && (verb != "never" || len(patterns) > 1) {
		return "want must A, must A < B or never A"
	}
	previous := -1
	for _, p := range patterns {
		if !p.possible() {
			return fmt.Sprint("no plan can have ", p)
		}
		found := p.find(plan)
		switch {
		case verb == "never" && len(found) > 0:
			return "found " + found[0].text
		case verb == "never":
			return ""
		case len(found) == 0:
			return fmt.Sprint("found no ", p)
		case found[0].stage <= previous:
			return "too early: " + found[0].text
		}
		previous = found[len(found)-1].stage
	}
	return ""
}

func TestExpectationsCanFail(t *testing.T) {
	plan := []line{{"status planned upgrade", 0}, {"Backup Secret a/b", 1}, {"Apply Service a/b", 1}, {"Delete Secret a/b", 2}}
	const met = "must status planned\nmust Backup Secret < Delete a/b\nnever Delete Service\nnever blocker unowned\n"
	if faults := unmet(met, plan); faults != nil {
		t.Error(faults)
	}
	for _, want := range []string{
		met + "must Apply Secret", met + "must Apply a/b Service", met + "must Apply a", met + "never Delete Secret",
		met + "must Delete < Backup", met + "must Backup < Apply", met + "never Remove", met + "never blocker unheard-of", met + "may Apply",
		"must status planned", "must Delete",
	} {
		if len(unmet(want, plan)) != 1 {
			t.Errorf("%q: got %q, want one fault", want, unmet(want, plan))
		}
	}
}
