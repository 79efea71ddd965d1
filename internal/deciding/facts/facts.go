// Package facts has the questions that a plan asks about a cluster, each with
// room for its answer. A question that nobody answered reads as an error.
package facts

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Cluster is what a plan knows from the start, and the way to learn more.
type Cluster struct {
	Catalog *model.Catalog
	Storage schema.GroupKind // the kind that holds records, if any does
	Now     time.Time
	Ask     Ask
}

// Ask answers the questions, all at once. It may leave some unanswered.
type Ask func(questions ...Question)

// Question is a pointer to one of this package's types that hold a Fact.
type Question interface {
	Fail(error)
	Err() error
}

// Many returns questions of one type as an argument for Ask.
func Many[Q Question](questions []Q) []Question {
	return model.Map(questions, func(q Q) Question { return q })
}

// ErrNotAsked is the error of a Fact that has no answer.
var ErrNotAsked = errors.New("the cluster was not asked")

// ErrReadOnly is the error of a question that takes more than get and list.
var ErrReadOnly = errors.New("only get and list requests are made")

// Unread is the error of an answer that depends on an object which could not be read.
type Unread struct {
	ID  model.ObjectID
	Err error
}

func (e *Unread) Error() string { return e.ID.String() + " could not be read: " + e.Err.Error() }

// Fact is one answer: found, absent, unreadable or not asked.
type Fact[T any] struct {
	// Value is zero for what is absent. After an error it is at most a part of the answer.
	Value T
	err   error
	asked bool
}

// Answer takes the outcome of a read.
func (f *Fact[T]) Answer(value T, err error) { *f = Fact[T]{Value: value, err: err, asked: true} }

// Fail takes the outcome of a read that has no value. err may be nil.
func (f *Fact[T]) Fail(err error) { f.Answer(f.Value, err) }

// Err returns why the answer is not known, or nil.
func (f Fact[T]) Err() error {
	if !f.asked {
		return ErrNotAsked
	}
	return f.err
}

// Live is an object as it was read.
type Live = Fact[*unstructured.Unstructured]

// Objects are what Read found. One that was not asked for reads as such.
type Objects map[model.ObjectID]Live

// Absent reports whether an object is known not to exist.
func (all Objects) Absent(id model.ObjectID) bool {
	return all[id].Err() == nil && all[id].Value == nil
}

// Read asks for objects, each in a version or, for "", in the preferred one.
func (ask Ask) Read(versions map[model.ObjectID]string) Objects {
	var questions []*Object
	for id, version := range versions {
		questions = append(questions, &Object{ID: id, Version: version})
	}
	ask(Many(questions)...)
	all := Objects{}
	for _, q := range questions {
		all[q.ID] = q.Live
	}
	return all
}

// Unlikely returns an Ask for objects that are not expected to exist.
func (ask Ask) Unlikely() Ask {
	return func(questions ...Question) {
		for _, question := range questions {
			if q, ok := question.(*Object); ok {
				q.Unlikely = true
			}
		}
		ask(questions...)
	}
}

// Along returns an Ask that takes some questions along with the first that it is
// given, which saves a round trip. After finish they have been asked in any case.
func (ask Ask) Along(extra ...Question) (_ Ask, finish func()) {
	along := func(questions ...Question) {
		if len(questions) > 0 {
			questions = slices.Concat(questions, extra)
			extra = nil
		}
		ask(questions...)
	}
	return along, func() { ask(extra...) }
}

// One asks one question, and returns its error.
func (ask Ask) One(q Question) error {
	ask(q)
	return q.Err()
}

// Heads asks for the metadata of a query's objects. After an error it has at most some.
func (ask Ask) Heads(q Query) (all []*metav1.PartialObjectMetadata, err error) {
	err = ask.One(&Heads{Query: q, Visit: func(head *metav1.PartialObjectMetadata) { all = append(all, head) }})
	return all, err
}

// Objects is Heads for whole objects.
func (ask Ask) Objects(q Query) (all []*unstructured.Unstructured, err error) {
	err = ask.One(&Each{Query: q, Visit: func(obj *unstructured.Unstructured) { all = append(all, obj) }})
	return all, err
}

// Get is Read in the preferred versions.
func (ask Ask) Get(ids ...model.ObjectID) Objects {
	versions := map[model.ObjectID]string{}
	for _, id := range ids {
		versions[id] = ""
	}
	return ask.Read(versions)
}

// List asks for all the objects of some kinds.
func (ask Ask) List(kinds ...schema.GroupKind) (all []*unstructured.Unstructured, err error) {
	for _, kind := range kinds {
		objects, failure := ask.Objects(Query{Kind: kind})
		all = append(all, objects...)
		err = cmp.Or(err, failure)
	}
	return all, err
}

// Releases are the histories of some releases. That of one that is gone is not Living.
type Releases map[model.ReleaseID]Fact[*model.History]

// releasesAtOnce bounds the records in memory.
const releasesAtOnce = 32

// InTurn yields the answers for any number of releases, in order.
func (ask Ask) InTurn(releases []Release) iter.Seq[*Release] {
	return func(yield func(*Release) bool) {
		for some := range slices.Chunk(releases, releasesAtOnce) {
			questions := model.Map(some, func(q Release) *Release { return &q })
			ask(Many(questions)...)
			for _, q := range questions {
				if !yield(q) {
					return
				}
			}
		}
	}
}

// Releases asks for some releases, once each. The zero ReleaseID is gone.
func (ask Ask) Releases(ids ...model.ReleaseID) Releases {
	all := Releases{{}: {asked: true}}
	var questions []*Release
	for _, id := range ids {
		if _, known := all[id]; !known {
			all[id] = Fact[*model.History]{}
			questions = append(questions, &Release{ID: id})
		}
	}
	ask(Many(questions)...)
	for _, q := range questions {
		all[q.ID] = q.Fact
	}
	return all
}
