// Package manifest turns YAML text into objects, and objects into the text
// that Helm stores. It does no I/O.
package manifest

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/model"
)

// Doc is one YAML document and where it starts.
type Doc struct {
	Path string
	Line int
	Text string
}

// Where reads "path:line".
func (d Doc) Where() string { return d.Path + ":" + strconv.Itoa(d.Line) }

// Split cuts text into documents: where Helm does, at each line that starts
// with three dashes, and wherever else a YAML reader would stop in silence.
func Split(path, text string) []Doc {
	var docs []Doc
	line := 1
	text = strings.TrimSuffix(lineBreaks.Replace(text), "\n")
	for part := range strings.SplitSeq(strings.ReplaceAll("\n"+text, "\n...\n", "\n---\n"), "\n---") {
		for _, piece := range jsonValues(part) {
			body := trimBlankLines(piece)
			if strings.TrimSpace(body) != "" && !strings.HasPrefix(body, "%YAML") {
				skipped := strings.Count(piece[:len(piece)-len(body)], "\n")
				docs = append(docs, Doc{Path: path, Line: line + skipped - 1, Text: trimEnd(body)})
			}
			line += strings.Count(piece, "\n")
		}
		line++
	}
	return docs
}

// jsonValues cuts text after each JSON object that it starts with.
func jsonValues(text string) []string {
	var pieces []string
	for strings.HasPrefix(strings.TrimSpace(text), "{") {
		decoder := stdjson.NewDecoder(strings.NewReader(text))
		if decoder.Decode(new(stdjson.RawMessage)) != nil {
			break
		}
		pieces, text = append(pieces, text[:decoder.InputOffset()]), text[decoder.InputOffset():]
	}
	return append(pieces, text)
}

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	blankLines = regexp.MustCompile(`\A([ \t]*\n)*`)
	// Each starts with a literal, which makes it a hundred times as quick as one for both.
	keepLiteral, keepFolded = regexp.MustCompile(`\|\d?\+`), regexp.MustCompile(`>\d?\+`)
)

func trimBlankLines(text string) string { return text[len(blankLines.FindString(text)):] }

// trimEnd drops trailing blanks, unless a block scalar may ask to keep them.
func trimEnd(text string) string {
	trimmed := strings.TrimRight(text, " \t\n")
	if trimmed != text && (keepLiteral.MatchString(text) || keepFolded.MatchString(text)) {
		return text
	}
	return trimmed
}

// Parser reads documents as Kubernetes objects.
type Parser struct {
	// Strict refuses a repeated key. Helm lets the last one win.
	Strict bool
	// Known objects are not parsed a second time when their text recurs.
	Known []model.Object

	// lenient reads what Helm stored, even if no server would accept it.
	lenient bool
}

// Parse returns the objects of each document: none for a comment, several for
// a List.
func (p Parser) Parse(docs []Doc) ([][]model.Object, error) {
	known := map[string]*unstructured.Unstructured{}
	for _, o := range p.Known {
		known[o.Text] = o.Body
	}
	objects := make([][]model.Object, len(docs))
	errs := make([]error, len(docs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, doc := range docs {
		if body, ok := known[doc.Text]; ok {
			objects[i] = []model.Object{{ID: model.IDOf(body), Body: body, Text: doc.Text, Path: doc.Path}}
			continue
		}
		group.Go(func() error {
			objects[i], errs[i] = p.parse(doc)
			return nil
		})
	}
	_ = group.Wait() // the errors are in errs, in the documents' order
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	return objects, nil
}

func (p Parser) parse(doc Doc) ([]model.Object, error) {
	data, err := p.toJSON(doc.Text + "\n")
	if err != nil {
		return nil, syntaxError(doc, err)
	}
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return nil, syntaxError(doc, err)
	}
	objects, err := p.objectsOf(value, doc.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", doc.Where(), err)
	}
	for i := range objects {
		objects[i].Path = doc.Path
	}
	return objects, nil
}

func (p Parser) toJSON(text string) ([]byte, error) {
	if !p.Strict {
		return yaml.YAMLToJSON([]byte(text))
	}
	data, err := yaml.YAMLToJSONStrict([]byte(text))
	// The strict reader takes a key that overrides a merged one for a repeat.
	if err != nil && strings.Contains(text, "<<:") {
		if err = repeatedKey(text); err == nil {
			return yaml.YAMLToJSON([]byte(text))
		}
	}
	return data, err
}

// objectsOf flattens a decoded document. An empty text is written anew.
func (p Parser) objectsOf(value any, text string) ([]model.Object, error) {
	if value == nil {
		return nil, nil
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("this is not a Kubernetes object")
	}
	body := &unstructured.Unstructured{Object: fields}
	if items, listed := fields["items"]; listed && strings.HasSuffix(body.GetKind(), "List") {
		return p.listItems(items)
	}
	if err := validate(body); err != nil && !p.lenient {
		return nil, err
	}
	if StripServerFields(body) || text == "" || text[0] == '{' || text[0] == ' ' {
		text = Marshal(body.Object)
	}
	return []model.Object{{ID: model.IDOf(body), Body: body, Text: text}}, nil
}

func (p Parser) listItems(items any) ([]model.Object, error) {
	list, ok := items.([]any)
	if !ok && items != nil {
		return nil, errors.New("a List's items must be a list")
	}
	var all []model.Object
	for i, item := range list {
		objects, err := p.objectsOf(item, "")
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

// StripServerFields removes what the API server set on an exported object, and
// reports whether there was any.
func StripServerFields(body *unstructured.Unstructured) bool {
	metadata, _ := body.Object["metadata"].(map[string]any)
	exported := false
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink",
		"managedFields", "deletionTimestamp", "deletionGracePeriodSeconds"} {
		if metadata[key] != nil {
			exported = true
			delete(metadata, key)
		}
	}
	if exported {
		delete(body.Object, "status")
		annotations, _ := metadata["annotations"].(map[string]any)
		delete(annotations, LastApplied)
		delete(annotations, "deployment.kubernetes.io/revision")
	}
	return exported
}

// LastApplied is where kubectl keeps a copy of an object, Secret values included.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"
