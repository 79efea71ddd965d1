package flux

import (
	_ "embed"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/seeded/nested"
)

//go:embed testdata/repository.txtar
var layout []byte

const chartDir = "charts/widgets/"

type document = map[string]any

// repository is the contents of a Git repository and of its chart. An edit of an object that is not there does nothing.
type repository struct {
	id    string
	files map[string][]document
	// raw files are written as they are.
	raw        map[string]string
	chartInGit bool
}

func newRepository(id string) *repository {
	r := &repository{id: id, files: map[string][]document{}, raw: map[string]string{}}
	for _, file := range txtar.Parse(layout).Files {
		for text := range strings.SplitSeq(string(file.Data), "\n---\n") {
			r.add(file.Name, text)
		}
	}
	return r
}

func (r *repository) url() string { return web.URL + "/" + r.id }

// parse reads YAML in which ID and URL stand for the repository's.
func (r *repository) parse(text string) any {
	var holder document
	text = strings.NewReplacer("ID", r.id, "URL", r.url()).Replace(text)
	if err := utilyaml.Unmarshal([]byte("value:\n  "+strings.ReplaceAll(text, "\n", "\n  ")), &holder); err != nil {
		panic(err)
	}
	return holder["value"]
}

func (r *repository) add(file, text string) {
	r.files[file] = append(r.files[file], r.parse(text).(document))
}

// find takes "Kind/name", where a CRD goes by "CRD/plural", or the path of a file with one document.
func (r *repository) find(ref string) (file string, index int) {
	kind, name, _ := strings.Cut(strings.Replace(strings.ReplaceAll(ref, "ID", r.id), "CRD/", "CustomResourceDefinition/", 1), "/")
	for _, file := range slices.Sorted(maps.Keys(r.files)) {
		for i, d := range r.files[file] {
			obj := unstructured.Unstructured{Object: d}
			if short, _, _ := strings.Cut(obj.GetName(), "."); file == ref || obj.GetKind() == kind && short == name {
				return file, i
			}
		}
	}
	return "", -1
}

func (r *repository) get(ref string) document {
	if file, i := r.find(ref); i >= 0 {
		return r.files[file][i]
	}
	return document{}
}

// set takes pairs of a path and a value in YAML. In a path a number is an index and "-" appends; null removes.
func (r *repository) set(ref string, pairs ...string) {
	obj := r.get(ref)
	for pair := range slices.Chunk(pairs, 2) {
		nested.Set(obj, strings.Split(pair[0], "."), r.parse(pair[1]))
	}
}

func (r *repository) annotate(ref, key, value string) {
	nested.Set(r.get(ref), []string{"metadata", "annotations", key}, value)
}

// setSchema sets a field of a CRD's spec in all its versions.
func (r *repository) setSchema(ref, path, value string) {
	for _, version := range []string{"0", "1", "2"} {
		r.set(ref, "spec.versions."+version+".schema.openAPIV3Schema.properties.spec.properties."+path, value)
	}
}

func (r *repository) remove(refs ...string) {
	for _, ref := range refs {
		if file, i := r.find(ref); i >= 0 {
			if r.files[file] = slices.Delete(r.files[file], i, i+1); len(r.files[file]) == 0 {
				delete(r.files, file)
			}
		}
	}
}

func (r *repository) move(ref, to string) {
	if obj := r.get(ref); len(obj) > 0 {
		r.remove(ref)
		r.files[to] = append(r.files[to], runtime.DeepCopyJSON(obj))
	}
}

// switches are the values on which the chart's templates depend.
var switches = map[string]string{chartDir + "templates/crd.yaml": "crds", chartDir + "templates/claim.yaml": "persistence"}

// texts returns the files under a folder, by their paths within it.
func (r *repository) texts(dir string) map[string]string {
	all := maps.Clone(r.raw)
	for file, documents := range r.files {
		for _, d := range documents {
			text, _ := yaml.Marshal(d)
			all[file] += "---\n" + string(text)
		}
		if value := switches[file]; value != "" {
			all[file] = "{{- if .Values." + value + " }}\n" + all[file] + "{{- end }}\n"
		}
	}
	out := map[string]string{}
	for file, text := range all {
		if name, found := strings.CutPrefix(file, dir); found {
			out[name] = text
		}
	}
	return out
}

// committed returns what Git holds. A folder with an empty kustomization.yaml gets one that lists its files.
func (r *repository) committed() map[string]string {
	all := r.texts("")
	for file, text := range all {
		if dir, found := strings.CutSuffix(file, "kustomization.yaml"); found && text == "" {
			names := slices.DeleteFunc(slices.Sorted(maps.Keys(r.texts(dir))), func(name string) bool { return name == "kustomization.yaml" })
			all[file] = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [" + strings.Join(names, ", ") + "]\n"
		}
	}
	maps.DeleteFunc(all, func(file, _ string) bool { return strings.HasPrefix(file, chartDir) && !r.chartInGit })
	return all
}
