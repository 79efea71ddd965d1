package source

import (
	"fmt"

	"github.com/mitchellh/copystructure"
	"helm.sh/helm/v4/pkg/chart/common/util"

	"github.com/refit-k8s/refit/internal/model"
)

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
