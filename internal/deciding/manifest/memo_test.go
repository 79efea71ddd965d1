package manifest

import (
	"reflect"
	"strings"
	"testing"
)

func TestMemoChangesNoResult(t *testing.T) {
	list := "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n"
	exported := strings.Replace(plain, "name: a", "name: a\n  uid: x", 1)
	remembering := Parser{Memo: &Memo{}}
	for _, text := range []string{plain, strings.Replace(plain, "one", "three", 1), plain + "data: {}\n", "\n\n" + plain + "data: {}\n", list, exported, "# nothing", "kind: ["} {
		for _, path := range []string{"a.yaml", "b.yaml", "a.yaml"} {
			want, wantErr := Parser{}.Parse(Split(path, text))
			if got, err := remembering.Parse(Split(path, text)); !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
				t.Errorf("%s, %q: got %v and %v, want %v and %v", path, text, got, err, want, wantErr)
			}
		}
	}
}

func TestMemoSharesBodies(t *testing.T) {
	remembering := Parser{Memo: &Memo{}}
	first, _ := remembering.Parse(Split("a.yaml", plain))
	if second, _ := remembering.Parse(Split("a.yaml", plain)); first[0][0].Body != second[0][0].Body {
		t.Error("the document was parsed again")
	}
}
