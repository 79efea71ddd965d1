package provider

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
)

// Nulls are kept, since a null value removes a chart's default.
var wire = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, RejectAssets: true}

func decode(raw *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(raw, wire)
}

func encode(props resource.PropertyMap) (*structpb.Struct, error) {
	return plugin.MarshalProperties(props, wire)
}

func unknown() resource.PropertyValue { return resource.MakeComputed(resource.NewProperty("")) }

// reveal strips a value, but not its parts, of being secret.
func reveal(v resource.PropertyValue) resource.PropertyValue {
	for v.IsSecret() {
		v = v.SecretValue().Element
	}
	return v
}

// plain returns a value as JSON would hold it, with nil for what is unknown.
func plain(v resource.PropertyValue) any {
	return v.MapRepl(nil, func(v resource.PropertyValue) (any, bool) {
		if v.IsSecret() {
			return plain(reveal(v)), true
		}
		return nil, v.IsComputed()
	})
}

// secretLike returns v, as a secret if model holds one.
func secretLike(model, v resource.PropertyValue) resource.PropertyValue {
	if model.ContainsSecrets() && !v.IsSecret() {
		return resource.MakeSecret(v)
	}
	return v
}

// failures are what is wrong with some inputs. None quotes a value.
type failures []*rpc.CheckFailure

func (all failures) err() error {
	var errs []error
	for _, f := range all {
		errs = append(errs, fmt.Errorf("%s: %s", f.GetProperty(), f.GetReason()))
	}
	return errors.Join(errs...)
}

// reader takes typed values out of properties. What is absent, unknown or of
// the wrong type reads as the zero value, and the last is noted as a failure.
type reader struct {
	rest     resource.PropertyMap
	failures failures
}

func newReader(props resource.PropertyMap) *reader { return &reader{rest: props.Copy()} }

func (r *reader) fail(key resource.PropertyKey, reason string) {
	r.failures = append(r.failures, &rpc.CheckFailure{Property: string(key), Reason: reason})
}

func take[T any](r *reader, key resource.PropertyKey, want string) (value T, set bool) {
	raw := plain(r.rest[key])
	r.skip(key)
	value, set = raw.(T)
	if !set && raw != nil {
		r.fail(key, "it must be "+want)
	}
	return value, set
}

func (r *reader) text(key resource.PropertyKey) string {
	text, _ := take[string](r, key, "a string")
	return text
}

func (r *reader) flag(key resource.PropertyKey) (value, set bool) {
	return take[bool](r, key, "true or false")
}

func (r *reader) table(key resource.PropertyKey) map[string]any {
	table, _ := take[map[string]any](r, key, "a map")
	return table
}

func (r *reader) texts(key resource.PropertyKey) []string {
	items, _ := take[[]any](r, key, "a list of strings")
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		} else if item != nil {
			r.fail(key, "it must be a list of strings")
		}
	}
	return texts
}

func (r *reader) skip(keys ...resource.PropertyKey) {
	for _, key := range keys {
		delete(r.rest, key)
	}
}

// rejectRest fails each property that was not read, but for Pulumi's own.
func (r *reader) rejectRest(hint string) {
	for _, key := range r.rest.StableKeys() {
		if !strings.HasPrefix(string(key), "__") && !r.rest[key].IsNull() {
			r.fail(key, "there is no such input; "+hint)
		}
	}
}
