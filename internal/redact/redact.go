// Package redact keeps Secret values out of text that refit passes on: server
// messages, pod logs, chart notes and diffs.
package redact

import (
	"cmp"
	"encoding/base64"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/model"
)

// Hidden stands in for a value.
const Hidden = "(hidden)"

// shortest is the length below which a value is not searched for: hiding every
// "true" or "admin" would garble the text and give the value away besides.
const shortest = 6

// Secrets remembers the values of the Secrets that a command has seen. The
// zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu       sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// Learn notes the values of those objects that are Secrets.
func (s *Secrets) Learn(objects ...*unstructured.Unstructured) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, obj := range objects {
		if obj == nil || !model.Is(model.IDOf(obj), model.Secret) {
			continue
		}
		plain, _, _ := unstructured.NestedStringMap(obj.Object, "stringData")
		for _, value := range plain {
			s.add(value)
		}
		encoded, _, _ := unstructured.NestedStringMap(obj.Object, "data")
		for _, value := range encoded {
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil {
				s.add(string(decoded))
			}
		}
	}
}

func (s *Secrets) add(value string) {
	if len(value) < shortest {
		return
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	quoted := strconv.Quote(value)
	for _, form := range []string{value, strings.TrimSpace(value), quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value))} {
		if len(form) >= shortest {
			s.values[form], s.replacer = true, nil
		}
	}
}

// Text returns text without the values.
func (s *Secrets) Text(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
		for _, value := range slices.SortedFunc(maps.Keys(s.values), longestFirst) {
			pairs = append(pairs, value, Hidden)
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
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
