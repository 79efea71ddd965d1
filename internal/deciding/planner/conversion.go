package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

var servicePath = []string{"spec", "conversion", "webhook", "clientConfig", "service"}

// conversionService returns the Service that converts a CRD's objects, or the zero ObjectID.
func conversionService(definition *unstructured.Unstructured) model.ObjectID {
	if definition == nil {
		return model.ObjectID{}
	}
	return cmp.Or(model.WebhookServices(definition)...)
}

// considerConversions keeps conversion webhooks pointed at a Service that
// exists, when a release moves and afterwards. Files in crds/ cannot follow the
// release's namespace, since they are not templates.
func (d *Draft) considerConversions() {
	for _, it := range d.items {
		wanted := conversionService(it.step.Object)
		if it.idle || wanted.Name == "" || d.find(wanted) != nil {
			continue
		}
		next := d.successorOf(wanted)
		if live := conversionService(it.step.Live); next.Name == "" && d.find(live) != nil {
			next = live
		}
		if next.Name != "" {
			it.step.Object = it.step.Object.DeepCopy()
			_ = unstructured.SetNestedField(it.step.Object.Object, next.Namespace, append(servicePath, "namespace")...) // the path was just read
			_ = unstructured.SetNestedField(it.step.Object.Object, next.Name, append(servicePath, "name")...)
			d.add(repointed(it.ID, wanted, next))
		}
	}
	if err := d.seen.Converted.Err; err != nil {
		d.skip("CRDs could not be listed, so none outside the source was checked for a conversion webhook in the old release")
	}
	for _, live := range d.seen.Converted.Objects {
		id, old := model.IDOf(live), conversionService(live)
		if it := d.find(id); it != nil && !it.idle {
			continue
		}
		if next := d.successorOf(old); next.Name != "" {
			patch := map[string]any{}
			_ = unstructured.SetNestedMap(patch, map[string]any{"namespace": next.Namespace, "name": next.Name}, servicePath...) // patch is empty
			d.repoints = append(d.repoints, model.Patch{ID: id, Patch: patch})
			d.add(repointed(id, old, next))
		} else if d.isDoomed(old) {
			d.add(check.ConversionDown.Block(id, fmt.Sprintf("Its conversion webhook is %s, which the move deletes and the source does not replace.", old),
				"point the CRD at another Service first."))
		}
	}
}

func repointed(id, old, next model.ObjectID) model.Finding {
	return check.Repointed.Note(id, fmt.Sprintf("Its conversion webhook is pointed at %s in place of %s.", next, model.Path(old)))
}

// successorOf returns the Service that takes the place of one that a move deletes.
func (d *Draft) successorOf(service model.ObjectID) model.ObjectID {
	old, listed := d.in.From.Base().Find(service)
	if !listed || d.find(service) != nil {
		return model.ObjectID{}
	}
	renamed := strings.Replace(service.Name, d.in.From.Release.Name, d.release.Name, 1)
	for _, fits := range []func(*item) bool{
		func(it *item) bool { return it.ID.Name == service.Name || it.ID.Name == renamed },
		func(it *item) bool { return it.Path == old.Path },
	} {
		matches := slices.DeleteFunc(slices.Clone(d.items), func(it *item) bool { return !model.Is(it.ID, model.Service) || !fits(it) })
		if len(matches) == 1 {
			return matches[0].ID
		}
	}
	return model.ObjectID{}
}

// withConversionOf returns a CRD that still uses live's webhook, and whatever
// injects that webhook's certificate authority.
func withConversionOf(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	out := want.DeepCopy()
	service, _, _ := unstructured.NestedMap(live.Object, servicePath...)
	_ = unstructured.SetNestedMap(out.Object, service, servicePath...) // both have a webhook
	bundle := []string{"spec", "conversion", "webhook", "clientConfig", "caBundle"}
	if model.Text(out.Object, bundle...) != "" {
		_ = unstructured.SetNestedField(out.Object, model.Text(live.Object, bundle...), bundle...)
	}
	for key, value := range live.GetAnnotations() {
		if strings.Contains(key, "inject-ca") {
			manifest.Annotate(out, key, value)
		}
	}
	return out
}
