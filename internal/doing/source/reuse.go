package source

import (
	"fmt"
	"slices"

	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v4/pkg/chart/common/util"

	"github.com/refit-k8s/refit/internal/deciding/model"
	chartvalues "github.com/refit-k8s/refit/internal/deciding/values"
)

// Reuse says what becomes of the values of the revision before.
type Reuse int

// All but the last are the ways of Helm's flags.
const (
	ReuseIfNone    Reuse = iota // keep the old values only if no new ones are given
	Reset                       // --reset-values
	ReuseAll                    // --reuse-values: the old chart's defaults too
	ResetThenReuse              // --reset-then-reuse-values
	ReuseInherited              // ReuseIfNone, but for the values that a move brought, which stay
)

// reuse returns the values to render with and, for ReuseAll, the defaults that
// stand in for the chart's. Helm renders from a copy, so only a merge needs one.
func (s *Source) reuse(how Reuse, previous *model.Record) (values, defaults map[string]any, err error) {
	values = s.Values
	switch {
	case previous == nil || how == Reset, how == ReuseIfNone && len(values) > 0:
		return values, nil, nil
	case how == ReuseInherited && len(values) > 0:
		return util.CoalesceTables(clone(values), clone(chartvalues.Only(previous.Config, previous.Extra.Inherited))), nil, nil
	case how == ReuseIfNone, how == ReuseInherited:
		return clone(previous.Config), nil, nil
	case how == ReuseAll:
		defaults, err = util.CoalesceValues(previous.Chart, previous.Config)
		if err != nil {
			return nil, nil, fmt.Errorf("rebuilding the old values: %w", err)
		}
	}
	return util.CoalesceTables(clone(values), clone(previous.Config)), defaults, nil
}

func clone(values map[string]any) map[string]any {
	out := make(map[string]any, len(values))
	for key, value := range values {
		out[key] = cloneValue(value)
	}
	return out
}

// cloneValue leaves only the Go API's own types to reflection, which is slow and takes many times their size.
func cloneValue(value any) any {
	switch typed := value.(type) {
	case nil, string, float64, int64, bool:
		return value
	case map[string]any:
		if typed != nil {
			return clone(typed)
		}
	case []any:
		out := slices.Clone(typed)
		for i, item := range out {
			out[i] = cloneValue(item)
		}
		return out
	}
	return copystructure.Must(copystructure.Copy(value))
}
