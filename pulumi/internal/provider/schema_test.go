package provider

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

type names map[resource.PropertyKey]json.RawMessage

func TestSchemaMatchesTheCode(t *testing.T) {
	p, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	var schema struct {
		Resources, Types map[string]struct{ InputProperties, Properties names }
	}
	if err := json.Unmarshal([]byte(p.schema), &schema); err != nil {
		t.Fatal(err)
	}
	raw, err := state{}.outputs(inputs{})
	if err != nil {
		t.Fatal(err)
	}
	for kind, count := range map[string]int{releaseType: 11, certManagerType: 13} {
		r := schema.Resources[kind]
		if len(r.InputProperties) != count {
			t.Errorf("%s has %d inputs, want %d", kind, len(r.InputProperties), count)
		}
		for key := range r.InputProperties {
			_, failed := readInputs(urnOf(kind), resource.PropertyMap{key: resource.NewProperty("text")})
			if err := failed.err(); err != nil && strings.Contains(err.Error(), "no such input") {
				t.Errorf("%s: %v", kind, err)
			}
		}
		for key := range r.Properties {
			if raw.GetFields()[string(key)] == nil {
				t.Errorf("%s never has the output %s", kind, key)
			}
		}
	}
	options := slices.Sorted(maps.Keys(schema.Types["refit:index:HelmOptions"].Properties))
	if want := slices.Sorted(maps.Keys(helmOptionNames)); !slices.Equal(options, want) {
		t.Errorf("the schema's helmOptions are %q, want %q", options, want)
	}
}
