// Package manifest turns YAML text into objects, and objects into the text
// that Helm stores. It does no I/O.
package manifest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Parser reads documents as Kubernetes objects.
type Parser struct {
	// Strict refuses a repeated key, and text after a document's end. Helm lets both pass.
	// It also lets an item of a List be a hook by itself, which Helm does not.
	Strict bool
	// Known objects are not parsed a second time when their text recurs.
	Known []model.Object
	// Memo, unless it is nil, is shared with Parsers of the same settings.
	Memo *Memo

	// lenient reads what Helm stored, even if no server or limit would accept it.
	lenient bool
}

// Parse returns the objects of each document: none for a comment, several for
// a List. The items of a List that is a hook get its hook annotations.
func (p Parser) Parse(docs []Doc) ([][]model.Object, error) {
	var nodes Nodes
	for _, doc := range docs {
		if err := nodes.Add(doc.Path, doc.Text); err != nil && !p.lenient {
			return nil, err
		}
	}
	known := map[string]*unstructured.Unstructured{}
	for _, o := range p.Known {
		known[o.Text] = o.Body
	}
	objects := make([][]model.Object, len(docs))
	errs := make([]error, len(docs))
	var aliases Aliases
	group, unfailed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, doc := range docs {
		if body, ok := known[doc.Text]; ok {
			objects[i] = []model.Object{{ID: model.IDOf(body), Body: body, Text: doc.Text, Path: doc.Path}}
			continue
		}
		if !p.lenient {
			errs[i] = aliases.Add(doc)
		}
		if errs[i] != nil || unfailed.Err() != nil {
			break
		}
		group.Go(func() error {
			objects[i], errs[i] = p.Memo.objects(doc, p.parse)
			return errs[i]
		})
	}
	_ = group.Wait() // the errors are in errs, in the documents' order
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return objects, nil
}

func (p Parser) parse(doc Doc) (objects []model.Object, err error) {
	value, repeat, err := decode(doc)
	if p.Strict && repeat != "" {
		return nil, errors.New(repeat)
	}
	if p.Strict && err == nil {
		err = checkEnd(doc)
	}
	if err != nil {
		return nil, err
	}
	if !p.lenient {
		err = CheckNesting(value)
	}
	if err == nil {
		objects, err = p.objectsOf(value, doc.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", doc.Where(), err)
	}
	for i := range objects {
		objects[i].Path = doc.Path
		objects[i].RepeatedKey = repeat
	}
	return objects, nil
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
	if isList(body) {
		return p.listItems(body)
	}
	if err := validate(body); err != nil && !p.lenient {
		return nil, err
	}
	// Helm trims the start of a stored document, and Join puts a comment before it.
	if StripServerFields(body) || !blockMap.MatchString(text) {
		text = Marshal(body.Object)
	}
	return []model.Object{{ID: model.IDOf(body), Body: body, Text: text}}, nil
}

func isList(body *unstructured.Unstructured) bool {
	_, listed := body.Object["items"]
	return listed && strings.HasSuffix(body.GetKind(), "List")
}

func (p Parser) listItems(body *unstructured.Unstructured) ([]model.Object, error) {
	items := body.Object["items"]
	list, ok := items.([]any)
	if !ok && items != nil {
		return nil, errors.New("a List's items must be a list")
	}
	quoteAnnotations(body)
	var all []model.Object
	for i, item := range list {
		// Helm reads only a document's own hook annotations, and never its items'.
		if fields, ok := item.(map[string]any); ok && (IsHook(body) || !p.Strict) {
			inheritHook(fields, body)
		}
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
	metadata := model.Table(body.Object, "metadata")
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
		annotations := model.Table(metadata, "annotations")
		delete(annotations, LastApplied)
		delete(annotations, "deployment.kubernetes.io/revision")
	}
	return exported
}

// LastApplied is where kubectl keeps a copy of an object, Secret values included.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"
