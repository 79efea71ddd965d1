package dryrun

import (
	"encoding/json"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/component-base/version"
	kjson "sigs.k8s.io/json"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// knownMinor is the Kubernetes whose Go types are compiled in.
var knownMinor = int(utilversion.MustParse(version.DefaultKubeBinaryVersion).Minor())

// builtIn judges an object of a kind that Kubernetes defines.
func (s *server) builtIn(write model.Write) (out facts.Outcome, _ error) {
	if !scheme.Scheme.Recognizes(write.Object.GroupVersionKind()) {
		return schemaless(write)
	}
	if s.catalog.Minor() <= knownMinor { // a newer server may have the fields
		typos, _ := fields.Typos(write.Object)
		out.Warnings = unknownFields(typos)
		if _, err := builtInTypes().ObjectToTyped(write.Object); err != nil {
			out.Untyped = untyped(write.Object, err)
		}
	}
	if write.Live != nil && model.RollsPods(write.ID) && write.Live.GetAPIVersion() != write.Object.GetAPIVersion() {
		write.Live = inVersionOf(write.Live, write.Object)
	}
	var old runtime.Object
	if write.Live != nil && write.Live.GetAPIVersion() == write.Object.GetAPIVersion() {
		old, _ = decode(write.Live) // nil for an older manifest that no server took
	}
	if old == nil {
		write.Live = nil
	}
	merged := applied(write)
	next, err := decode(merged)
	if err != nil {
		return out, undecodable(write.Object, err)
	}
	rules := rulesOf(next)
	v := verdict{minor: s.catalog.Minor(), stored: stored(write.Live), dropsAccount: fields.DropsAccount(write)}
	if old != nil {
		rules.keep(v, next, old)
	}
	if err := invalid(write.Object, v.judge(rules, merged, next, write.Live, old)); err != nil {
		return out, err
	}
	if claim, ok := next.(*corev1.PersistentVolumeClaim); ok && v.stored {
		if err := s.mayGrow(claim, old.(*corev1.PersistentVolumeClaim)); err != nil {
			return out, err
		}
	}
	var before map[string]any
	if old != nil {
		before = encode(old)
		if same(next, old) { // though one has an empty list where the other has none
			next = old
		}
	}
	out.Result = result(write, before, encode(next))
	return out, nil
}

// inVersionOf converts an older manifest of a workload. Before apps/v1, its selector defaulted to its pods' labels.
func inVersionOf(old, next *unstructured.Unstructured) *unstructured.Unstructured {
	old = old.DeepCopy()
	old.SetAPIVersion(next.GetAPIVersion())
	if spec := model.Table(old.Object, "spec"); spec != nil && spec["selector"] == nil {
		spec["selector"] = map[string]any{"matchLabels": model.Table(spec, "template", "metadata", "labels")}
	}
	return old
}

// judge lists the faults of an object. In an update it passes over those that the old object has too:
// the server lets most old faults stand, and one that it has stored is none.
func (v verdict) judge(rules rules, obj *unstructured.Unstructured, next runtime.Object, live *unstructured.Unstructured, old runtime.Object) field.ErrorList {
	faultsOf := func(obj *unstructured.Unstructured, typed runtime.Object) field.ErrorList {
		found := v
		rules.validate(&found, typed)
		return append(metadataFaults(obj, rules.name(v)), found.errs...)
	}
	errs := faultsOf(obj, next)
	if old == nil {
		return errs
	}
	known := faultsOf(live, old)
	v.errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(known, func(other *field.Error) bool { return reflect.DeepEqual(err, other) })
	})
	rules.update(&v, next, old)
	return v.errs
}

// decode returns an object in its Go type, with the defaults.
func decode(obj *unstructured.Unstructured) (runtime.Object, error) {
	into, err := scheme.Scheme.New(obj.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(fields.Content(obj))
	if err != nil {
		return nil, err
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, into); err != nil {
		return nil, err
	}
	if stored(obj) { // nobody can write a status this way, but some rules read it
		data, _ = json.Marshal(map[string]any{"status": obj.Object["status"]})
		_ = kjson.UnmarshalCaseSensitivePreserveInts(data, into) // the server wrote it
	}
	applyDefaults(reflect.ValueOf(into))
	return into, nil
}

func metadataFaults(obj *unstructured.Unstructured, name validation.ValidateNameFunc) field.ErrorList {
	const longestPrefix = 58
	head := &unstructured.Unstructured{Object: map[string]any{"metadata": fields.Content(obj)["metadata"]}}
	if prefix := head.GetGenerateName(); head.GetName() == "" && prefix != "" {
		head.SetName(prefix[:min(len(prefix), longestPrefix)] + "xxxxx")
	}
	return validation.ValidateObjectMetaAccessor(head, head.GetNamespace() != "", name, field.NewPath("metadata"))
}
