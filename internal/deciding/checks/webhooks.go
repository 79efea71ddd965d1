package checks

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var serviceMissing = Pass{
	Check: check.Check{
		Name:     "service-missing",
		Summary:  "A conversion or admission webhook calls a Service that neither the cluster nor the source has.",
		Doc:      "The usual cause is a chart that takes the operator to be in another namespace. It blocks where the call must succeed: for a CRD that has objects, and for a webhook whose failures are not ignored.",
		Override: "The object is written.",
	},
	On:  OnDeploy | OnMerge,
	Run: checkServices,
}

func checkServices(c check.Check, e pass.Env, planned outline.Outline) {
	brought := model.IDs(e.Source.All())
	for _, o := range planned.Objects.Where(func(o outline.Object) bool { return !o.LeftAlone() && !model.Custom(o.ID) }) {
		for _, service := range model.WebhookServices(o.Write.Object) {
			known := o.Live != nil && slices.Contains(model.WebhookServices(o.Live), service)
			deleted := planned.Pruning.Deleted.Has(service)
			if slices.Contains(brought, service) || known && !deleted || planned.Others != nil && (deleted || planned.Others(service)) {
				continue // a repository's deletions have a check of their own
			}
			if live := e.Ask.Get(service); deleted || live.Absent(service) {
				reportService(c, e, planned, o, service)
			} else if live[service].Err() != nil {
				e.Skip("The Services of these webhooks could not be read, so they may not exist", o.ID)
			}
		}
	}
}

func reportService(c check.Check, e pass.Env, planned outline.Outline, o outline.Object, service model.ObjectID) {
	if model.Is(o.ID, model.CRD) && o.Live == nil {
		return // the operator may well come later
	}
	harm, must := WithoutService(e.Ask, o.Write.Object, service, planned.Pruning.Deleted.Has)
	finding := c.Block(o.ID, fmt.Sprintf("It calls %s, which will not exist, so %s.", service, harm),
		"set the value that names the operator's Service and namespace. If something else creates it in time, {option}.", c.Allow())
	if !must || planned.Offline || e.AssumeComing {
		finding.Severity = model.Warning
	}
	e.Add(finding)
}

// WithoutService says what follows if a Service is missing that a CRD or a webhook configuration calls, and
// whether that call must succeed. A CRD's objects count unless they are deleted.
func WithoutService(ask facts.Ask, caller *unstructured.Unstructured, service model.ObjectID, deleted func(model.ObjectID) bool) (harm string, must bool) {
	switch {
	case model.Is(model.IDOf(caller), model.CRD):
		kind := model.KindOf(caller).GroupKind
		heads, err := ask.Heads(facts.Query{Kind: kind})
		return "its " + model.Plural(kind.Kind) + " could become unreadable", err != nil || len(slices.DeleteFunc(model.IDsOf(kind, heads), deleted)) > 0
	case slices.Contains(model.WebhookServices(model.MustAnswer(caller)), service):
		return "the writes that it intercepts would be refused", true
	}
	return "it would never be consulted", false
}
