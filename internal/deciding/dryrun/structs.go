package dryrun

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// onlyOne refuses a struct of pointers that has several set. It returns how many are.
func (v *verdict) onlyOne(path *field.Path, union any, why string) int {
	var set []string
	for member, value := range reflect.ValueOf(union).Fields() {
		if !value.IsZero() {
			set = append(set, jsonName(member))
		}
	}
	for _, name := range set[min(1, len(set)):] {
		v.add(field.Forbidden(path.Child(name), why))
	}
	return len(set)
}

func jsonName(member reflect.StructField) string {
	name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
	return name
}

// differing names the fields in which two structs differ, for a refusal that names only the whole.
func differing[T any](path *field.Path, a, b T) string {
	var paths []string
	for member, value := range reflect.ValueOf(a).Fields() {
		if !same(value.Interface(), reflect.ValueOf(b).FieldByIndex(member.Index).Interface()) {
			paths = append(paths, path.Child(jsonName(member)).String())
		}
	}
	return strings.Join(paths, ", ")
}
