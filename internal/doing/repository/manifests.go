package repository

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/artifact"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// readFolder reads the files below a folder that it is told to, by their paths from there, or else the one file that it is given.
func readFolder(files artifact.Files, dir string, wanted func(name string) bool) (objects []model.Object, err error) {
	if !isManifest(dir) {
		if _, err := files.Folder(dir); err != nil {
			return nil, err
		}
	}
	err = files.Walk(dir, func(name string) error {
		if name != dir && !wanted(strings.TrimPrefix(name, dir+"/")) {
			return nil
		}
		data, err := files.Read(name)
		if err != nil {
			return err
		}
		docs, err := source.Documents(name, data)
		for i := 0; i < len(docs) && err == nil; i++ {
			var some []model.Object
			some, err = parse(docs[i])
			for _, o := range some {
				o.Path, o.Line = origin(files, name, docs[i].Line)
				objects = append(objects, o)
			}
		}
		return err
	})
	return objects, err
}

// origin returns a place in the checkout, or none.
func origin(files artifact.Files, name string, line int) (string, int) {
	if files.Origin == nil || files.Origin(name) == "" {
		return name, 0
	}
	return files.Origin(name), max(line, 1)
}

// parse reads one document. Of one that SOPS has encrypted it takes all but the values.
func parse(doc manifest.Doc) ([]model.Object, error) {
	var fields map[string]any
	sops := strings.Contains(doc.Text, hidden.Encrypted) && yaml.Unmarshal([]byte(doc.Text), &fields) == nil && fields["sops"] != nil
	if sops {
		doc.Text = manifest.Marshal(hidden.Decrypted(fields))
	}
	parsed, err := manifest.Parser{}.Parse([]manifest.Doc{doc})
	objects := slices.Concat(parsed...)
	for i, o := range objects {
		objects[i].Encrypted = sops
		if model.Is(o.ID, model.Secret) && hideEncryptedFiles(o.Body) {
			objects[i].Encrypted = true
		}
	}
	return objects, err
}

// hideEncryptedFiles is for a Secret that kustomize has generated from files that SOPS has encrypted. It reports whether there were any.
func hideEncryptedFiles(secret *unstructured.Unstructured) (found bool) {
	data := model.Table(secret.Object, "data")
	for key := range data {
		if text, _ := base64.StdEncoding.DecodeString(model.Text(data, key)); strings.Contains(string(text), hidden.Encrypted) {
			data[key] = hidden.Value
			found = true
		}
	}
	maps.DeleteFunc(data, func(key string, _ any) bool { return found && strings.HasPrefix(key, "sops_") })
	return found
}

// encrypted reports whether a Secret of the repository has values that are not known.
func encrypted(secret *unstructured.Unstructured) bool {
	return hidden.In(secret.Object["data"]) || hidden.In(secret.Object["stringData"])
}

var (
	kindLine = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)
	nameLine = regexp.MustCompile(`(?m)^metadata:.*\n(?:[ #].*\n)*? {1,4}name: *["']?([^\s"']+)`)
)

// lines finds where the documents of an artifact's files start.
type lines struct {
	files artifact.Files
	read  map[string][]manifest.Doc
}

// of returns the line of the document that kustomize has made an object from, perhaps under a longer name.
func (l lines) of(name string, id model.ObjectID) int {
	if l.read[name] == nil {
		data, _ := l.files.Read(name) // kustomize has just read it
		l.read[name], _ = source.Documents(name, data)
	}
	line := 1
	for _, doc := range l.read[name] {
		if kind := kindLine.FindStringSubmatch(doc.Text); kind == nil || kind[1] != id.Kind {
			continue
		}
		if own := nameLine.FindStringSubmatch(doc.Text); own != nil && own[1] == id.Name {
			return doc.Line
		} else if line == 1 && own != nil && strings.Contains(id.Name, own[1]) {
			line = doc.Line
		}
	}
	return line
}
