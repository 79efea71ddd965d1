package crd

import (
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// dropNewFunctions removes, in place, the rules and message expressions that
// only a newer server compiles. One that no server compiles stays, for the
// server to refuse.
func dropNewFunctions(obj *unstructured.Unstructured, server release) (lost []Loss) {
	if server <= 0 {
		return nil
	}
	paths := map[release][]string{}
	for _, s := range sitesOf(obj) {
		var kept []any
		results := s.compileOn(server)
		for i, r := range s.rules() {
			if i >= len(results) || compiled(results[i]) || !s.compiles(i) {
				kept = append(kept, r)
				continue
			}
			since := s.firstToCompile(i, server)
			paths[since] = append(paths[since], s.label())
			if fields, ok := r.(map[string]any); ok && results[i].Error == nil {
				delete(fields, expressionKey)
				kept = append(kept, r)
			}
		}
		s.setRules(kept)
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
