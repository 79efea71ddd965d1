package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// longestGroup leaves room in a name for what a guard puts before the group.
const longestGroup = 230

// GroupOf returns the API group in a CRD's name.
func GroupOf(crd string) string {
	_, group, _ := strings.Cut(crd, ".")
	return group
}

// InGroup reports whether an API group is parent or one of its sub-groups.
func InGroup(group, parent string) bool {
	return group == parent || strings.HasSuffix(group, "."+parent)
}

// Groups checks the API groups that a user names. It returns them sorted, less those that another includes.
func Groups(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, errors.New("name an API group, such as cert-manager.io")
	}
	for _, name := range names {
		if len(validation.IsDNS1123Subdomain(name)) > 0 || !strings.Contains(name, ".") || len(name) > longestGroup {
			return nil, fmt.Errorf("%q is no API group of CRDs: use a lower-case name with a dot and no version, such as cert-manager.io", name)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return slices.ContainsFunc(names, func(other string) bool { return other != name && InGroup(name, other) })
	}), nil
}
