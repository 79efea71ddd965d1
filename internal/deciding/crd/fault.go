package crd

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// fault is a validation error, worded without the value that caused it.
type fault struct {
	at      string // the server's path, with real indexes
	below   string // the field under at that a rule blames
	kind    string // which check failed, whatever its limit
	message string
}

// id is the same for a fault under two schemas, so that a string which was
// too long already is not newly invalid under a lower limit.
func (f fault) id() fault { return fault{at: f.at, kind: f.kind} }

const duplicate = "duplicate"

var (
	listIndex = regexp.MustCompile(`\[\d+\]`)
	mapKey    = regexp.MustCompile(`\['?([^*\]][^\]]*?)'?\]`)
)

func problems(faults []fault) (list []Problem) {
	for _, f := range faults {
		// A nil path prints as <nil>.
		path := listIndex.ReplaceAllString(strings.TrimPrefix(f.at, "<nil>")+f.below, indexStep)
		list = append(list, Problem{Path: strings.TrimPrefix(mapKey.ReplaceAllString(path, ".$1"), "."), Message: f.message})
	}
	slices.SortFunc(list, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(list)
}

func duplicateFault(err *field.Error) fault {
	return fault{at: err.Field, kind: duplicate, message: cmp.Or(err.Detail, "duplicates an earlier item")}
}

func embeddedFault(err *field.Error) fault {
	message := "is not valid in an embedded resource"
	if err.Type == field.ErrorTypeRequired {
		message = "is required in an embedded resource"
	}
	return fault{at: err.Field, kind: message, message: message}
}

// The wordings that are known to quote only the schema.
var (
	junctorText = regexp.MustCompile(`^("(?:[^"\\]|\\.)*") (must (?:not )?validate [^.]*)`)
	rangeText   = regexp.MustCompile(`^Checked value (must be of type .*?) in (.*)$`)
	typeText    = regexp.MustCompile(` in body (must be of type [\w,-]+)`)
	limitText   = regexp.MustCompile(`(?s) in body ((should [a-z ]+).*)$`)
)

func openAPIFault(err *field.Error) fault {
	f := fault{at: err.Field, kind: string(err.Type), message: "does not match the schema"}
	switch err.Type {
	case field.ErrorTypeRequired:
		f.message = "is required"
		return f
	case field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany:
		f.message = err.Detail
		return f
	}
	if m := junctorText.FindStringSubmatch(err.Detail); m != nil {
		f.at, _ = strconv.Unquote(m[1])
		f.kind = m[2]
		f.message = m[2]
	} else if m := rangeText.FindStringSubmatch(err.Detail); m != nil {
		f.at = m[2]
		f.kind = "range"
		f.message = m[1]
	} else if m := typeText.FindStringSubmatch(err.Detail); m != nil {
		f.message = m[1]
	} else if m := limitText.FindStringSubmatch(err.Detail); m != nil {
		f.kind = strings.TrimSuffix(m[2], "or equal to ")
		f.message = m[1]
	}
	return f
}
