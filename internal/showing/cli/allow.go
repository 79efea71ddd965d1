package cli

import (
	"encoding/csv"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/checks"
)

// allowFlag is a list with commas whose items may hold commas too, as an object's name can.
type allowFlag struct{ specs *[]string }

func (f allowFlag) Set(list string) error {
	switch {
	case list == "":
	case strings.HasPrefix(list, `"`): // as in any list of Helm's flags
		specs, err := csv.NewReader(strings.NewReader(list)).Read()
		*f.specs = append(*f.specs, specs...)
		return err
	default:
		*f.specs = append(*f.specs, checks.Split(list)...)
	}
	return nil
}

func (f allowFlag) String() string { return "[" + strings.Join(*f.specs, ",") + "]" }
func (allowFlag) Type() string     { return "stringSlice" }
