package crdchange

import (
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// defaulting counts the objects that a CRD's new defaults reach.
type defaulting struct {
	Change
	facts.Scan
	defaults []crd.Default
	mu       sync.Mutex
	total    int
	reached  [][]model.ObjectID
}

// defaultings returns one for each of the changes that has such defaults.
func defaultings(changes []Change) (all []*defaulting) {
	for _, c := range changes {
		if !c.Differs || c.Live == nil {
			continue
		}
		version := crd.Readable(c.Live)
		if defaults := crd.NewDefaults(c.Live, c.Next, version); len(defaults) > 0 {
			d := &defaulting{Change: c, defaults: defaults, reached: make([][]model.ObjectID, len(defaults))}
			d.Scan = facts.Scan{Each: facts.Each{Query: facts.Query{Kind: c.Kind(), Version: version}, Visit: d.visit}, Converted: crd.UsesWebhook(c.Live)}
			all = append(all, d)
		}
	}
	return all
}

func (d *defaulting) visit(obj *unstructured.Unstructured) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.total++
	for i, value := range d.defaults {
		if value.Reaches(obj.Object) {
			d.reached[i] = append(d.reached[i], model.IDOf(obj))
		}
	}
}

func (a Assessor) reportDefaults(d *defaulting) {
	if err := d.Err(); err != nil && !errors.Is(err, facts.ErrNotAsked) {
		a.Skip("The objects could not be read, so what the new defaults change is unknown", d.ID)
	}
	for i, value := range d.defaults {
		ids, _ := d.among(d.reached[i], d.total)
		c := check.NewDefault.At(value.Path()).Of(ids)
		some := model.Count(len(ids), d.Change.Kind().Kind)
		message := fmt.Sprintf("%s now defaults to %s, which changes %s: %s.", value.Path(), value.New, some, model.FewPaths(ids))
		switch {
		case len(ids) == 0:
		case value.Old != "":
			a.Add(c.Because("Defaults change that objects may rely on.").Note(d.ID, fmt.Sprintf(
				"The default of %s goes from %s to %s. The old one is in %s: %s. Any that does not set it gets the new one when it is next created or replaced.",
				value.Path(), value.Old, value.New, some, model.FewPaths(ids))))
		case value.Existed:
			const fix = "set the field in those that should not get that value."
			a.Add(c.Afterwards(fix).Warn(d.ID, message, "first "+fix))
		default:
			a.Add(c.Because("New fields have defaults, which the objects get.").Note(d.ID, "The new field "+message))
		}
	}
}
