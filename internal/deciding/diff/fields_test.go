package diff

import (
	"fmt"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/redact"
)

func TestFields(t *testing.T) {
	for _, c := range []struct{ kind, before, after, want string }{
		{"A", "spec: {a: 1, b: 2}", "spec: {a: 3, b: 2}", "[{spec a replace 1 3}]"},
		{"A", "spec: {a: {b: 1}}", "spec: {c: {d: 2}}", "[{spec a remove map[b:1] <nil>} {spec.c d add <nil> 2}]"},
		{"A", "spec: {l: [{a: 1}, p]}", "spec: {l: [{a: 2}, q, {b: 3}]}", "[{spec.l[0] a replace 1 2} {spec.l 1 replace p q} {spec.l 2 add <nil> map[b:3]}]"},
		{"A", "spec: {l: [p, q]}", "spec: {l: [p]}", "[{spec.l 1 remove q <nil>}]"},
		{"A", "spec: {a: text}", "spec: {a: {b: 1}}", "[{spec a replace text map[b:1]}]"},
		{"Secret", "data: {a: b25l, b: c2FtZQ==}", "data: {a: dHdv, b: c2FtZQ==}", "[{data a replace (hidden) (hidden, changed)}]"},
	} {
		head := "apiVersion: v1\nmetadata: {name: a}\nkind: " + c.kind + "\n"
		got := Fields(object(t, head+c.before), object(t, head+c.after), &redact.Secrets{})
		if fmt.Sprint(got.Changes) != c.want || got.APIVersion != "v1" {
			t.Errorf("%s to %s: got %v", c.before, c.after, got)
		}
	}
}
