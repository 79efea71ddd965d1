package provider

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// shortestSecret is the length below which hiding a value would garble the text
// and give the value away besides.
const shortestSecret = 3

// secrets are the forms in which secret inputs could turn up in a message,
// longest first. refit itself hides only what ends up in a Kubernetes Secret.
type secrets []string

func secretsIn(all ...resource.PropertyMap) secrets {
	var s secrets
	for _, props := range all {
		s.collect(resource.NewProperty(props), false)
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

func (s *secrets) collect(v resource.PropertyValue, secret bool) {
	switch {
	case v.IsSecret():
		s.collect(reveal(v), true)
	case v.IsArray():
		for _, item := range v.ArrayValue() {
			s.collect(item, secret)
		}
	case v.IsObject():
		for _, item := range v.ObjectValue() {
			s.collect(item, secret)
		}
	case secret && v.IsString():
		s.add(v.StringValue())
	case secret && v.IsNumber():
		s.add(strconv.FormatFloat(v.NumberValue(), 'f', -1, 64))
		s.add(strconv.FormatFloat(v.NumberValue(), 'g', -1, 64)) // as a template prints it
	}
}

func (s *secrets) add(value string) {
	if len(value) < shortestSecret {
		return
	}
	quoted := strconv.Quote(value)
	*s = append(*s, value, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestSecret {
			*s = append(*s, line)
		}
	}
}

func (s secrets) hide(text string) string {
	var pairs []string
	for _, form := range s {
		pairs = append(pairs, form, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
