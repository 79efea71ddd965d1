package seeded

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// marks are what means something to a reader of YAML, JSON or templates.
var marks = strings.Split("\n|\r\n|\r|\n---\n|\n...\n|  |\t|: |- |#|&a |*a|<<: |{|}|[|]|,|\"|'|\\|{{ a }}|null|1e3|~|!!binary |%|\ufeff|\u2028|\x00|\xff|../|=", "|")

// Fuzz gives a fuzz target its samples and, for a plain go test, a fixed series
// of mutations of them.
func Fuzz(f *testing.F, samples ...string) {
	const mutations = 1000
	random := rand.New(rand.NewPCG(1, 1))
	for _, sample := range samples {
		f.Add(sample)
	}
	if flag.Lookup("test.fuzz").Value.String() != "" {
		return // the fuzzer makes its own
	}
	for i := range mutations {
		text := samples[i%len(samples)]
		for range 1 + random.IntN(3) {
			text = mutate(random, text, samples[random.IntN(len(samples))])
		}
		f.Add(text)
	}
}

func mutate(random *rand.Rand, text, other string) string {
	at := random.IntN(len(text) + 1)
	lines := strings.SplitAfter(text, "\n")
	others := strings.SplitAfter(other, "\n")
	line := random.IntN(len(lines))
	switch random.IntN(4) {
	case 0:
		return text[:at] + marks[random.IntN(len(marks))] + text[at:]
	case 1:
		return text[:at] + text[min(at+1+random.IntN(8), len(text)):]
	case 2:
		return strings.Join(slices.Delete(lines, line, line+1), "")
	}
	return strings.Join(slices.Insert(lines, line, others[random.IntN(len(others))]), "")
}
