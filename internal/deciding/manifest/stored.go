package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	sourceComment = "# Source: "
	// Policy is the annotation with which Helm is told to keep an object.
	Policy = "helm.sh/resource-policy"
)

// Join returns the manifest that Helm would store for the objects.
func Join(objects []model.Object) string {
	var b strings.Builder
	for _, o := range objects {
		fmt.Fprintf(&b, "---\n%s%s\n%s\n", sourceComment, strings.ReplaceAll(o.Path, "\n", " "), o.Text)
	}
	return b.String()
}

// SplitStored is Split for text that Join wrote: it honours the source comments.
func SplitStored(path, text string) []Doc {
	docs := Split(path, text)
	for i, doc := range docs {
		if first, rest, _ := strings.Cut(doc.Text, "\n"); strings.HasPrefix(first, sourceComment) {
			docs[i] = Doc{Path: strings.TrimPrefix(first, sourceComment), Line: 1, Text: rest}
		}
	}
	return docs
}

// Stored reads a stored manifest.
func (p Parser) Stored(text string) ([]model.Object, error) {
	p.lenient = true
	objects, err := p.Parse(SplitStored("manifest", text))
	return slices.Concat(objects...), err
}

// With returns o with another body.
func With(o model.Object, body *unstructured.Unstructured) model.Object {
	if body != o.Body {
		o.Body = body
		o.Text = Marshal(body.Object)
	}
	return o
}

// Keeps reports whether Helm leaves the object when it drops out of a release.
func Keeps(body *unstructured.Unstructured) bool {
	return strings.EqualFold(strings.TrimSpace(body.GetAnnotations()[Policy]), "keep")
}

// KeepPatch returns the merge patch that marks a live object for keeping.
func KeepPatch() map[string]any {
	return map[string]any{"metadata": map[string]any{"annotations": map[string]any{Policy: "keep"}}}
}

var metadataBlock = regexp.MustCompile(`\Ametadata:.*(\n([ #].*)?)*`)

// Protect returns o marked for keeping, if it holds data.
func Protect(o model.Object) model.Object {
	if !model.HoldsData(o.ID) || o.Body.GetAnnotations()[Policy] == "keep" {
		return o
	}
	before := o.Body
	o.Body = CopyMetadata(before)
	o.KeepAdded = true
	Annotate(o.Body, Policy, "keep")

	// A CRD can run to megabytes, so only its metadata is written anew.
	start := strings.Index("\n"+o.Text, "\nmetadata:")
	block := strings.TrimRight(metadataBlock.FindString(o.Text[max(start, 0):]), "\n")
	var old map[string]any
	if strings.Contains(block, "&") || yaml.Unmarshal([]byte(block+"\n"), &old) != nil ||
		!reflect.DeepEqual(old, map[string]any{"metadata": before.Object["metadata"]}) {
		o.Text = Marshal(o.Body.Object)
		return o
	}
	o.Text = o.Text[:start] + Marshal(map[string]any{"metadata": o.Body.Object["metadata"]}) + o.Text[start+len(block):]
	return o
}

// CopyMetadata returns a copy of body whose top level and metadata may be changed.
func CopyMetadata(body *unstructured.Unstructured) *unstructured.Unstructured {
	out := maps.Clone(body.Object)
	if metadata, _, _ := unstructured.NestedMap(body.Object, "metadata"); metadata != nil {
		out["metadata"] = metadata
	}
	return &unstructured.Unstructured{Object: out}
}

// Annotate sets one annotation.
func Annotate(body *unstructured.Unstructured, key, value string) {
	body.SetAnnotations(labels.Merge(body.GetAnnotations(), labels.Set{key: value}))
}

// CompareKinds orders kinds as Helm does: those in order first, then the rest by name.
func CompareKinds(order releaseutil.KindSortOrder, a, b string) int {
	rank := func(kind string) int {
		if i := slices.Index(order, kind); i >= 0 {
			return i
		}
		return len(order)
	}
	return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
}

// Sort puts objects into Helm's install order.
func Sort(objects []model.Object) {
	slices.SortStableFunc(objects, func(a, b model.Object) int {
		return CompareKinds(releaseutil.InstallOrder, a.ID.Kind, b.ID.Kind)
	})
}
