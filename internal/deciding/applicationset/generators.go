package applicationset

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// InCluster and InClusterServer are the name and the URL of the cluster that Argo CD runs in.
const InCluster, InClusterServer = "in-cluster", "https://kubernetes.default.svc"

func (s set) list(spec map[string]any) ([]parameters, error) {
	var more []parameters
	err := yaml.Unmarshal([]byte(model.Text(spec, "elementsYaml")), &more)
	return model.Map(append(model.Maps(spec, "elements"), more...), s.shaped), err
}

// shaped returns a table as the set's templates take it.
func (s set) shaped(table map[string]any) parameters {
	params := parameters{}
	if s.goTemplate {
		maps.Copy(params, table)
		return params
	}
	for key, value := range flatten(table) {
		params[key] = value
	}
	return params
}

// withValues adds a generator's own values, which may be templates.
func (s set) withValues(params parameters, spec map[string]any) (parameters, error) {
	values, err := s.fill(model.Table(spec, "values"), params)
	if spec["values"] != nil && err == nil {
		maps.Copy(params, s.shaped(map[string]any{"values": values}))
	}
	return params, err
}

func (s set) git(spec map[string]any) (all []parameters, err error) {
	files, err := s.Files(model.Text(spec, "repoURL"), model.Text(spec, "revision"))
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		var found []parameters
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && selected(model.Maps(spec, "directories"), name, matchFolder):
			found = []parameters{s.place(spec, name, "")}
		case !entry.IsDir() && selected(model.Maps(spec, "files"), name, matchFile):
			found, err = s.inFile(spec, files, name)
		}
		for i := 0; i < len(found) && err == nil; i++ {
			found[i], err = s.withValues(found[i], spec)
		}
		all = append(all, found...)
		return err
	})
	return all, err
}

func selected(patterns []map[string]any, name string, match func(pattern, name string) bool) (included bool) {
	for _, p := range patterns {
		if match(model.Text(p, "path"), name) {
			if p["exclude"] == true {
				return false
			}
			included = true
		}
	}
	return included
}

// matchFolder passes over hidden folders, as Argo CD does by default.
func matchFolder(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
	return matched && !strings.Contains("/"+name, "/.")
}

// matchFile is as greedy as Argo CD's default, a pathspec of Git's, in which a star also stands for slashes.
func matchFile(pattern, name string) bool {
	const slash = "\x01"
	return doublestar.MatchUnvalidated(strings.ReplaceAll(strings.TrimPrefix(pattern, "./"), "/", slash), strings.ReplaceAll(name, "/", slash))
}

func (s set) inFile(spec map[string]any, files fs.FS, name string) ([]parameters, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	tables := make([]map[string]any, 1)
	if yaml.Unmarshal(data, &tables[0]) != nil && yaml.Unmarshal(data, &tables) != nil {
		return nil, fmt.Errorf("%s holds neither a map of parameters nor a list of them", name)
	}
	return model.Map(tables, func(table map[string]any) parameters {
		params := s.shaped(table)
		maps.Copy(params, s.place(spec, path.Dir(name), path.Base(name)))
		return params
	}), nil
}

// place returns the parameters for a folder and, unless it is "", a file in it.
func (s set) place(spec map[string]any, dir, file string) parameters {
	about := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalize(path.Base(dir))}
	if file != "" {
		about["filename"] = file
		about["filenameNormalized"] = normalize(file)
	}
	params := parameters{"path": about}
	prefix := model.Text(spec, "pathParamPrefix")
	if prefix != "" {
		params = parameters{prefix: params}
		prefix += "."
	}
	if s.goTemplate {
		about["path"] = dir
		about["segments"] = strings.Split(dir, "/")
		return params
	}
	params = s.shaped(params)
	params[prefix+"path"] = dir
	for i, segment := range strings.Split(dir, "/") {
		params[prefix+"path["+strconv.Itoa(i)+"]"] = segment
	}
	return params
}

// clusters reads of each Secret only what names the cluster, and never its config.
func (s set) clusters(spec map[string]any) (all []parameters, err error) {
	selector, err := selectorOf(model.Table(spec, "selector"))
	if err != nil {
		return nil, err
	}
	secrets, err := s.Clusters()
	if err != nil {
		return nil, err
	}
	var tables []map[string]any
	for _, secret := range secrets {
		if selector.Matches(labels.Set(secret.GetLabels())) {
			tables = append(tables, clusterOf(secret))
		}
	}
	if selector.Empty() && !slices.ContainsFunc(tables, func(table map[string]any) bool { return table["server"] == InClusterServer }) {
		tables = append(tables, map[string]any{"name": InCluster, "nameNormalized": InCluster, "server": InClusterServer, "project": ""})
	}
	for _, table := range tables {
		params, err := s.withValues(s.shaped(table), spec)
		if err != nil {
			return nil, err
		}
		all = append(all, params)
	}
	if spec["flatList"] == true {
		return []parameters{{"clusters": all}}, nil
	}
	return all, nil
}

func clusterOf(secret *unstructured.Unstructured) map[string]any {
	secret, _ = manifest.Normalise(model.IDOf(secret), secret)
	unstructured.RemoveNestedField(secret.Object, "metadata", "annotations", manifest.LastApplied)
	metadata := model.Table(secret.Object, "metadata")
	table := map[string]any{"metadata": map[string]any{"labels": model.Table(metadata, "labels"), "annotations": model.Table(metadata, "annotations")}}
	for _, key := range []string{"name", "server", "project"} {
		value, _ := base64.StdEncoding.DecodeString(model.Text(secret.Object, "data", key)) // it has been validated
		table[key] = string(value)
	}
	table["nameNormalized"] = normalize(model.Text(table, "name"))
	return table
}

// matrix fills in the second generator with each set of the first's parameters.
func (s set) matrix(generators []map[string]any) (all []parameters, err error) {
	if len(generators) != 2 {
		return nil, errors.New("a matrix takes two generators")
	}
	first, err := s.generate(generators[0])
	if err != nil {
		return nil, err
	}
	for _, outer := range first {
		generator, err := s.fillGenerator(generators[1], outer)
		if err != nil {
			return nil, err
		}
		second, err := s.generate(generator)
		if err != nil {
			return nil, err
		}
		all = append(all, model.Map(second, func(inner parameters) parameters { return loader.MergeMaps(inner, outer) })...)
		if len(all) > most {
			return nil, fmt.Errorf("a matrix yields more than %s Applications, which is refit's limit", model.Number(most))
		}
	}
	return all, nil
}

// fillGenerator leaves a generator's values to the generator, whose own parameters they may use.
func (s set) fillGenerator(generator map[string]any, params parameters) (map[string]any, error) {
	kind := kindOf(generator)
	spec := maps.Clone(model.Table(generator, kind))
	values := spec["values"]
	delete(spec, "values")
	filled, err := s.fill(map[string]any{kind: spec, "selector": generator["selector"]}, params)
	if err != nil {
		return nil, err
	}
	if own, failure := s.strict().fill(values, params); failure == nil {
		values = own
	}
	out := filled.(map[string]any)
	model.Table(out, kind)["values"] = values
	return out, nil
}

// merge lays the later generators' parameters over those of the first that have the same mergeKeys.
func (s set) merge(spec map[string]any) (all []parameters, err error) {
	keys, _, _ := unstructured.NestedStringSlice(spec, "mergeKeys")
	identity := func(params parameters) string {
		flat := flatten(params)
		return fmt.Sprintf("%q", model.Map(keys, func(key string) string { return flat[key] }))
	}
	for i, generator := range model.Maps(spec, "generators") {
		some, err := s.generate(generator)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			all = some
			continue
		}
		for _, params := range some {
			if at := slices.IndexFunc(all, func(base parameters) bool { return identity(base) == identity(params) }); at >= 0 {
				all[at] = loader.MergeMaps(all[at], params)
			}
		}
	}
	return all, nil
}
