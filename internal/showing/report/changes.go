package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/owner"
)

// grain is what gets a line of its own in a list of changes.
type grain int

const (
	byObject grain = iota
	byChange       // but one for many objects of a kind that change alike
	byKind
	byAction
)

// many is how many objects that change alike share a line.
const many = 4

// removes reports whether a change deletes or replaces its object.
func removes(c model.Change) bool { return c.Action == "delete" || c.Action == "replace" }

func rank(c model.Change) int {
	return slices.IndexFunc(actions, func(a action) bool { return a.name == c.Action })
}

// changedFields has the paths that change in each object, short of version labels, of an adoption's marks and of the way to a pod's spec.
func changedFields(r *model.Result) map[model.ObjectID][]string {
	paths := map[model.ObjectID][]string{}
	adopted := map[model.ObjectID]bool{}
	for _, c := range r.Changes {
		if c.Action == "adopt" {
			adopted[c.Object] = true
		}
	}
	for _, e := range r.Effects {
		if adopted[e.Object] && owner.IsMark(e.Name) {
			continue
		}
		if e.Topic != model.OfField || fields.VersionLabel(strings.TrimPrefix(e.Name, "spec.template.")) && r.Action != "drift" {
			continue
		}
		path := strings.Replace(strings.TrimPrefix(e.Name, "spec.template.spec."), "spec.template.metadata.", "pod ", 1)
		paths[e.Object] = append(paths[e.Object], strings.TrimPrefix(path, "metadata."))
	}
	for _, some := range paths { // labels and annotations matter least
		marks := func(path string) int {
			return strings.Count(path, "labels.") + strings.Count(path, "annotations.")
		}
		slices.SortStableFunc(some, func(a, b string) int { return cmp.Compare(marks(a), marks(b)) })
	}
	return paths
}

// changeLines lists changes. With diffs or --verbose each has its own line, in the run's order.
func (p *page) changeLines(changes []model.Change, grain grain) string {
	type key struct {
		action, kind, how string
		versionOnly       bool
		own               int
	}
	changed := changedFields(p.Result)
	alike := func(c *model.Change) key {
		return key{action: c.Action, kind: c.Object.Kind, how: c.Detail + strings.Join(changed[c.Object], " ")}
	}
	counts := map[key]int{}
	listed := make([]*model.Change, len(changes)) // a restore's are too many to copy
	for i := range changes {
		listed[i] = &changes[i]
		counts[alike(listed[i])]++
	}
	whole := p.verbose || hasDiffs(p.Result)
	if !whole {
		slices.SortStableFunc(listed, func(a, b *model.Change) int { return cmp.Compare(order(*a), order(*b)) })
	}
	n := 0
	lines := groupBy(listed, func(c *model.Change) key {
		n++
		switch {
		case whole:
		case c.VersionOnly && p.Action != "drift":
			return key{versionOnly: true}
		case grain == byAction:
			return key{action: c.Action}
		case grain == byChange && counts[alike(c)] >= many:
			return alike(c)
		case grain == byKind:
			return key{action: c.Action, kind: c.Object.Kind}
		}
		return key{own: n}
	})
	var b strings.Builder
	for _, same := range lines {
		c := same[0]
		sign := actions[rank(*c)].sign
		b.WriteString(p.paint(colours[sign], fmt.Sprintf("%s %-7s", sign, word(p.Result, c.Action))) + " " + p.wrapped(10, p.describe(same, changed)))
		for line := range strings.Lines(c.Diff) {
			b.WriteString("    " + p.paint(colours[line[:1]], strings.TrimSuffix(line, "\n")) + "\n")
		}
	}
	return b.String()
}

// order puts the changes of version labels after the other updates.
func order(c model.Change) int {
	if c.VersionOnly {
		return 2*rank(c) + 1
	}
	return 2 * rank(c)
}

// describe words the changes of one line.
func (p *page) describe(same []*model.Change, changed map[model.ObjectID][]string) string {
	c := same[0]
	ids := distinct(same, func(c *model.Change) model.ObjectID { return c.Object })
	kinds := countKinds(ids)
	paths := changed[c.Object]
	text := c.Object.String()
	details := distinct(same, func(c *model.Change) string { return c.Detail })
	p.shortened = p.shortened || len(ids) > 1
	how := ""
	switch {
	case c.VersionOnly && p.Action != "drift" && len(same) > 1:
		return model.Count(len(same), "object") + " (only version labels)"
	case c.VersionOnly && p.Action != "drift":
		return text + " (only version labels)"
	case len(kinds) > 1:
		return strings.Join(kinds, ", ")
	case len(ids) > 1 && slices.ContainsFunc(same, func(o *model.Change) bool { return o.Detail != c.Detail || !slices.Equal(changed[o.Object], paths) }):
	case len(details) > 0:
		how = " (" + ofEach(strings.Join(details, ", "), len(ids)) + ")"
		if c.Action == "adopt" && model.Is(c.Object, model.CRD) {
			how += p.fieldsOf(*c, paths, len(text+how))
		}
	default:
		how = p.fieldsOf(*c, paths, len(text))
	}
	if len(ids) > 1 {
		return p.names(ids, 10+len(how)) + how
	}
	return text + how
}

// fieldsOf ends a change's line, of which some columns are used, with the fields that change.
func (p *page) fieldsOf(c model.Change, paths []string, used int) string {
	if len(paths) == 0 || c.Diff != "" || p.Status == model.Undone {
		return ""
	}
	return ": " + p.fieldList(paths, p.width-12-used)
}

// fieldList names fields in full if they fit, and otherwise by what they are part of.
func (p *page) fieldList(paths []string, width int) string {
	if all := strings.Join(paths, ", "); len(all) <= width {
		return all
	}
	p.shortened = true
	return list(distinct(paths, section), width)
}

var (
	wayToSection = regexp.MustCompile(`^(spec\.|(containers|webhooks)\[[^]]*\]\.)`)
	firstField   = regexp.MustCompile(`^[^.[]*`)
)

// section is "env" for "containers[main].env[DEBUG]", and "data" for "data.level".
func section(path string) string {
	return firstField.FindString(wayToSection.ReplaceAllString(path, ""))
}
