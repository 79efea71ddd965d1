package export

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// load reads the source. CRD files from a project's source tree are often not
// YAML, for the template text in their metadata; those get a second reading
// without it.
func (in *input) load(ctx context.Context, spec source.Spec) (err error) {
	in.source, err = source.Load(spec)
	if err != nil {
		return err
	}
	cleaned, removed := untemplate(in.source.Docs())
	if len(removed) == 0 {
		return nil
	}
	_, refusal := in.source.Render(ctx, in.target)
	if refusal == nil {
		return nil
	}
	copy(in.source.Docs(), cleaned)
	_, err = in.source.Render(ctx, in.target)
	if err != nil {
		return fmt.Errorf("%w; if this is a chart's template, export from the chart", refusal)
	}
	in.warn("The source holds template text. These lines are left out: %s.", model.Few(removed))
	return nil
}

var (
	crdKind       = regexp.MustCompile(`(?m)^kind: *["']?CustomResourceDefinition\b`)
	blockKey      = regexp.MustCompile(`^( *)([A-Za-z]+):`)
	wholeAction   = regexp.MustCompile(`^\s*\{\{-?\s*(\w*).*\}\}\s*$`)
	unquotedValue = regexp.MustCompile(`^\s*[^\s#]+:\s+\{\{`)
)

// untemplate removes from CRDs the template lines that cannot change a spec,
// and returns them sorted.
func untemplate(docs []manifest.Doc) (cleaned []manifest.Doc, removed []string) {
	var s scanner
	for _, doc := range docs {
		s = scanner{open: s.open}
		isCRD := crdKind.MatchString(doc.Text)
		doc.Text = strings.Join(slices.DeleteFunc(strings.Split(doc.Text, "\n"), func(line string) bool {
			drop := s.drops(line) && (isCRD || s.section == "")
			if drop {
				removed = append(removed, strings.TrimSpace(line))
			}
			return drop
		}), "\n")
		cleaned = append(cleaned, doc)
	}
	slices.Sort(removed)
	return cleaned, slices.Compact(removed)
}

// scanner follows a document line by line.
type scanner struct {
	section string // the top-level key
	table   string // the key below it
	indent  int    // of table
	open    int    // blocks whose opening line was dropped
}

func (s *scanner) drops(line string) bool {
	if key := blockKey.FindStringSubmatch(line); key != nil && key[1] == "" {
		s.section = key[2]
		s.table = ""
	} else if key != nil && (s.table == "" || len(key[1]) <= s.indent) {
		s.table = key[2]
		s.indent = len(key[1])
	}
	action := wholeAction.FindStringSubmatch(line)
	switch {
	case action == nil:
		return s.section == "metadata" && (s.table == "labels" || s.table == "annotations") && unquotedValue.MatchString(line)
	case action[1] == "end" && s.open > 0 && (s.section == "metadata" || line[0] == '{'):
		s.open--
		return true
	case s.section != "" && s.section != "metadata":
		return false
	case action[1] == "if" || action[1] == "with" || action[1] == "range":
		s.open++
	}
	return true
}
