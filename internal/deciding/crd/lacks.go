package crd

import "fmt"

// Lacks lists what wanted needs and live does not have. If it is empty, the
// controller that shipped wanted can share live.
func Lacks(live, wanted *Definition) (lacks []string) {
	if live.Spec.Scope != wanted.Spec.Scope {
		lacks = append(lacks, "scope "+string(wanted.Spec.Scope))
	}
	if live.Spec.Names.Kind != wanted.Spec.Names.Kind {
		lacks = append(lacks, "kind "+wanted.Spec.Names.Kind)
	}
	for i := range wanted.Spec.Versions {
		if v := &wanted.Spec.Versions[i]; v.Served {
			lacks = append(lacks, versionLacks(live, wanted, v)...)
		}
	}
	return sortedSet(lacks)
}

func versionLacks(live, wanted *Definition, want *apiVersion) []string {
	if !Serves(live, want.Name) {
		return []string{"version " + want.Name}
	}
	have := findVersion(live, want.Name)
	lacks := schemaLacks("", rootOf(live, have), rootOf(wanted, want))
	if subresourcesOf(want).Status != nil && subresourcesOf(have).Status == nil {
		lacks = append(lacks, "status subresource")
	}
	if subresourcesOf(want).Scale != nil && subresourcesOf(have).Scale == nil {
		lacks = append(lacks, "scale subresource")
	}
	for i := range lacks {
		lacks[i] = want.Name + " " + lacks[i]
	}
	return lacks
}

func schemaLacks(path string, have, want node) (lacks []string) {
	if !admits(have.props, want.props) {
		return []string{fmt.Sprintf("%s of type %s", path, typeName(want.props))}
	}
	if len(have.Enum) > 0 {
		for _, value := range missingValues(have.Enum, want.Enum) {
			lacks = append(lacks, fmt.Sprintf("%s value %s", path, value))
		}
	}
	if want.Items != nil {
		lacks = append(lacks, schemaLacks(eachPath(path), have.item(), want.item())...)
	}
	for name := range want.Properties {
		needed, _ := want.field(name)
		if had, ok := have.field(name); ok {
			lacks = append(lacks, schemaLacks(fieldPath(path, name), had, needed)...)
		} else {
			lacks = append(lacks, fieldPath(path, name))
		}
	}
	return append(lacks, restLacks(eachPath(path), have, want)...)
}

// restLacks checks the keys of a map, and of an object that keeps unknown fields.
func restLacks(path string, have, want node) []string {
	needed, ok := want.rest()
	// A schema that merely tolerates unknown fields beside its own does not need them.
	freeForm := want.open && len(want.Properties) == 0 && mayBe(want.props, "object")
	if !ok || want.AdditionalProperties == nil && !freeForm {
		return nil
	}
	had, ok := have.rest()
	switch {
	case !ok:
		return []string{path}
	case want.AdditionalProperties == nil:
		return nil
	}
	return schemaLacks(path, had, needed)
}
