package model

import (
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Number reads "1,480".
func Number(n int) string { return english.Sprint(n) }

// Count reads "1 Widget" or "1,480 Widgets".
func Count(n int, noun string) string {
	if n != 1 {
		noun = Plural(noun)
	}
	return Number(n) + " " + noun
}

// Plural returns the plural of a kind or a regular noun.
func Plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "ss") || strings.HasSuffix(noun, "us"):
		return noun + "es"
	case strings.HasSuffix(noun, "s"):
		return noun
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay") && !strings.HasSuffix(noun, "ey"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// Few reads "a, b, c, d, e, f and 4 more".
func Few(names []string) string { return joinFew(names, ", ", " ") }

// FewLines is Few with a line for each.
func FewLines(lines []string) string { return "- " + joinFew(lines, ";\n- ", "\n") }

func joinFew(names []string, between, beforeRest string) string {
	const most = 6
	if len(names) <= most {
		return strings.Join(names, between)
	}
	return strings.Join(names[:most], between) + beforeRest + "and " + Number(len(names)-most) + " more"
}

// FewPaths names the first few objects, without their kinds.
func FewPaths(ids []ObjectID) string { return Few(Map(ids, Path)) }

// FewIDs names the first few objects, with their kinds.
func FewIDs(ids []ObjectID) string { return Few(Map(ids, ObjectID.String)) }

// Bytes reads "3 KiB" or "1.5 MiB".
func Bytes(n int) string {
	if n < 1<<20 {
		return Number((n+1023)>>10) + " KiB"
	}
	return strings.TrimSuffix(english.Sprintf("%.1f", float64(n)/(1<<20)), ".0") + " MiB"
}

// Command joins words so that a POSIX shell reads each as it is. Whatever is offered for pasting goes through it.
func Command(words ...string) string { return shellescape.QuoteCommand(words) }
