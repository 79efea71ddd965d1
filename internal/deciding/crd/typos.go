package crd

import (
	"encoding/json"
	"maps"
	"reflect"
	"strconv"
	"strings"
	"sync"

	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Typos lists the fields that no Kubernetes has in a CRD of obj's apiVersion,
// as paths into the CRD with real indexes. It ignores the status.
//
// It walks the Go types, because strict decoding does not see into items or
// additionalProperties.
func Typos(obj *unstructured.Unstructured) []string {
	root := reflect.TypeFor[Definition]()
	if obj.GetAPIVersion() == groupV1beta1 {
		root = reflect.TypeFor[apiextensionsv1beta1.CustomResourceDefinition]()
	}
	fields := maps.Clone(obj.Object)
	delete(fields, "status")
	return sortedSet(typosBelow("", fields, root))
}

// typosBelow takes a nil type for a field that does not exist. It passes over a value of the wrong type, which Parse reports.
func typosBelow(path string, value any, t reflect.Type) (typos []string) {
	fields, isMap := value.(map[string]any)
	list, _ := value.([]any)
	switch {
	case t == nil:
		return []string{path}
	case !isContainer(value):
	case t.Kind() == reflect.Pointer:
		return typosBelow(path, value, t.Elem())
	case t.Kind() == reflect.Slice:
		for i, item := range list {
			typos = append(typos, typosBelow(path+"["+strconv.Itoa(i)+"]", item, t.Elem())...)
		}
	case t.Kind() == reflect.Map:
		for key, item := range fields {
			typos = append(typos, typosBelow(fieldPath(path, key), item, t.Elem())...)
		}
	case t.Kind() != reflect.Struct:
	case reflect.PointerTo(t).Implements(unmarshalerType):
		// It decodes itself. One that holds no schema, such as a default or an example, takes anything.
		member := "JSONSchemas"
		if isMap {
			member = "Schema"
		}
		if f, ok := t.FieldByName(member); ok {
			return typosBelow(path, value, f.Type)
		}
	default:
		known := fieldsOf(t)
		for name, item := range fields {
			typos = append(typos, typosBelow(fieldPath(path, name), item, known[name])...)
		}
	}
	return typos
}

var (
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
	objectMetaType  = reflect.TypeFor[metav1.ObjectMeta]()
	knownFields     sync.Map // reflect.Type → map[string]reflect.Type
)

// fieldsOf maps a struct's JSON names to their types.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if cached, ok := knownFields.Load(t); ok {
		return cached.(map[string]reflect.Type)
	}
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f.Type
		} else if f.Anonymous {
			maps.Copy(fields, fieldsOf(f.Type))
		}
	}
	knownFields.Store(t, fields)
	return fields
}
