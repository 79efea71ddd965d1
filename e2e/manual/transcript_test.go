package manual_test

import (
	"regexp"
	"strings"
	"testing"
)

// A page's console blocks are one shell session. "$ " starts a command, and a backslash continues it.
// What follows is its standard output and standard error, and then "[exit N]" unless it succeeds.
// A line "..." stands for any lines, and "..." within a line for any text: use them for times, paths and
// random names, and for what does not matter. The width of a gap between words does not count.
var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	commandLine  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	exitLine     = regexp.MustCompile(`(?m)^\[exit \d+\]\n\z`)
	gap          = regexp.MustCompile(`[ \t]+`)
)

// step is a command of a page, with the output that the page shows from one offset to another.
type step struct {
	command, shown string
	from, to       int
}

func stepsOf(page string) (steps []step) {
	for _, block := range consoleBlock.FindAllStringSubmatchIndex(page, -1) {
		start, end := block[2], block[3]
		commands := commandLine.FindAllStringSubmatchIndex(page[start:end], -1)
		for i, at := range commands {
			s := step{command: page[start+at[2] : start+at[3]], from: start + at[1], to: end}
			if i+1 < len(commands) {
				s.to = start + commands[i+1][0]
			}
			s.shown = page[s.from:s.to]
			steps = append(steps, s)
		}
	}
	return steps
}

// shows reports whether a page's text stands for some output.
func shows(shown, output string) bool {
	if exitLine.FindString(shown) != exitLine.FindString(output) {
		return false
	}
	var pattern strings.Builder
	for line := range strings.Lines(tidy(shown)) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(tidy(output))
}

// tidy drops empty lines, and narrows the gaps.
func tidy(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.TrimSpace(line); words != "" {
			b.WriteString(gap.ReplaceAllString(words, " ") + "\n")
		}
	}
	return b.String()
}

func TestShows(t *testing.T) {
	for _, row := range []struct {
		shown, output string
		want          bool
	}{
		{"a  b\n", "a\tb\n\n", true},
		{"...\nc\n", "a\nb\nc\n", true},
		{"took ...s.\n", "took 1.5s.\n", true},
		{"...\n[exit 3]\n", "a\n[exit 3]\n", true},
		{"a\n", "a\nb\n", false},
		{"", "a\n", false},
		{"a.c\n", "abc\n", false},
		{"a...c\n", "a\nc\n", false},
		{"...\n", "a\n[exit 1]\n", false},
	} {
		if got := shows(row.shown, row.output); got != row.want {
			t.Errorf("%q for %q: got %v", row.shown, row.output, got)
		}
	}
}
