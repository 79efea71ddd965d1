package dryrun

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var spec = field.NewPath("spec")

// verdict collects the faults of one object.
type verdict struct {
	errs  field.ErrorList
	minor int // of the server; 0 for the newest
	// stored says that the old object comes from a server, and so has all that was allocated to it.
	stored bool
	// dropsAccount is as in package fields.
	dropsAccount bool
}

// since reports whether the server is Kubernetes 1.minor or later.
func (v verdict) since(minor int) bool { return v.minor == 0 || v.minor >= minor }

func (v *verdict) add(errs ...*field.Error) { v.errs = append(v.errs, errs...) }

// require returns its condition.
func (v *verdict) require(present bool, path *field.Path) bool {
	if !present {
		v.add(field.Required(path, ""))
	}
	return present
}

func (v *verdict) forbid(present bool, path *field.Path, why string) {
	if present {
		v.add(field.Forbidden(path, why))
	}
}

// refuse quotes no value, which may be large or secret.
func (v *verdict) refuse(wrong bool, path *field.Path, why string) {
	if wrong {
		v.add(field.Invalid(path, field.OmitValueType{}, why))
	}
}

// check takes the messages of one of apimachinery's validators.
func (v *verdict) check(path *field.Path, value any, messages []string) {
	for _, message := range messages {
		v.add(field.Invalid(path, value, message))
	}
}

// label wants a DNS label.
func (v *verdict) label(path *field.Path, name string) {
	if v.require(name != "", path) {
		v.check(path, name, utilvalidation.IsDNS1123Label(name))
	}
}

func (v *verdict) port(path *field.Path, port int32) {
	v.check(path, port, utilvalidation.IsValidPortNum(int(port)))
}

func (v *verdict) portOrName(path *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		v.port(path, port.IntVal)
	} else {
		v.check(path, port.StrVal, utilvalidation.IsValidPortName(port.StrVal))
	}
}

// count takes nil for a number that is not set.
func (v *verdict) count(path *field.Path, n *int32) {
	if n != nil {
		v.add(validation.ValidateNonnegativeField(int64(*n), path)...)
	}
}

func (v *verdict) countOrPercent(path *field.Path, n *intstr.IntOrString) {
	switch {
	case n == nil:
	case n.Type == intstr.Int:
		v.count(path, &n.IntVal)
	default:
		v.check(path, n.StrVal, utilvalidation.IsValidPercent(n.StrVal))
	}
}

func (v *verdict) labels(path *field.Path, labels map[string]string) {
	v.add(metavalidation.ValidateLabels(labels, path)...)
}

func (v *verdict) selector(path *field.Path, selector *metav1.LabelSelector) {
	v.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{AllowInvalidLabelValueInSelector: !v.since(27)}, path)...)
}

func (v *verdict) immutable(path *field.Path, next, old any) {
	v.refuse(!same(next, old), path, validation.FieldImmutableErrorMsg)
}

func same(a, b any) bool { return equality.Semantic.DeepEqual(a, b) }

func oneOf[T ~string](v *verdict, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		v.add(field.NotSupported(path, value, allowed))
	}
}

// unique notes a value among those seen.
func unique[T comparable](v *verdict, path *field.Path, value T, seen map[T]bool) {
	if seen[value] {
		v.add(field.Duplicate(path, value))
	}
	seen[value] = true
}
