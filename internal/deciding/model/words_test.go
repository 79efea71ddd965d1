package model

import (
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	names := strings.Fields("a b c d e f g h")
	for want, got := range map[string]string{
		"1 Widget":                    Count(1, "Widget"),
		"0 Widgets":                   Count(0, "Widget"),
		"1,480 Widgets":               Count(1480, "Widget"),
		"Ingresses":                   Plural("Ingress"),
		"Prometheuses":                Plural("Prometheus"),
		"Endpoints":                   Plural("Endpoints"),
		"Policies":                    Plural("Policy"),
		"Gateways":                    Plural("Gateway"),
		"keys":                        Plural("key"),
		"a, b, c, d, e, f":            Few(names[:6]),
		"a, b, c, d, e, f and 2 more": Few(names),
		"- a;\n- b;\n- c;\n- d;\n- e;\n- f\nand 1 more": FewLines(names[:7]),
	} {
		equal(t, want, got, want)
	}
}

func TestRemedyWord(t *testing.T) {
	yes, odd := Option{Name: "yes"}, Option{Name: "allow", Value: "unowned={option}"}
	for want, remedy := range map[string]Remedy{
		"":                                      {},
		"wait.":                                 {Text: "wait."},
		"--yes.":                                {"{option}.", []Option{yes}},
		"--allow 'unowned={option}', or --yes.": {"{option}, or {option}.", []Option{odd, yes}},
		"--yes, or {option}.":                   {"{option}, or {option}.", []Option{yes}},
	} {
		equal(t, remedy.Text, remedy.Word(Option.Flag), want)
	}
}
