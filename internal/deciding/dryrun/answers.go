package dryrun

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// These word an answer as the API server does, since package apierr and the planner read it.

// invalid returns nil for no errors.
func invalid(obj *unstructured.Unstructured, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(obj.GroupVersionKind().GroupKind(), cmp.Or(obj.GetName(), obj.GetGenerateName()), errs)
}

// unread returns nil for no error.
func unread(id model.ObjectID, err error) error {
	if err == nil {
		return nil
	}
	return &facts.Unread{ID: id, Err: err}
}

func undecodable(obj *unstructured.Unstructured, err error) error {
	kind := obj.GroupVersionKind()
	return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s: %v", kind.Kind, kind.Version, kind.Kind, err))
}

func untyped(obj *unstructured.Unstructured, err error) error {
	return fmt.Errorf("failed to create typed patch object (%s/%s; %s): %w", obj.GetNamespace(), obj.GetName(), obj.GroupVersionKind(), err)
}

// undeclared is the refusal of server-side apply for unknown fields, or nil for none.
func undeclared(obj *unstructured.Unstructured, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	lines := model.Map(paths, func(path string) string { return "." + path + ": field not declared in schema" })
	return untyped(obj, errors.New(strings.Join(lines, "\n  ")))
}

func unknownFields(paths []string) []string {
	return model.Map(paths, func(path string) string { return "unknown field " + strconv.Quote(path) })
}
