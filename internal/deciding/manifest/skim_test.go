package manifest

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestKinds(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata:\n  name: a\n"
	for name, c := range map[string]struct {
		text string
		want []string // nil if only a Parser can tell
	}{
		"as Helm stores it":     {"---\n# Source: a.yaml\n" + role + "---\n# Source: b.yaml\n# nothing\n---\nkind: Service\napiVersion: v1\n", []string{"Role", "Service"}},
		"kinds within":          {role + "subjects:\n- kind: User\n  apiVersion: v1\ndata:\n  a: |\n    kind: Secret\n", []string{"Role"}},
		"Windows line ends":     {"apiVersion: v1\r\nkind: Secret\r\n", []string{"Secret"}},
		"a List":                {"apiVersion: v1\nkind: List\nitems: []\n", nil},
		"flow style":            {"{apiVersion: v1,\nkind: Secret,\napiVersion: v1}\n", nil},
		"indented":              {"  apiVersion: v1\n  kind: Secret\n", nil},
		"quoted":                {"apiVersion: v1\nkind: \"Secret\"\n", nil},
		"an anchor":             {"apiVersion: v1\nkind: &a Secret\n", nil},
		"a comment":             {"apiVersion: v1 # old\nkind: Secret\n", nil},
		"on the next line":      {"apiVersion: v1\nkind:\n  Secret\n", nil},
		"repeated":              {role + "kind: ClusterRole\n", nil},
		"a second one unclear":  {role + "---\nkind: Secret\n", nil},
		"a string at the edge":  {role + "note: \"a\nkind: Secret\n\"\n", nil},
		"a damaged second part": {role + "---\n\tkind: Secret\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			kinds, ok := Kinds(c.text)
			if got := model.Map(kinds, func(kind schema.GroupVersionKind) string { return kind.Kind }); ok != (c.want != nil) || !slices.Equal(got, c.want) {
				t.Fatalf("got %v, %t; want %v", got, ok, c.want)
			}
			objects, _ := Parser{}.Stored(c.text)
			if parsed := model.Map(objects, func(o model.Object) schema.GroupVersionKind { return o.Body.GroupVersionKind() }); ok && !slices.Equal(kinds, parsed) {
				t.Errorf("got %v, and a Parser finds %v", kinds, parsed)
			}
		})
	}
}
