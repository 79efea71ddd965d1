package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/order"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

func early(e pass.Env, p outline.Pruning, id model.ObjectID, at outline.Turn, why string) outline.Pruning {
	if p.Early(id) {
		return p
	}
	e.Add(check.InTheWay.Note(id, "It is deleted early, since "+why+"."))
	return p.Taking(id, at)
}

// findObstacles finds the dropped objects that hold what a written one needs. It reads the dry runs.
func findObstacles(e pass.Env, objs outline.Objects, p outline.Pruning) (outline.Objects, outline.Pruning) {
	objs = objs.Decide(func(o outline.Object) outline.Decision {
		if !o.Writes() || o.Hook != nil {
			return o.Decision
		}
		var refusal error
		if o.DryRun != nil && !apierr.Denied(o.DryRun.Err()) && !apierr.WebhookDown(o.DryRun.Err()) {
			refusal = o.DryRun.Err()
		}
		needs := slices.DeleteFunc(exclusive(o.Write.Object), func(what string) bool { return slices.Contains(exclusive(o.Live), what) })
		freed := len(needs) > 0 && slices.ContainsFunc(objs.Manifest(), func(other outline.Object) bool { // by an object that stays
			return other.Writes() && firstOf(needs, exclusive(other.Live)) != "" && firstOf(needs, exclusive(other.Write.Object)) == ""
		})
		if len(needs) == 0 && refusal == nil {
			return o.Decision
		}
		for _, d := range p.Deletions {
			if why := obstructs(d.Live, o, needs, refusal); why != "" {
				p = early(e, p, model.IDOf(d.Live), outline.BeforeObjects, why)
				freed = true
			}
		}
		o.AfterRemoval = freed && refusal != nil && !slices.ContainsFunc(apierr.Causes(refusal), func(cause metav1.StatusCause) bool { return !apierr.Allocated(cause) })
		return o.Decision
	})
	return objs, p
}

// obstructs says why a dropped object is in another's way, or returns "".
func obstructs(dropped *unstructured.Unstructured, o outline.Object, needs []string, refusal error) string {
	if what := firstOf(needs, exclusive(dropped)); what != "" {
		return fmt.Sprintf("%s needs its %s", o.ID, what)
	}
	// Only admission knows whether two Ingresses may share a host, or two classes be the default.
	if id := model.IDOf(dropped); refusal != nil && model.Is(id, o.ID.GroupKind()) && (firstOf(hosts(o.Body), hosts(dropped)) != "" || names(refusal, id)) {
		return fmt.Sprintf("the server refuses %s beside it", o.ID)
	}
	return ""
}

func names(err error, id model.ObjectID) bool {
	return slices.ContainsFunc(strings.Fields(err.Error()), func(word string) bool {
		word = strings.Trim(word, `"'.,:;()[]`)
		return word == id.Name || word == model.Path(id)
	})
}

// firstOf returns the first of a that b has too, or "".
func firstOf(a, b []string) string {
	if i := slices.IndexFunc(a, func(what string) bool { return slices.Contains(b, what) }); i >= 0 {
		return a[i]
	}
	return ""
}

// exclusive lists what an object has that no other can have at the same time.
func exclusive(obj *unstructured.Unstructured) (all []string) {
	add := func(what string, value any) {
		if !slices.Contains([]any{nil, "", "None", int64(0)}, value) {
			all = append(all, fmt.Sprint(what, " ", value))
		}
	}
	switch {
	case obj == nil:
	case model.Is(model.IDOf(obj), model.Service):
		for _, port := range model.Maps(obj.Object, "spec", "ports") {
			add("node port", model.Int(port, "nodePort"))
		}
		add("node port", model.Int(obj.Object, "spec", "healthCheckNodePort"))
		add("cluster IP", model.Text(obj.Object, "spec", "clusterIP"))
		add("load balancer IP", model.Text(obj.Object, "spec", "loadBalancerIP"))
	case ready.Workload(model.IDOf(obj)):
		for _, port := range order.HostPorts(obj) {
			add("host port", port)
		}
		for _, volume := range model.Maps(model.PodSpec(obj), "volumes") { // most can be mounted on one node only
			if name := model.Text(volume, "persistentVolumeClaim", "claimName"); name != "" {
				add("PVC", model.Path(model.NewID(model.PVC, obj.GetNamespace(), name)))
			}
		}
	}
	return all
}

func hosts(ingress *unstructured.Unstructured) []string {
	return model.Map(model.Maps(ingress.Object, "spec", "rules"), func(rule map[string]any) string { return cmp.Or(model.Text(rule, "host"), "*") })
}

// findDeadWebhooks finds the dropped webhook configurations that cannot answer, or that lose their server in this run.
func findDeadWebhooks(e pass.Env, objs outline.Objects, p outline.Pruning, live facts.Objects) outline.Pruning {
	refusals := slices.Clone(p.Refusals)
	for _, o := range objs.Where(func(o outline.Object) bool { return o.DryRun != nil }) {
		refusals = append(refusals, o.DryRun.Err())
	}
	configs, _ := outline.Split(p.Deletions, func(id model.ObjectID) bool { return model.Is(id, model.MutatingWebhooks, model.ValidatingWebhooks) })
	for _, d := range configs {
		id := model.IDOf(d.Live)
		if dead(e, d.Live, refusals) {
			p = early(e, p, id, outline.BeforeHooks, "its webhook does not answer")
		}
		for _, service := range model.WebhookServices(d.Live) {
			serves := func(obj *unstructured.Unstructured) bool {
				return obj != nil && (model.IDOf(obj) == service ||
					live[service].Value != nil && obj.GetNamespace() == service.Namespace && order.Selects(live[service].Value, model.PodLabels(obj)))
			}
			if slices.ContainsFunc(p.At(outline.BeforeObjects), func(d plan.Deletion) bool { return serves(d.Live) }) {
				p = early(e, p, id, outline.BeforeObjects, "its server is")
			} else if slices.ContainsFunc(objs.Manifest(), func(o outline.Object) bool { return o.Writes() && serves(o.Live) }) && !e.Moving() {
				p = early(e, p, id, outline.BeforeWait, "its server may no longer answer it once that is upgraded")
			}
		}
	}
	return p
}

func dead(e pass.Env, config *unstructured.Unstructured, refusals []error) bool {
	for _, webhook := range model.Maps(config.Object, "webhooks") {
		if apierr.CallFailed(errors.Join(refusals...), model.Text(webhook, "name")) {
			return true
		}
	}
	return slices.ContainsFunc(model.WebhookServices(config), func(service model.ObjectID) bool {
		backend := &facts.Endpoints{Service: service}
		return e.Ask.One(backend) == nil && !backend.Value.Ready
	})
}
