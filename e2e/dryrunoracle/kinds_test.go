package dryrunoracle_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/seeded/nested"
)

// sample is one document of testdata/kinds.yaml.
type sample struct {
	Object map[string]any
	Pod    string
	Edits  []edit
}

// edit maps paths to their new values.
type edit map[string]any

func parse[T any](text string) (out T) {
	if err := yaml.Unmarshal([]byte(text), &out); err != nil {
		panic(err)
	}
	return out
}

func readSample(text string) sample {
	fields := parse[map[string]any](text)
	return sample{model.Table(fields, "object"), model.Text(fields, "pod"), model.Map(model.Maps(fields, "edits"), func(e map[string]any) edit { return e })}
}

// samples returns those that the server serves.
func samples(t *testing.T) (all []sample) {
	kinds, err := os.ReadFile("testdata/kinds.yaml")
	check(t, err)
	pods, err := os.ReadFile("testdata/pod.yaml")
	check(t, err)
	pod := readSample(string(pods))
	for document := range strings.SplitSeq(string(kinds), "\n---\n") {
		s := readSample(document)
		if s.Pod != "" {
			edit(pod.Object).under(s.Pod).apply(s.Object)
			s.Edits = append(s.Edits, model.Map(pod.Edits, func(e edit) edit { return e.under(s.Pod) })...)
		}
		if client.Catalog.Serves((&unstructured.Unstructured{Object: s.Object}).GroupVersionKind()) {
			all = append(all, s)
		}
	}
	return all
}

func (s sample) kind() string { return model.Text(s.Object, "kind") }

var names atomic.Int64

func newName() string { return fmt.Sprint("case", names.Add(1)) }

// with returns the object after some edits.
func (s sample) with(name string, edits ...edit) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(s.Object)}
	if obj.GetName() == "" {
		obj.SetName("NAME")
	}
	for _, e := range edits {
		e.apply(obj.Object)
	}
	if namespace := client.Catalog.Place(model.IDOf(obj), metav1.NamespaceDefault).Namespace; namespace != "" {
		obj.SetNamespace(namespace)
	}
	text, _ := json.Marshal(obj.Object)
	obj.Object = parse[map[string]any](strings.NewReplacer("NAME", name, "LARGE", strings.Repeat("x", 270_000)).Replace(string(text)))
	return obj
}

func (e edit) under(prefix string) edit {
	out := edit{}
	for path, value := range e {
		out[prefix+"/"+path] = value
	}
	return out
}

func (e edit) apply(obj map[string]any) {
	for _, path := range slices.Sorted(maps.Keys(e)) {
		nested.Set(obj, strings.Split(path, "/"), runtime.DeepCopyJSONValue(e[path]))
	}
}

// set passes over an item that an earlier edit has removed.
// slip draws an edit that nobody has thought about: one field of an object goes, or gets another value.
func slip(random *rand.Rand, obj map[string]any) edit {
	all := slices.DeleteFunc(paths("", obj), func(path string) bool {
		return path == "apiVersion" || path == "kind" || strings.HasPrefix(path, "metadata")
	})
	if len(all) == 0 {
		return nil
	}
	values := []any{nil, nil, nil, "", "other", int64(0), int64(7), false}
	return edit{all[random.IntN(len(all))]: values[random.IntN(len(values))]}
}

func paths(prefix string, node any) (all []string) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			all = append(append(all, prefix+key), paths(prefix+key+"/", node[key])...)
		}
	case []any:
		for i, item := range node {
			all = append(all, paths(prefix+strconv.Itoa(i)+"/", item)...)
		}
	}
	return all
}
