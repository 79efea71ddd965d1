package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// ErrLagging is the conflict of a write that reached an API server with another schema than expected.
var ErrLagging error = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusConflict, Reason: metav1.StatusReasonConflict,
	Message: "the object has changed, or an API server has not learnt of the latest change to its CRD",
}}

func asConflict(err error) error {
	if apierr.Inapplicable(err) {
		return ErrLagging
	}
	return err
}

// operation is one of a JSON patch.
type operation map[string]any

// mostTests leaves room for the changes, among the 10,000 operations that a server takes.
const mostTests = 9000

// guardedPatch turns a merge patch of live into a JSON patch that first tests for
// all of live's contents. A server prunes an object by the schema that it knows
// before it patches it, so the tests fail on one that would lose a value.
func guardedPatch(live *unstructured.Unstructured, patch any) ([]byte, error) {
	change, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	var changes map[string]any
	merged, err := Merge(live, change)
	if err := cmp.Or(err, kjson.Unmarshal(change, &changes)); err != nil {
		return nil, err
	}
	var ops []operation
	for _, key := range slices.Sorted(maps.Keys(live.Object)) {
		if key != "metadata" {
			ops = append(ops, testsFor(pointer("", key), live.Object[key], true)...)
		}
	}
	ops = ops[:min(len(ops), mostTests)]

	ops = append(ops, replacements("/metadata", model.Table(changes, "metadata"), model.Table(live.Object, "metadata"), model.Table(merged, "metadata"))...)
	delete(changes, "metadata")
	ops = append(ops, replacements("", changes, live.Object, merged)...)
	// The tests cannot cover what has been added since live was read.
	ops = append(ops, operation{"op": "add", "path": "/metadata/resourceVersion", "value": live.GetResourceVersion()})
	return json.Marshal(ops)
}

// Merge returns what a merge patch makes of live.
func Merge(live *unstructured.Unstructured, patch []byte) (merged map[string]any, err error) {
	before, _ := json.Marshal(live.Object) // it came from JSON
	after, err := jsonpatch.MergePatch(before, patch)
	if err == nil {
		err = kjson.Unmarshal(after, &merged)
	}
	return merged, err
}

// replacements take the changed fields of the map at path from before to after.
func replacements(path string, changes, before, after map[string]any) (ops []operation) {
	for _, key := range slices.Sorted(maps.Keys(changes)) {
		if value, stays := after[key]; stays {
			ops = append(ops, operation{"op": "add", "path": pointer(path, key), "value": value})
		} else if _, was := before[key]; was {
			ops = append(ops, operation{"op": "remove", "path": pointer(path, key)})
		}
	}
	return ops
}

// incomparable finds what a server's test may stumble over: it compares text as
// it is escaped, which differs between versions, and older ones fail on a null.
var incomparable = regexp.MustCompile(`\\[ubf]|null`)

// testsFor returns operations that change nothing, and fail unless a value is there.
func testsFor(path string, value any, inMap bool) (ops []operation) {
	if text, _ := json.Marshal(value); !incomparable.Match(text) { // it came from JSON
		return []operation{{"op": "test", "path": path, "value": json.RawMessage(text)}}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			ops = append(ops, testsFor(pointer(path, key), value[key], true)...)
		}
	case []any:
		for i, item := range value {
			ops = append(ops, testsFor(fmt.Sprint(path, "/", i), item, false)...)
		}
	case string:
		if inMap { // the items of a list are never pruned
			ops = []operation{{"op": "move", "from": path, "path": path}}
		}
	}
	return ops
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func pointer(parent, key string) string { return parent + "/" + pointerEscapes.Replace(key) }
