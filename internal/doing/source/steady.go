package source

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Probe renders a chart offline so that the result depends on the values alone, which
// need not fit its schema. It is for comparing renders: its keys and passwords are none.
func (s *Source) Probe(ctx context.Context, t Target, values map[string]any) (*model.Rendered, error) {
	t.Lookup = nil
	t.rendering = rendering{skipSchema: true, steady: true}
	return s.renderChart(ctx, t, values, nil, postRenderer{})
}

// steadyFuncs replace the template functions that answer otherwise each time. What goes into one still shows in its result.
func steadyFuncs() template.FuncMap {
	funcs := template.FuncMap{
		"now":           func() time.Time { return time.Unix(0, 0) },
		"uuidv4":        func() string { return "aaaaaaaa-aaaa-4aaa-aaaa-aaaaaaaaaaaa" },
		"randInt":       func(least, _ int) int { return least },
		"randNumeric":   func(n int) string { return strings.Repeat("1", n) },
		"randBytes":     func(n int) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat("a", n))) },
		"shuffle":       func(text string) string { return text },
		"genPrivateKey": func(string) string { return "generated" },
		"keys":          sortedKeys,
		"values":        sortedValues,
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii"} {
		funcs[name] = func(n int) string { return strings.Repeat("a", n) }
	}
	for _, name := range []string{"bcrypt", "htpasswd", "encryptAES"} {
		funcs[name] = func(inputs ...string) string {
			return base64.StdEncoding.EncodeToString([]byte(strings.Join(inputs, ":")))
		}
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		funcs[name] = steadyCertificate
		funcs[name+"WithKey"] = steadyCertificate
	}
	return funcs
}

// steadyCertificate passes on the keys that it is given, and not the names, which a certificate makes public.
func steadyCertificate(inputs ...any) struct{ Cert, Key string } {
	key := "generated"
	for _, input := range inputs {
		if text := fmt.Sprint(input); strings.Contains(text, "-----") {
			key += "\n" + text
		}
	}
	return struct{ Cert, Key string }{"generated", key}
}

func sortedKeys(tables ...map[string]any) (keys []string) {
	for _, table := range tables {
		keys = append(keys, slices.Sorted(maps.Keys(table))...)
	}
	return keys
}

func sortedValues(table map[string]any) (values []any) {
	for _, key := range sortedKeys(table) {
		values = append(values, table[key])
	}
	return values
}
