package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/getter"

	"github.com/refit-k8s/refit/internal/model"
)

// readValues merges the values flags with Helm's own code.
func readValues(spec Spec) (map[string]any, error) {
	if spec.Ref == "-" && slices.Contains(spec.Flags.ValueFiles, "-") {
		return nil, errors.New("standard input can hold the source or values, not both")
	}
	// Helm takes a path for a URL with no scheme, so a getter for that scheme
	// is the place to decode files.
	local := getter.Provider{Schemes: []string{""}, New: func(...getter.Option) (getter.Getter, error) {
		return valuesFiles{spec}, nil
	}}
	flags := spec.Flags
	flags.ValueFiles = slices.Clone(flags.ValueFiles)
	if i := slices.Index(flags.ValueFiles, "-"); i >= 0 {
		flags.ValueFiles[i] = stdinName
	}
	merged, err := flags.MergeValues(append(getter.All(spec.Settings), local))
	if err != nil {
		return nil, fmt.Errorf("reading values: %w", err)
	}
	return loader.MergeMaps(merged, spec.Values), nil
}

const stdinName = "(stdin)"

type valuesFiles struct{ spec Spec }

func (v valuesFiles) Get(name string, _ ...getter.Option) (*bytes.Buffer, error) {
	var data []byte
	var err error
	if name == stdinName {
		data, err = io.ReadAll(cmp.Or[io.Reader](v.spec.Stdin, os.Stdin))
	} else {
		data, err = os.ReadFile(name)
	}
	// The file of a --set-file is a value, and stays byte for byte.
	if err == nil && (name == stdinName || slices.Contains(v.spec.Flags.ValueFiles, name)) {
		data, err = decode(name, data)
	}
	return bytes.NewBuffer(data), err
}

// Reuse says what becomes of the values of the revision before.
type Reuse int

// The ways to reuse values are those of Helm's flags.
const (
	ReuseIfNone    Reuse = iota // keep the old values only if no new ones are given
	Reset                       // --reset-values
	ReuseAll                    // --reuse-values: the old chart's defaults too
	ResetThenReuse              // --reset-then-reuse-values
)

// reuse returns the values to render with and, for ReuseAll, the defaults that
// stand in for the chart's.
func (s *Source) reuse(how Reuse, previous *model.Record) (values, defaults map[string]any, err error) {
	values = clone(s.Values)
	switch {
	case previous == nil || how == Reset:
		return values, nil, nil
	case how == ReuseIfNone && len(values) > 0:
		return values, nil, nil
	case how == ReuseIfNone:
		return clone(previous.Config), nil, nil
	case how == ReuseAll:
		if defaults, err = util.CoalesceValues(previous.Chart, previous.Config); err != nil {
			return nil, nil, fmt.Errorf("rebuilding the old values: %w", err)
		}
	}
	return util.CoalesceTables(values, clone(previous.Config)), defaults, nil
}

func clone(values map[string]any) map[string]any {
	if len(values) == 0 {
		return map[string]any{}
	}
	return copystructure.Must(copystructure.Copy(values)).(map[string]any)
}
