// Package redact keeps Secret values out of text that refit passes on: server
// messages, pod logs, chart notes and diffs.
package redact

import (
	"errors"
	"strings"
	"sync"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Hidden stands in for a value.
const Hidden = "(hidden)"

// shortest is the length below which a value is not searched for: hiding every
// "true" or "admin" would garble the text and give the value away besides.
const shortest = 6

// Secrets remembers the values of the Secrets that a command has seen. The
// zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	known map[string]bool // whole values, since the same Secret is learnt many times
	index index
}

// Learn notes the values of the Secrets that the objects are or hold.
func (s *Secrets) Learn(objects ...*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	eachValue(objects, s.learn)
}

// Add notes values that are in no object.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		s.add(value)
	}
}

// Text returns text without the values.
func (s *Secrets) Text(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(text) < shortest || len(s.index.needles) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, found := range s.index.search(text) {
		// A value's last line break also matches any space that follows it.
		hit := strings.TrimLeftFunc(text[found.from:found.to], unicode.IsSpace)
		from := found.to - len(hit)
		out.WriteString(text[done:from] + Hidden)
		done = from + len(strings.TrimRightFunc(hit, unicode.IsSpace))
	}
	return out.String() + text[done:]
}

// Error returns err with the values taken out of its text.
func (s *Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	return hiddenError{s.Text(err.Error()), err}
}

type hiddenError struct {
	text  string
	cause error
}

func (e hiddenError) Error() string { return e.text }

// Is keeps sentinels working. There is no Unwrap, which would lead to the values.
func (e hiddenError) Is(target error) bool { return errors.Is(e.cause, target) }
