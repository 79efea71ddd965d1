// Package diff shows how an object changes. It never shows a Secret's values.
package diff

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/redact"
)

// Objects returns a unified diff from before to after, either of which may be
// nil. For a CRD's spec it returns a field path a line instead. context is the
// number of lines around a change, or negative for all.
func Objects(before, after *unstructured.Unstructured, context int, secrets *redact.Secrets) string {
	var paths string
	if model.Is(model.IDOf(cmp.Or(after, before)), model.CRD) {
		paths = secrets.Text(specChanges(before, after))
	}
	from, to := secrets.Change(Content(before), Content(after))
	old := text(from)
	next := text(to)
	if context < 0 || context > len(old) {
		context = len(old)
	}
	unified, _ := udiff.ToUnified("", "", old, udiff.Lines(old, next), context) // the edits are its own
	if start := strings.Index(unified, "@@"); start >= 0 {
		unified = unified[start:] // the file names say nothing
	}
	return unified + paths
}

// Content returns an object, or nil, without the bookkeeping of the server and of kubectl. It leaves
// out a CRD's spec too, which is too large to redact.
func Content(obj *unstructured.Unstructured) map[string]any {
	if obj == nil {
		return nil
	}
	content := fields.Content(manifest.CopyMetadata(obj))
	unstructured.RemoveNestedField(content, "metadata", "annotations", manifest.LastApplied)
	if model.Is(model.IDOf(obj), model.CRD) {
		delete(content, "spec")
	}
	return content
}

func text(content map[string]any) string {
	if content == nil {
		return ""
	}
	return manifest.Marshal(content) + "\n"
}

func specChanges(before, after *unstructured.Unstructured) string {
	if after == nil {
		return ""
	}
	var b strings.Builder
	if before == nil {
		for _, version := range model.KindOf(after).Versions {
			b.WriteString("+ " + version + ": added\n")
		}
		return b.String()
	}
	old, err := crd.Parse(before)
	next, nextErr := crd.Parse(after)
	if err != nil || nextErr != nil {
		return "" // the plan reports a CRD that does not parse
	}
	for _, change := range crd.Compare(old, next) {
		sign := "~ "
		if change.Removes {
			sign = "- "
		} else if change.Detail == "added" {
			sign = "+ "
		}
		b.WriteString(sign + change.String() + "\n")
	}
	return b.String()
}
