package manifest

import (
	"crypto/sha256"
	"io"
	"sync"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Memo lets two renders of a chart share the bodies of the documents that they have in common. It keeps no text.
type Memo struct{ parsed sync.Map }

type memoKey struct {
	where  string
	digest [sha256.Size]byte
}

// objects returns what parse does, or did. It passes over a List, and any other document whose text is written anew.
func (m *Memo) objects(doc Doc, parse func(Doc) ([]model.Object, error)) ([]model.Object, error) {
	if m == nil {
		return parse(doc)
	}
	sum := sha256.New()
	_, _ = io.WriteString(sum, doc.Text) // a hash takes all
	key := memoKey{doc.Where(), [sha256.Size]byte(sum.Sum(nil))}
	if known, found := m.parsed.Load(key); found {
		o := known.(model.Object)
		o.Text = doc.Text
		return []model.Object{o}, nil
	}
	objects, err := parse(doc)
	if err == nil && len(objects) == 1 && objects[0].Text == doc.Text {
		o := objects[0]
		o.Text = ""
		m.parsed.Store(key, o)
	}
	return objects, err
}
