package dryrun

import (
	"cmp"
	"reflect"

	"k8s.io/utils/ptr"
)

// defaulters each set the defaults of the Go types that they know. A default that is missing here makes a field that
// is spelt out differ from one that is left out, which in an immutable field is a false refusal.
var defaulters = []func(node any){podDefaults, workloadDefaults, jobDefaults, serviceDefaults, networkDefaults, dataDefaults, storageDefaults, rbacDefaults, policyDefaults, webhookDefaults}

// applyDefaults visits each struct below a value, parents first.
func applyDefaults(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		applyDefaults(value.Elem())
	case reflect.Slice:
		for i := 0; value.Type().Elem().Kind() == reflect.Struct && i < value.Len(); i++ {
			applyDefaults(value.Index(i))
		}
	case reflect.Struct:
		if !value.CanInterface() {
			return
		}
		for _, defaults := range defaulters {
			defaults(value.Addr().Interface())
		}
		for i := range value.NumField() {
			applyDefaults(value.Field(i))
		}
	}
}

// fill sets a field that is zero.
func fill[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

// point sets a field that is nil.
func point[T any](field **T, value T) { *field = new(ptr.Deref(*field, value)) }

// fillList sets a list that is empty.
func fillList[T any](field *[]T, items ...T) {
	if len(*field) == 0 {
		*field = items
	}
}
