package crd

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Rule is a CEL expression that a server is too old to compile.
type Rule struct {
	// Path reads like "v1 spec.size". Reason is the server's first complaint.
	Path, Text, Reason string
}

// UnknownFunctions takes the causes for which a server refused a v1 CRD. It
// returns the rules that were refused only for a function or syntax that newer
// servers have, and the CRD without them (obj itself if there are none). Where
// just a rule's messageExpression is too new, that alone is listed and removed.
func UnknownFunctions(obj *unstructured.Unstructured, causes []metav1.StatusCause) (without *unstructured.Unstructured, rules []Rule) {
	without = obj.DeepCopy()
	for _, s := range sitesOf(without) {
		s.dropRules(func(i int, rule map[string]any) string {
			part, reason := s.compileFailure(i, causes)
			if part == "" || !s.compiles(i) {
				return ""
			}
			rules = append(rules, Rule{Path: s.label(), Text: model.Text(rule, part), Reason: reason})
			return part
		})
	}
	if len(rules) == 0 {
		return obj, nil
	}
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Text, b.Text)) })
	return without, rules
}

var compileError = regexp.MustCompile(`compilation failed: (?:ERROR: <input>:-?\d+:-?\d+: )?(.*?)(?: \(in container '.*'\))?(?:\n|$)`)

// compileFailure names the part of a rule that the server could not compile,
// unless the server has some other objection to the rule too.
func (s site) compileFailure(i int, causes []metav1.StatusCause) (part, reason string) {
	below := fmt.Sprintf(".openAPIV3Schema%s.%s[%d].", s.pointer, rulesKey, i)
	for _, cause := range causes {
		name, ok := strings.CutPrefix(cause.Field, fmt.Sprintf("spec.versions[%d].schema%s", s.index, below))
		if !ok {
			// The server hoists a schema that all versions share.
			name, ok = strings.CutPrefix(cause.Field, "spec.validation"+below)
		}
		// A rule that does not compile is not known to read oldSelf, which draws a second complaint.
		if !ok || name == optionalKey {
			continue
		}
		match := compileError.FindStringSubmatch(cause.Message)
		if match == nil {
			return "", ""
		}
		part = name
		reason = match[1]
	}
	if part == expressionKey {
		reason = "in its messageExpression: " + reason
	}
	return part, reason
}

// compiles tries a rule in the environment for stored expressions, which has
// every library of every release.
func (s site) compiles(i int) bool {
	results := s.compile(environment.DefaultCompatibilityVersion(), cel.StoredExpressionsEnvLoader())
	return i < len(results) && compiled(results[i])
}

// compile returns a result for each rule, or none if the schema is malformed.
func (s site) compile(libraries *version.Version, loader cel.EnvLoader) []cel.CompilationResult {
	var node props
	if recode(s.schema, &node) != nil {
		return nil
	}
	internal, err := toInternal(&node)
	if err != nil {
		return nil
	}
	structural, err := schema.NewStructural(internal)
	if err != nil {
		return nil
	}
	self := celmodel.SchemaDeclType(structural, s.pointer == "" || node.XEmbeddedResource)
	results, _ := cel.Compile(structural, self, celconfig.PerCallLimit, environment.MustBaseEnvSet(libraries), loader) // none after an error
	return results
}

// dropNewFunctions removes, in place, the rules and message expressions that
// only a newer server compiles. One that no server compiles stays, for the
// server to refuse.
func dropNewFunctions(obj *unstructured.Unstructured, server release) (lost []Loss) {
	if server <= 0 {
		return nil
	}
	paths := map[release][]string{}
	for _, s := range sitesOf(obj) {
		results := s.compileOn(server)
		s.dropRules(func(i int, _ map[string]any) string {
			if i >= len(results) || compiled(results[i]) || !s.compiles(i) {
				return ""
			}
			since := s.firstToCompile(i, server)
			paths[since] = append(paths[since], s.label())
			if results[i].Error == nil {
				return expressionKey
			}
			return "rule"
		})
		if len(s.rules()) == 0 {
			delete(s.schema, rulesKey)
		}
	}
	for _, since := range slices.Sorted(maps.Keys(paths)) {
		lost = append(lost, feature{int(since), "the rules or message expressions that call it do not run"}.loss("a CEL function", paths[since]))
	}
	return lost
}

func compiled(r cel.CompilationResult) bool { return r.Error == nil && r.MessageExpressionError == nil }

func (s site) firstToCompile(i int, after release) release {
	newest := release(environment.DefaultCompatibilityVersion().Minor() + 1)
	server := after + 1
	for server <= newest && !compiled(s.compileOn(server)[i]) {
		server++
	}
	return server
}

// compileOn minds that a server admits only the functions of the release before it, so that it can be rolled back.
func (s site) compileOn(server release) []cel.CompilationResult {
	return s.compile(version.MajorMinor(1, uint(server-1)), cel.NewExpressionsEnvLoader())
}
