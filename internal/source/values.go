package source

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"

	"github.com/refit-k8s/refit/internal/manifest"
)

// readValues reads the values files as it would manifests, and has Helm's own
// code lay the other flags over them.
func readValues(spec Spec) (map[string]any, error) {
	if spec.Ref == "-" && slices.Contains(spec.Flags.ValueFiles, "-") {
		return nil, errors.New("standard input can hold the source or values, not both")
	}
	files := &valuesFiles{spec: spec}
	flags := spec.Flags
	flags.ValueFiles = []string{allFiles}
	// Helm takes a path for a URL with no scheme.
	ours := getter.Provider{Schemes: []string{"", "http", "https"}, New: func(...getter.Option) (getter.Getter, error) { return files, nil }}
	merged, err := flags.MergeValues(append(getter.Providers{ours}, getter.All(spec.Settings)...))
	if err != nil {
		return nil, fmt.Errorf("reading values: %w", withoutValue(err))
	}
	merged = loader.MergeMaps(merged, spec.Values)
	if err := manifest.CheckNesting(merged); err != nil {
		return nil, fmt.Errorf("reading values: %w", err)
	}
	return merged, nil
}

// allFiles is the name under which Helm gets the merged values files.
const allFiles = "(values)"

type valuesFiles struct {
	spec  Spec
	limit budget
}

func (v *valuesFiles) Get(name string, _ ...getter.Option) (*bytes.Buffer, error) {
	if name != allFiles { // the file of a --set-file is a value, and stays byte for byte
		_, data, err := v.read(name)
		return bytes.NewBuffer(data), err
	}
	merged := map[string]any{}
	for _, ref := range v.spec.Flags.ValueFiles {
		name, data, err := v.read(ref)
		if err == nil {
			data, err = decode(name, data)
		}
		if err != nil {
			return nil, err
		}
		docs, err := manifest.Values(name, string(data))
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			merged = loader.MergeMaps(merged, doc)
		}
	}
	return bytes.NewBufferString(manifest.Marshal(merged)), nil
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

var (
	badJSON = regexp.MustCompile(`^failed parsing --set-json`)
	badPair = regexp.MustCompile(`(?s)^failed parsing (--set\S*) data: key .* has no value`)
)

// withoutValue rewords Helm's messages that repeat a flag's value, which may be a secret.
func withoutValue(err error) error {
	if badJSON.MatchString(err.Error()) {
		return errors.New("a --set-json is neither KEY=JSON nor a JSON object")
	}
	if match := badPair.FindStringSubmatch(err.Error()); match != nil {
		return fmt.Errorf("a %s has a key with no value: write KEY=VALUE, and a backslash before a comma in a value", match[1])
	}
	return err
}
