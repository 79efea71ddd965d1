package operators

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Relocation says that an operator gets a new home: the namespace in which it looks for what its cluster-wide objects name.
type Relocation struct {
	// From is empty if the release has not run the operator before.
	From, To string

	operator operator
}

// Relocations compares a release's objects with those of the record that it starts from, which may be nil.
func Relocations(before *model.Record, release model.ReleaseID, objects []model.Object) (out []Relocation) {
	for _, op := range all {
		if op.home == nil || op.needs == nil {
			continue
		}
		r := Relocation{To: op.home(release, objects), operator: op}
		if before != nil {
			r.From = op.home(before.ID(), before.Objects)
		}
		if r.To != "" && r.To != r.From {
			out = append(out, r)
		}
	}
	return out
}

// Kinds are those whose objects Needs must be given: all that are in no namespace, and those in From.
func (r Relocation) Kinds() []schema.GroupKind {
	return model.Map(r.operator.readers, func(reader Reader) schema.GroupKind { return reader.Kind })
}

// Defines reports whether an object is one of the operator's CRDs.
func (r Relocation) Defines(id model.ObjectID) bool {
	return model.Is(id, model.CRD) && slices.ContainsFunc(r.Kinds(), func(kind schema.GroupKind) bool { return kind.Group == model.GroupOf(id.Name) })
}

// Needs returns what the operator must find at home, each once.
func (r Relocation) Needs(objects []*unstructured.Unstructured) []Need {
	return r.operator.needs(objects)
}

// Need is an object that an operator must find at home.
type Need struct {
	Kind schema.GroupKind
	Name string
	// By is the object that needs it.
	By model.ObjectID
	// Copy says that a copy does as well as the original.
	Copy bool
}

// In returns the object's identity in one home.
func (n Need) In(home string) model.ObjectID { return model.NewID(n.Kind, home, n.Name) }
