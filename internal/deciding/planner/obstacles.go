package planner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/deciding/ready"
)

// turn says when an object that leaves the release is deleted.
type turn int

const (
	atTheEnd turn = iota
	beforeHooks
	beforeObjects
	beforeWait
)

// taking returns a pruning in which one object is deleted at another turn.
func (p pruning) taking(id model.ObjectID, at turn) pruning {
	p.turns = maps.Clone(p.turns)
	if p.turns == nil {
		p.turns = map[model.ObjectID]turn{}
	}
	p.turns[id] = at
	return p
}

func (p pruning) at(t turn) []plan.Deletion {
	some, _ := split(p.deletions, func(id model.ObjectID) bool { return p.turns[id] == t })
	return some
}

func (p pruning) early(e env, id model.ObjectID, at turn, why string) pruning {
	if p.turns[id] != atTheEnd {
		return p
	}
	e.Add(check.InTheWay.Note(id, "It is deleted early, since "+why+"."))
	return p.taking(id, at)
}

func clearStages(e env, p pruning, at turn) plan.Stages { return pruneStages(e, p.at(at), true) }

// findObstacles finds the dropped objects that hold what a written one needs. It reads the dry runs.
func findObstacles(e env, objs objects, p pruning) (objects, pruning) {
	objs = objs.each(func(o *object) {
		if !o.writes() || o.hook != nil {
			return
		}
		var refusal error
		if o.dryRun != nil && !apierr.Denied(o.dryRun.Err()) && !apierr.WebhookDown(o.dryRun.Err()) {
			refusal = o.dryRun.Err()
		}
		needs := slices.DeleteFunc(exclusive(o.write.Object), func(what string) bool { return slices.Contains(exclusive(o.write.Live), what) })
		freed := len(needs) > 0 && slices.ContainsFunc(objs.manifest(), func(other object) bool { // by an object that stays
			return other.writes() && firstOf(needs, exclusive(other.write.Live)) != "" && firstOf(needs, exclusive(other.write.Object)) == ""
		})
		if len(needs) == 0 && refusal == nil {
			return
		}
		for _, d := range p.deletions {
			if why := obstructs(d.Live, *o, needs, refusal); why != "" {
				p, freed = p.early(e, model.IDOf(d.Live), beforeObjects, why), true
			}
		}
		o.afterRemoval = freed && refusal != nil && !slices.ContainsFunc(apierr.Causes(refusal), not(apierr.Allocated))
	})
	return objs, p
}

// obstructs says why a dropped object is in another's way, or returns "".
func obstructs(dropped *unstructured.Unstructured, o object, needs []string, refusal error) string {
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
			add("node port", number(port, "nodePort"))
		}
		add("node port", number(obj.Object, "spec", "healthCheckNodePort"))
		add("cluster IP", model.Text(obj.Object, "spec", "clusterIP"))
		add("load balancer IP", model.Text(obj.Object, "spec", "loadBalancerIP"))
	case ready.Workload(model.IDOf(obj)):
		for _, port := range hostPorts(obj) {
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

func number(table map[string]any, path ...string) int64 {
	n, _, _ := unstructured.NestedInt64(table, path...)
	return n
}

func hostPorts(workload *unstructured.Unstructured) (ports []string) {
	spec, field := model.PodSpec(workload), "hostPort"
	if spec["hostNetwork"] == true {
		field = "containerPort"
	}
	for _, container := range append(model.Maps(spec, "containers"), model.Maps(spec, "initContainers")...) {
		for _, port := range model.Maps(container, "ports") {
			if n := number(port, field); n != 0 {
				ports = append(ports, fmt.Sprintf("%d/%s", n, cmp.Or(model.Text(port, "protocol"), "TCP")))
			}
		}
	}
	return ports
}

func hosts(ingress *unstructured.Unstructured) (all []string) {
	for _, rule := range model.Maps(ingress.Object, "spec", "rules") {
		all = append(all, cmp.Or(model.Text(rule, "host"), "*"))
	}
	return all
}

// findDeadWebhooks finds the dropped webhook configurations that cannot answer, or that lose their server in this run.
func findDeadWebhooks(e env, objs objects, p pruning, live facts.Objects) pruning {
	refusals := slices.Clone(p.refusals)
	for _, o := range objs.where(func(o object) bool { return o.dryRun != nil }) {
		refusals = append(refusals, o.dryRun.Err())
	}
	configs, _ := split(p.deletions, func(id model.ObjectID) bool { return model.Is(id, model.MutatingWebhooks, model.ValidatingWebhooks) })
	for _, d := range configs {
		id := model.IDOf(d.Live)
		if dead(e, d.Live, refusals) {
			p = p.early(e, id, beforeHooks, "its webhook does not answer")
		}
		for _, service := range model.WebhookServices(d.Live) {
			serves := func(obj *unstructured.Unstructured) bool {
				return obj != nil && (model.IDOf(obj) == service ||
					live[service].Value != nil && obj.GetNamespace() == service.Namespace && selects(live[service].Value, model.PodLabels(obj)))
			}
			if slices.ContainsFunc(p.at(beforeObjects), func(d plan.Deletion) bool { return serves(d.Live) }) {
				p = p.early(e, id, beforeObjects, "its server is")
			} else if slices.ContainsFunc(objs.manifest(), func(o object) bool { return o.writes() && serves(o.write.Live) }) && !e.Moving() {
				p = p.early(e, id, beforeWait, "its server may no longer answer it once that is upgraded")
			}
		}
	}
	return p
}

func dead(e env, config *unstructured.Unstructured, refusals []error) bool {
	for _, webhook := range model.Maps(config.Object, "webhooks") {
		if apierr.Mentions(errors.Join(refusals...), fmt.Sprintf("failed calling webhook %q", webhook["name"])) {
			return true
		}
	}
	return slices.ContainsFunc(model.WebhookServices(config), func(service model.ObjectID) bool {
		backend := &facts.Endpoints{Service: service}
		e.Ask(backend)
		return backend.Err() == nil && !backend.Value.Ready
	})
}
