package dryrun

import (
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// custom judges a custom resource by its CRD.
func (s *server) custom(write model.Write) (out facts.Outcome, _ error) {
	checker, err := s.checker(write.Object.GroupVersionKind())
	if err != nil {
		return out, err
	}
	if checker == nil {
		return schemaless(write)
	}
	_, unknown, _ := checker.Decode(write.Object.Object)
	out.Warnings = unknownFields(unknown)
	out.Untyped = undeclared(write.Object, unknown)
	merged := overlaid(write)
	after, _, malformed := checker.Decode(merged.Object)
	if malformed != nil {
		return out, undecodable(write.Object, errors.New(malformed.Field+" has a value of the wrong type"))
	}
	var before map[string]any
	if write.Live != nil {
		before, _, _ = checker.Decode(write.Live.Object)
		before["apiVersion"] = after["apiVersion"]
	}
	errs := append(metadataFaults(merged, validation.NameIsDNSSubdomain), checker.Refusals(after, before)...)
	if len(errs) == 0 {
		out.Result = result(write, before, after)
	}
	return out, invalid(write.Object, errs)
}

// checker returns nil for a kind that has no CRD, such as one of an aggregated API.
func (s *server) checker(kind schema.GroupVersionKind) (*crd.Checker, error) {
	once, _ := s.checkers.LoadOrStore(kind, sync.OnceValues(func() (*crd.Checker, error) {
		if _, known := s.catalog.Kinds[kind.GroupKind()]; !known {
			return nil, nil
		}
		id := s.catalog.CRDOf(kind.GroupKind())
		live := s.get(id)
		if live.Err() != nil || live.Value == nil {
			return nil, unread(id, live.Err())
		}
		d, err := crd.Parse(live.Value)
		if err != nil {
			return nil, unread(id, err)
		}
		if !crd.Serves(d, kind.Version) {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("no matches for kind %q in version %q", kind.Kind, kind.GroupVersion()))
		}
		checker, err := crd.NewChecker(nil, d, kind.Version, kind.Version, s.catalog.Minor())
		return checker, unread(id, err)
	}))
	return once.(func() (*crd.Checker, error))()
}

// schemaless judges an object of which only the metadata are understood.
func schemaless(write model.Write) (out facts.Outcome, _ error) {
	merged := overlaid(write)
	if err := invalid(write.Object, metadataFaults(merged, anyName)); err != nil {
		return out, err
	}
	out.Result = merged
	return out, nil
}

// definition judges a CRD.
func (s *server) definition(write model.Write) (out facts.Outcome, _ error) {
	typos := crd.Typos(write.Object)
	out.Warnings = unknownFields(typos)
	out.Untyped = undeclared(write.Object, typos)
	if refusal := invalid(write.Object, crd.TooNew(write.Object, s.catalog.Minor())); refusal != nil {
		out.Refusal = refusal
		write.Object, out.Rules = crd.UnknownFunctions(write.Object, apierr.Causes(refusal))
	}
	merged := overlaid(write)
	next, err := crd.Parse(merged)
	if err != nil {
		return out, undecodable(write.Object, err)
	}
	if write.Live == nil {
		return out, invalid(write.Object, crd.Validate(next, nil))
	}
	live, err := crd.Parse(write.Live)
	if err != nil {
		return out, unread(write.ID, err)
	}
	if err := invalid(write.Object, crd.Validate(next, live)); err != nil {
		return out, err
	}
	// The versions are slow to encode and get no defaults, so they are taken as they are written.
	differs := !crd.SameSpec(live, next)
	live.Spec.Versions = nil
	next.Spec.Versions = nil
	after := encode(next)
	if differs {
		model.Table(after, "spec")["versions"] = model.Value(merged.Object, "spec", "versions")
	}
	out.Result = result(write, encode(live), after)
	return out, nil
}

func encode(obj runtime.Object) map[string]any {
	body, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // it was decoded from the same form
	return body
}
