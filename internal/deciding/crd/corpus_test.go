package crd

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func corpus(t testing.TB, path ...string) string {
	t.Helper()
	dir := os.Getenv("REFIT_CORPUS")
	if dir == "" {
		t.Skip("REFIT_CORPUS does not name a folder of real operator manifests")
	}
	return filepath.Join(append([]string{dir}, path...)...)
}

func readObjects(t testing.TB, path string) (objects []*unstructured.Unstructured) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
		var obj *unstructured.Unstructured
		if err := decoder.Decode(&obj); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if obj != nil {
			objects = append(objects, obj)
		}
	}
}

// released returns the CRDs of one release by kind.
func released(t testing.TB, project, version string) map[string]*Definition {
	t.Helper()
	byKind := map[string]*Definition{}
	for _, obj := range readObjects(t, corpus(t, project, version, "crds.yaml")) {
		d := parse(t, obj)
		byKind[d.Spec.Names.Kind] = d
	}
	return byKind
}

func TestCorpusConverts(t *testing.T) {
	files, err := filepath.Glob(corpus(t, "*", "*", "crds.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no CRDs in the corpus: %v", err)
	}
	for _, file := range files {
		name, _ := filepath.Rel(corpus(t), filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, obj := range readObjects(t, file) {
				equal(t, obj.GetName()+", typos", Typos(obj), nil)
				converted, _ := convert(t, obj)
				d := parse(t, converted)
				equal(t, obj.GetName()+", as the server decodes it", d, decoded(t, converted))
				equal(t, obj.GetName()+", changes from itself", Compare(d, d), nil)
				equal(t, obj.GetName()+", lacks of itself", Lacks(d, d), nil)
			}
		})
	}
}

func TestCorpusCertManagerUpgradesHurtNothing(t *testing.T) {
	objects := readObjects(t, corpus(t, "cert-manager", "objects.yaml"))
	if len(objects) == 0 {
		t.Fatal("no objects")
	}
	old := released(t, "cert-manager", "v1.12.3")
	for _, version := range list("v1.14.7", "v1.15.5", "v1.17.4", "v1.19.6", "v1.21.1") {
		next := released(t, "cert-manager", version)
		for _, obj := range objects {
			was := old[obj.GetKind()]
			is := next[obj.GetKind()]
			name := version + " " + obj.GetName()
			equal(t, name, checkerOf(t, was, is, 34).Object(obj.Object), Effect{})
			equal(t, name+", created", checkerOf(t, nil, is, 34).Object(obj.Object), Effect{})
			_, forwards := Downgrade(was, is)
			_, backwards := Downgrade(is, was)
			equal(t, name+", downgrade forwards and backwards", []bool{forwards, backwards}, []bool{false, true})
		}
		old = next
	}
}

func BenchmarkCompare(b *testing.B) {
	old := released(b, "kube-prometheus-stack", "v55.11.0")
	next := released(b, "kube-prometheus-stack", "v88.5.3")
	for b.Loop() {
		for kind := range old {
			Compare(old[kind], next[kind])
		}
	}
}

func BenchmarkCheckerObject(b *testing.B) {
	old := released(b, "cert-manager", "v1.12.3")
	next := released(b, "cert-manager", "v1.21.1")
	objects := readObjects(b, corpus(b, "cert-manager", "objects.yaml"))
	for _, kind := range list("Certificate", "Issuer") {
		obj := objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind })]
		checker := checkerOf(b, old[kind], next[kind], 34)
		b.Run(kind, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				checker.Object(obj.Object)
			}
		})
	}
}
