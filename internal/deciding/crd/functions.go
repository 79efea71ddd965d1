package crd

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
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
		rules = append(rules, s.dropTooNew(causes)...)
	}
	if len(rules) == 0 {
		return obj, nil
	}
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Text, b.Text)) })
	return without, rules
}

func (s site) dropTooNew(causes []metav1.StatusCause) (dropped []Rule) {
	var kept []any
	for i, r := range s.rules() {
		fields, _ := r.(map[string]any)
		part, reason := s.compileFailure(i, causes)
		if part == "" || !s.compiles(i) {
			kept = append(kept, r)
			continue
		}
		dropped = append(dropped, Rule{Path: s.label(), Text: textAt(fields, part), Reason: reason})
		if part == expressionKey {
			delete(fields, part)
			kept = append(kept, r)
		}
	}
	if len(dropped) > 0 {
		s.setRules(kept)
	}
	return dropped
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
	self := model.SchemaDeclType(structural, s.pointer == "" || node.XEmbeddedResource)
	results, _ := cel.Compile(structural, self, celconfig.PerCallLimit, environment.MustBaseEnvSet(libraries), loader) // none after an error
	return results
}
