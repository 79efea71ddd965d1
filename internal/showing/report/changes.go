package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// grain is what gets a line of its own in a list of changes.
type grain int

const (
	byObject grain = iota
	byKind
	byAction
)

// byLoss sets apart the changes that delete or replace an object.
func byLoss(changes []model.Change) (gone, rest []model.Change) {
	for _, c := range changes {
		if c.Action == "delete" || c.Action == "replace" {
			gone = append(gone, c)
		} else {
			rest = append(rest, c)
		}
	}
	return gone, rest
}

func rank(c model.Change) int {
	return slices.IndexFunc(actions, func(a action) bool { return a.name == c.Action })
}

// changedFields has the paths that change in each object, short of version labels and of the way to a pod's spec.
func changedFields(r *model.Result) map[model.ObjectID][]string {
	paths := map[model.ObjectID][]string{}
	for _, e := range r.Effects {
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
		action, kind string
		versionOnly  bool
		own          int
	}
	whole := p.verbose || hasDiffs(p.Result)
	if changes = slices.Clone(changes); !whole {
		slices.SortStableFunc(changes, func(a, b model.Change) int { return cmp.Compare(order(a), order(b)) })
	}
	n := 0
	lines := groupBy(changes, func(c model.Change) key {
		switch n++; {
		case whole:
		case c.VersionOnly && p.Action != "drift":
			return key{versionOnly: true}
		case grain == byAction, grain == byKind && c.Action == "hook":
			return key{action: c.Action}
		case grain == byKind:
			return key{action: c.Action, kind: c.Object.Kind}
		}
		return key{own: n}
	})
	var b strings.Builder
	changed := changedFields(p.Result)
	for _, same := range lines {
		c := same[0]
		sign := actions[rank(c)].sign
		b.WriteString(p.paint(colours[sign], fmt.Sprintf("%s %-7s", sign, word(p.Result, c.Action))) + " " + p.line(10, p.describe(same, changed[c.Object])))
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

// describe words the changes of one line. paths are those that change in the first.
func (p *page) describe(same []model.Change, paths []string) string {
	c, ids := same[0], distinct(same, func(c model.Change) model.ObjectID { return c.Object })
	kinds := countKinds(ids)
	p.shortened = p.shortened || len(same) > 1
	switch text := c.Object.String(); {
	case c.VersionOnly && p.Action != "drift" && len(same) > 1:
		return model.Count(len(same), "object") + " (only version labels)"
	case c.VersionOnly && p.Action != "drift":
		return text + " (only version labels)"
	case len(kinds) > 1:
		return list(kinds, p.width-10)
	case len(ids) > 1:
		return p.names(ids, 10)
	case c.Detail != "":
		return text + " (" + strings.Join(distinct(same, func(c model.Change) string { return c.Detail }), ", ") + ")"
	case len(paths) > 0 && c.Diff == "" && p.Status != model.Undone:
		some := list(paths, p.width-12-len(text))
		p.shortened = p.shortened || some != strings.Join(paths, ", ")
		return text + ": " + some
	default:
		return text
	}
}
