package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Fields is Objects as data. A change to a CRD's spec has its description for a field, and no values.
func Fields(before, after *unstructured.Unstructured, secrets *redact.Secrets) *model.FieldDiff {
	d := &model.FieldDiff{APIVersion: cmp.Or(after, before).GetAPIVersion()}
	if before == nil || after == nil {
		return d
	}
	from, to := secrets.Change(Content(before), Content(after))
	d.Changes = inMaps("", from, to)
	if model.Is(model.IDOf(after), model.CRD) {
		words := map[string]string{"+": "add", "-": "remove", "~": "replace"}
		for line := range strings.Lines(secrets.Text(specChanges(before, after))) {
			sign, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			d.Changes = append(d.Changes, model.FieldChange{Path: "spec", Field: text, Change: cmp.Or(words[sign], "replace")})
		}
	}
	return d
}

func inMaps(path string, old, next map[string]any) (changes []model.FieldChange) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		change := model.FieldChange{Path: path, Field: key, OldValue: old[key], NewValue: next[key]}
		changes = append(changes, within(strings.TrimPrefix(path+"."+key, "."), change)...)
	}
	return changes
}

// inLists pairs items by their places. One that comes or goes is one change.
func inLists(path string, old, next []any) (changes []model.FieldChange) {
	for i := range max(len(old), len(next)) {
		change := model.FieldChange{Path: path, Field: strconv.Itoa(i)}
		if i < len(old) {
			change.OldValue = old[i]
		}
		if i < len(next) {
			change.NewValue = next[i]
		}
		if change.OldValue == nil {
			changes = append(changes, whole(change)...)
		} else {
			changes = append(changes, within(fmt.Sprintf("%s[%d]", path, i), change)...)
		}
	}
	return changes
}

// within splits the change of the field at path into those of its parts.
func within(path string, change model.FieldChange) []model.FieldChange {
	switch next := change.NewValue.(type) {
	case map[string]any:
		if old, alike := change.OldValue.(map[string]any); alike || change.OldValue == nil {
			return inMaps(path, old, next)
		}
	case []any:
		if old, alike := change.OldValue.([]any); alike || change.OldValue == nil {
			return inLists(path, old, next)
		}
	}
	return whole(change)
}

func whole(change model.FieldChange) []model.FieldChange {
	switch {
	case reflect.DeepEqual(change.OldValue, change.NewValue):
		return nil
	case change.OldValue == nil:
		change.Change = "add"
	case change.NewValue == nil:
		change.Change = "remove"
	default:
		change.Change = "replace"
	}
	return []model.FieldChange{change}
}
