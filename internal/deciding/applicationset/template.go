package applicationset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
)

// templating is how a set fills in parameters.
type templating struct {
	goTemplate bool
	options    []string
}

func (t templating) strict() templating {
	return templating{t.goTemplate, []string{"missingkey=error"}}
}

// fill treats each key and each string by itself.
func (t templating) fill(node any, params parameters) (_ any, err error) {
	switch node := node.(type) {
	case string:
		return t.text(node, params)
	case []any:
		out := make([]any, len(node))
		for i := 0; i < len(node) && err == nil; i++ {
			out[i], err = t.fill(node[i], params)
		}
		return out, err
	case map[string]any:
		out := map[string]any{}
		for key, value := range node {
			key, err = t.text(key, params)
			if err == nil {
				out[key], err = t.fill(value, params)
			}
			if err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return node, nil
}

var tag = regexp.MustCompile(`\{\{(.*?)\}\}`)

func (t templating) text(text string, params parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !t.goTemplate { // a tag that is no parameter stays
		return tag.ReplaceAllStringFunc(text, func(whole string) string {
			if value, found := params[strings.TrimSpace(whole[2:len(whole)-2])].(string); found {
				return value
			}
			return whole
		}), nil
	}
	parsed := template.New("").Funcs(functions())
	for _, option := range t.options {
		if !slices.Contains([]string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}, option) {
			return "", fmt.Errorf("%q is none of the goTemplateOptions", option)
		}
		parsed.Option(option)
	}
	var out strings.Builder
	_, err := parsed.Parse(text)
	if err == nil {
		err = parsed.Execute(&out, params)
	}
	return out.String(), err
}

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	all["normalize"] = normalize
	all["toYaml"] = manifest.Marshal
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	name = notInName.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// flatten names each value by its path, with dots.
func flatten(table map[string]any) map[string]string {
	flat := map[string]string{}
	var add func(name string, node any)
	add = func(name string, node any) {
		switch node := node.(type) {
		case map[string]any:
			for key, value := range node {
				add(name+"."+key, value)
			}
		case []any:
			for i, item := range node {
				add(name+"."+strconv.Itoa(i), item)
			}
		default:
			flat[name[1:]] = fmt.Sprint(node)
		}
	}
	add("", table)
	return flat
}
