package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// readValues reads the values files as it would manifests, and lays the other
// flags over them. Helm's MergeValues cannot start from values that are parsed already.
func readValues(spec Spec) (map[string]any, []model.Finding, error) {
	if spec.Ref == "-" && slices.Contains(spec.Flags.ValueFiles, "-") {
		return nil, nil, errors.New("standard input can hold the source or values, not both")
	}
	files := &valuesFiles{spec: spec}
	merged, err := files.merge()
	if err == nil {
		merged, err = files.set(merged)
	}
	if err == nil {
		merged = loader.MergeMaps(merged, spec.Values)
		err = manifest.CheckNesting(merged)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading values: %w", err)
	}
	return merged, files.findings, nil
}

type valuesFiles struct {
	spec     Spec
	limit    budget
	findings []model.Finding
}

// merge reads the files of -f. It parses none until all are known to be within the limits.
func (v *valuesFiles) merge() (map[string]any, error) {
	var files []manifest.Doc
	for _, ref := range v.spec.Flags.ValueFiles {
		name, data, err := v.read(ref)
		if err != nil {
			return nil, err
		}
		text, err := v.limit.text(name, data)
		if err != nil {
			return nil, err
		}
		files = append(files, manifest.Doc{Path: name, Text: text})
	}
	merged := map[string]any{}
	for _, file := range files {
		repeats, err := manifest.Values(merged, file.Path, file.Text)
		if err != nil {
			return nil, err
		}
		for _, repeat := range repeats {
			v.findings = append(v.findings, check.DuplicateKey.Warn(model.ObjectID{}, repeat+". The last one wins.", ""))
		}
	}
	return merged, nil
}

// set applies the --set flags in Helm's order.
func (v *valuesFiles) set(values map[string]any) (map[string]any, error) {
	flags := v.spec.Flags
	for _, text := range flags.JSONValues {
		err := v.limit.nodes.Add("--set-json", text)
		if err != nil {
			return nil, err
		}
		if trimmed := strings.TrimSpace(text); strings.HasPrefix(trimmed, "{") {
			var object map[string]any
			err = json.Unmarshal([]byte(trimmed), &object)
			values = loader.MergeMaps(values, object)
		} else {
			err = strvals.ParseJSON(text, values)
		}
		if err != nil { // it would repeat the value, which may be a secret
			return nil, errors.New("a --set-json is neither KEY=JSON nor a JSON object")
		}
	}
	for _, flag := range []struct {
		name  string
		texts []string
		parse func(string, map[string]any) error
	}{
		{"--set", flags.Values, strvals.ParseInto},
		{"--set-string", flags.StringValues, strvals.ParseIntoString},
		{"--set-file", flags.FileValues, v.setFile},
		{"--set-literal", flags.LiteralValues, strvals.ParseLiteralInto},
	} {
		for _, text := range flag.texts {
			if err := flag.parse(text, values); err != nil {
				return nil, withoutValue(flag.name, err)
			}
		}
	}
	return values, nil
}

// setFile makes a file a value, byte for byte.
func (v *valuesFiles) setFile(text string, values map[string]any) error {
	return strvals.ParseIntoFile(text, values, func(ref []rune) (any, error) {
		_, data, err := v.read(string(ref))
		return string(data), err
	})
}

// read returns a file, and a name for it that is safe to print.
func (v *valuesFiles) read(ref string) (name string, data []byte, err error) {
	if ref == "-" {
		data, err = v.limit.read("standard input", v.spec.stdin())
		return "stdin", data, err
	}
	if u, err := url.Parse(ref); err == nil && isWeb(u) {
		data, err = v.limit.download(u, action.ChartPathOptions{}) // as in Helm, the chart's credentials are not for it
		return u.Redacted(), data, err
	} else if err == nil && u.Scheme != "" {
		if plugin, err := getter.All(v.spec.Settings).ByScheme(u.Scheme); err == nil {
			buffer, err := plugin.Get(ref, getter.WithURL(ref))
			if err == nil {
				data, err = v.limit.read(u.Redacted(), buffer)
			}
			return u.Redacted(), data, err
		}
	}
	data, err = v.limit.readFile(ref)
	return ref, data, err
}

var badPair = regexp.MustCompile(`(?s)^key .* has no value`)

// withoutValue rewrites Helm's message that repeats a flag's value, which may be a secret.
func withoutValue(flag string, err error) error {
	if badPair.MatchString(err.Error()) {
		return fmt.Errorf("a %s has a key with no value: write KEY=VALUE, and a backslash before a comma in a value", flag)
	}
	return fmt.Errorf("failed parsing %s data: %w", flag, err)
}

// ValuePath leads to a chart value. A key may itself hold dots.
type ValuePath []string

func (p ValuePath) String() string { return strings.Join(p, ".") }

// Set returns values with the one at p replaced.
func (p ValuePath) Set(values map[string]any, value any) map[string]any {
	for _, key := range slices.Backward(p) {
		value = map[string]any{key: value}
	}
	return loader.MergeMaps(values, value.(map[string]any))
}

// Remove returns values without the one at p, and without the maps that this leaves empty.
func (p ValuePath) Remove(values map[string]any) map[string]any {
	values = maps.Clone(values)
	inner, _ := values[p[0]].(map[string]any)
	delete(values, p[0])
	if len(p) > 1 {
		if rest := p[1:].Remove(inner); len(rest) > 0 {
			values[p[0]] = rest
		}
	}
	return values
}

// Leaves calls visit for each value that is not a map, in sorted order.
func Leaves(values map[string]any, parent ValuePath, visit func(ValuePath, any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		path := append(slices.Clone(parent), key)
		if table, ok := values[key].(map[string]any); ok {
			Leaves(table, path, visit)
		} else {
			visit(path, values[key])
		}
	}
}
