package crd

import (
	"encoding/json"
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
	var w typoWalk
	for name, value := range obj.Object {
		if name != "status" {
			w.step(name, value, fieldsOf(root)[name])
		}
	}
	return sortedSet(w.typos)
}

type typoWalk struct {
	steps []string
	typos []string
}

// step takes a nil type for a field that does not exist.
func (w *typoWalk) step(name string, value any, t reflect.Type) {
	w.steps = append(w.steps, name)
	if t == nil {
		w.typos = append(w.typos, joinSteps(w.steps))
	} else if isContainer(value) {
		w.visit(value, t)
	}
	w.steps = w.steps[:len(w.steps)-1]
}

// visit passes over a value of the wrong type, which Parse reports.
func (w *typoWalk) visit(value any, t reflect.Type) {
	fields, isMap := value.(map[string]any)
	list, _ := value.([]any)
	switch t.Kind() {
	case reflect.Pointer:
		w.visit(value, t.Elem())
	case reflect.Slice:
		for i, item := range list {
			w.step("["+strconv.Itoa(i)+"]", item, t.Elem())
		}
	case reflect.Map:
		for key, item := range fields {
			w.step(key, item, t.Elem())
		}
	case reflect.Struct:
		if reflect.PointerTo(t).Implements(unmarshalerType) {
			w.visitUnion(value, t, isMap)
			return
		}
		known := fieldsOf(t)
		for name, item := range fields {
			w.step(name, item, known[name])
		}
	}
}

// visitUnion handles the types that decode themselves. Those that hold no
// schema, such as a default or an example, take anything.
func (w *typoWalk) visitUnion(value any, t reflect.Type, isMap bool) {
	member := "JSONSchemas"
	if isMap {
		member = "Schema"
	}
	if f, ok := t.FieldByName(member); ok {
		w.visit(value, f.Type)
	}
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
			for inner, innerType := range fieldsOf(f.Type) {
				fields[inner] = innerType
			}
		}
	}
	knownFields.Store(t, fields)
	return fields
}
