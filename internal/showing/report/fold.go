package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// group is the findings of one check, severity and place that are all allowed or not. A report shows them as one.
type group []model.Finding

// entry is one thing that a group says, of any number of objects.
type entry struct {
	objects []model.ObjectID
	message string
	fixes   []string
}

func folded(findings []model.Finding) []group {
	return groupBy(group(findings), func(f model.Finding) [4]any { return [4]any{f.Check, f.Severity, f.Allowed, place(f)} })
}

func (g group) isNote() bool { return g[0].Severity == model.Note }

func objectsOf(findings []model.Finding) []model.ObjectID {
	return distinct(findings, func(f model.Finding) model.ObjectID { return f.Object })
}

// entries joins the findings that have one message or, unless verbose, one cause.
func (g group) entries(verbose bool) (all []entry) {
	for _, same := range groupBy(g, func(f model.Finding) string {
		if verbose {
			return f.Message
		}
		return cmp.Or(f.Cause, f.Message)
	}) {
		e := entry{objects: objectsOf(same), message: same[0].Message, fixes: fixesOf(same)}
		if len(same) > 1 && !verbose {
			e.message = cmp.Or(same[0].Cause, e.message)
		}
		e.message = ofEach(e.message, len(e.objects))
		all = append(all, e)
	}
	return all
}

// ofEach words what was said of one object for several.
func ofEach(text string, objects int) string {
	first, rest, _ := strings.Cut(text, " ")
	if plural := map[string]string{"It": "Each", "it": "each", "Its": "Each one's"}[first]; plural != "" && objects > 1 {
		return plural + " " + rest
	}
	return text
}

// fixesOf makes one fix of those that differ only in their object. refit's
// and kubectl's commands take several names, and --allow takes any OBJECT.
// A command is for one operator, since the reader may want it for that one alone.
func fixesOf(findings []model.Finding) (fixes []string) {
	const name = "\x00"
	pattern := func(f model.Finding) string {
		fix := strings.ReplaceAll(f.Fix, "="+check.Subject(f.Object), "=OBJECT")
		words := strings.Split(fix, " ")
		for i, word := range words {
			if word == f.Object.Name && (i >= 2 && words[i-2] == "refit" && words[i-1] == "migrate" || i >= 3 && words[i-3] == "kubectl") {
				words[i] = name
			}
		}
		return strings.Join(words, " ")
	}
	key := func(f model.Finding) [2]string {
		if fix := pattern(f); !strings.Contains(fix, name) {
			return [2]string{fix}
		}
		return [2]string{pattern(f), operatorOf(f)}
	}
	for _, same := range groupBy(slices.DeleteFunc(slices.Clone(findings), func(f model.Finding) bool { return f.Fix == "" }), key) {
		if objects := distinct(same, func(f model.Finding) string { return f.Object.Name }); len(objectsOf(same)) > 1 {
			fixes = append(fixes, withOverrides(strings.ReplaceAll(pattern(same[0]), name, strings.Join(objects, " ")), objectsOf(same)))
		} else {
			fixes = append(fixes, same[0].Fix)
		}
	}
	return fixes
}

// operatorOf returns what the findings about one operator share: a CRD's API group, or else what is said of the object.
func operatorOf(f model.Finding) string {
	if model.Is(f.Object, model.CRD) {
		return model.GroupOf(f.Object.Name)
	}
	return cmp.Or(f.Cause, f.Message)
}

var anyObject = regexp.MustCompile(`--allow '?([a-z-]+)=OBJECT'?`)

// withOverrides spells out the overrides of a few objects, so that they can be pasted.
func withOverrides(fix string, objects []model.ObjectID) string {
	const few = 3
	if len(objects) > few {
		return anyObject.ReplaceAllString(fix, "--allow $1[=OBJECT]")
	}
	return anyObject.ReplaceAllStringFunc(fix, func(flag string) string {
		return check.Check{Name: anyObject.FindStringSubmatch(flag)[1]}.AllowFor(objects...).Flag()
	})
}
