package export

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/model"
	"github.com/refit-k8s/refit/internal/source"
)

// load reads the source. CRD files from a project's source tree are often not
// YAML, for the template text in their metadata; those get a second reading
// without it.
func (in *input) load(ctx context.Context, spec source.Spec) (err error) {
	var piped bytes.Buffer
	if spec.Ref == "-" {
		spec.Stdin = io.TeeReader(cmp.Or[io.Reader](spec.Stdin, os.Stdin), &piped)
	}
	if in.source, err = source.Load(spec); err != nil || in.source.IsChart() {
		return err
	}
	text := piped.String()
	if spec.Ref != "-" {
		text = localManifests(spec.Ref)
	}
	cleaned, removed := untemplate(text)
	if len(removed) == 0 {
		return nil
	}
	_, refusal := in.source.Render(ctx, in.target)
	if refusal == nil {
		return nil
	}
	spec.Ref, spec.Stdin = "-", strings.NewReader(cleaned)
	if in.source, err = source.Load(spec); err == nil {
		_, err = in.source.Render(ctx, in.target)
	}
	if err != nil {
		return fmt.Errorf("%w; if this is a chart's template, export from the chart", refusal)
	}
	in.warn("The source holds template text. These lines are left out: %s.", model.Few(removed))
	return nil
}

// localManifests joins the files that the source package reads at ref. It
// returns "" if ref is no local file or folder, or cannot be read.
func localManifests(ref string) string {
	var texts []string
	err := filepath.WalkDir(ref, func(name string, entry fs.DirEntry, err error) error {
		hidden := name != ref && strings.HasPrefix(filepath.Base(name), ".")
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || !isManifest && name != ref:
			return nil
		}
		data, err := os.ReadFile(name)
		texts = append(texts, strings.TrimPrefix(string(data), "\ufeff"))
		return err
	})
	if err != nil {
		return ""
	}
	return strings.Join(texts, "\n---\n")
}

var (
	documentStart = regexp.MustCompile(`(?m)^---`)
	crdKind       = regexp.MustCompile(`(?m)^kind: *["']?CustomResourceDefinition\b`)
	blockKey      = regexp.MustCompile(`^( *)([A-Za-z]+):`)
	wholeAction   = regexp.MustCompile(`^\s*\{\{-?\s*(\w*).*\}\}\s*$`)
	unquotedValue = regexp.MustCompile(`^\s*[^\s#]+:\s+\{\{`)
)

// untemplate removes from CRDs the template lines that cannot change a spec,
// and returns them sorted.
func untemplate(text string) (cleaned string, removed []string) {
	var s scanner
	docs := documentStart.Split(text, -1)
	for i, doc := range docs {
		s.section, s.table = "", ""
		isCRD := crdKind.MatchString(doc)
		docs[i] = strings.Join(slices.DeleteFunc(strings.Split(doc, "\n"), func(line string) bool {
			drop := s.drops(line) && (isCRD || s.section == "")
			if drop {
				removed = append(removed, strings.TrimSpace(line))
			}
			return drop
		}), "\n")
	}
	slices.Sort(removed)
	return strings.Join(docs, "---"), slices.Compact(removed)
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
		s.section, s.table = key[2], ""
	} else if key != nil && (s.table == "" || len(key[1]) <= s.indent) {
		s.table, s.indent = key[2], len(key[1])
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
