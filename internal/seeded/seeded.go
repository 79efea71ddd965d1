// Package seeded makes property and fuzz tests repeatable. Only tests import it.
package seeded

import (
	"flag"
	"os"
	"testing"

	_ "pgregory.net/rapid" // for its flags
)

// Main is a TestMain that fixes rapid's seed. The command line still overrides
// it, as in go test -rapid.seed=7.
func Main(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // rapid defines both flags
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}
