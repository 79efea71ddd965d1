package crdoracle_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/crd/crdtest"
)

// comparison sets an effect beside what the server did with one object.
type comparison struct {
	t    *testing.T
	what string
}

func (c comparison) differ(aspect string, ours, theirs any) {
	c.t.Helper()
	c.t.Errorf("%s\n refit %v\nserver %v\n%s", aspect, ours, theirs, c.what)
}

func (c comparison) samePaths(aspect string, ours, belowSpec []string) {
	c.t.Helper()
	var theirs []string
	for _, path := range belowSpec {
		theirs = append(theirs, "spec"+path)
	}
	slices.Sort(theirs)
	if theirs = slices.Compact(theirs); !slices.Equal(ours, theirs) {
		c.differ(aspect, ours, theirs)
	}
}

// sameFaults wants the same outcome, at the same paths as far as the server names them.
func (c comparison) sameFaults(aspect string, ours []crd.Problem, theirs []metav1.StatusCause) {
	c.t.Helper()
	named, complete := causePaths(theirs)
	found := problemPaths(ours)
	if (len(ours) == 0) != (len(theirs) == 0) || !subset(named, found) || complete && !subset(found, named) {
		c.differ(aspect, ours, theirs)
	}
}

// sameNewFaults holds refit's new faults between two bounds when the object had
// some before: each must be a fault now, and no newly faulty path may be missing.
func (c comparison) sameNewFaults(ours []crd.Problem, before, after []metav1.StatusCause) {
	c.t.Helper()
	if len(before) == 0 {
		c.sameFaults("invalid", ours, after)
		return
	}
	was, wasComplete := causePaths(before)
	is, isComplete := causePaths(after)
	found := problemPaths(ours)
	if isComplete && !subset(found, is) || wasComplete && !subset(is, append(was, found...)) {
		c.differ("newly invalid", ours, []any{before, after})
	}
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// causePaths is not complete if a cause has no path: the server skipped the
// rules, or failed a oneOf or the like. Old servers also look no further into
// an object that has too few or too many properties.
func causePaths(causes []metav1.StatusCause) (paths []string, complete bool) {
	stopped := false
	for _, cause := range causes {
		if strings.HasPrefix(cause.Field, "spec") {
			paths = append(paths, plainPath(cause.Field))
		}
		stopped = stopped || minor < 29 && propertyCount.MatchString(cause.Message)
	}
	return paths, len(paths) == len(causes) && !stopped
}

func problemPaths(problems []crd.Problem) (paths []string) {
	for _, p := range problems {
		paths = append(paths, plainPath(p.Path))
	}
	return paths
}

var (
	index         = regexp.MustCompile(`\[[\d*]+\]`)
	propertyCount = regexp.MustCompile(`have at (least|most) \d+ (properties|items)`)
)

// plainPath drops indexes, which older servers leave out, and writes keys as fields.
func plainPath(path string) string {
	return strings.NewReplacer("[", ".", "]", "").Replace(index.ReplaceAllString(path, ""))
}

// missing lists the values that the server took away, but for nulls and for
// the defaults of the old schema s.
func missing(path string, before, after any, s crdtest.Map) (paths []string) {
	switch before := before.(type) {
	case crdtest.Map:
		for name, value := range before {
			if kept, ok := after.(crdtest.Map)[name]; ok {
				paths = append(paths, missing(path+"."+name, value, kept, below(s, name))...)
			} else if value != nil && (s["additionalProperties"] != nil || !isDefault(value, below(s, name))) {
				paths = append(paths, path+"."+name)
			}
		}
	case []any:
		items, _ := s["items"].(crdtest.Map)
		for i := range before {
			paths = append(paths, missing(path+"[*]", before[i], after.([]any)[i], items)...)
		}
	}
	return paths
}

// isDefault relies on crdtest giving objects no default but the empty one.
func isDefault(value any, s crdtest.Map) bool {
	fields, ok := value.(crdtest.Map)
	if !ok || s["default"] == nil {
		return value != nil && reflect.DeepEqual(value, s["default"])
	}
	for name, field := range fields {
		if s["additionalProperties"] != nil || !isDefault(field, below(s, name)) {
			return false
		}
	}
	return true
}

// below returns the schema of a field, or nil.
func below(s crdtest.Map, name string) crdtest.Map {
	properties, _ := s["properties"].(crdtest.Map)
	if field, ok := properties[name].(crdtest.Map); ok {
		return field
	}
	values, _ := s["additionalProperties"].(crdtest.Map)
	return values
}
