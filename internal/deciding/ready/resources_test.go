package ready

import (
	"fmt"
	"testing"
)

func TestResources(t *testing.T) {
	custom := func(status string) object { return build("example.com/v1", "Widget", "", status) }
	says := func(conditions string) object { return custom("conditions: [" + conditions + "]") }
	pvc := func(spec, phase string) object { return build("v1", "PersistentVolumeClaim", spec, "phase: "+phase) }
	service := func(spec, status string) object { return build("v1", "Service", spec, status) }
	api := func(status string) object { return build("apiregistration.k8s.io/v1", "APIService", "", status) }
	promised, lazy := Expected{Condition: "Ready"}, Expected{LazyClasses: []string{"lazy"}}
	const unseen = "waiting, silent: its controller has not seen the change yet"
	for name, c := range map[string]struct {
		expected Expected
		obj      object
		want     string
	}{
		"no status":                 {obj: custom(""), want: "ready"},
		"a status of another shape": {obj: custom("conditions: some, observedGeneration: abc"), want: "ready"},
		"a status that is text":     {obj: with(custom(""), "fine", "status"), want: "ready"},
		"promised, and not yet set": {promised, says(`{type: Issuing, status: "True"}`), "waiting, silent: its controller has not set the condition Ready yet"},
		"a lesser verdict first":    {promised, says(`{type: Accepted, status: "True"}`), "waiting, silent: its controller has not set the condition Ready yet"},
		"ready":                     {promised, says(`{type: Ready, status: "True", observedGeneration: 2}`), "ready"},
		"not ready":                 {obj: says(`{type: Ready, status: "False", reason: NoIssuer, message: no issuer}`), want: "waiting: Ready=False: no issuer"},
		"only a reason":             {obj: says(`{type: Available, status: Degraded, reason: SomePods}`), want: "waiting: Available=Degraded: SomePods"},
		"the first verdict counts":  {obj: says(`{type: Accepted, status: "True"}, {type: Programmed, status: Unknown}`), want: "waiting: Programmed=Unknown"},
		"ready for an old spec":     {obj: says(`{type: Ready, status: "True", observedGeneration: 1}`), want: unseen},
		"not ready for an old spec": {obj: says(`{type: Ready, status: "False", observedGeneration: 1}`), want: unseen},
		"an old status":             {obj: custom(`observedGeneration: 1, conditions: [{type: Ready, status: "True"}]`), want: unseen},
		"never got as far":          {obj: custom(`observedGeneration: -1, conditions: [{type: Ready, status: "False", message: no source}]`), want: "waiting: Ready=False: no source"},
		"stalled":                   {obj: says(`{type: Ready, status: "False"}, {type: Stalled, status: "True", message: bad URL}`), want: "failed: Stalled=True: bad URL"},
		"stalled on an old spec":    {obj: custom(`observedGeneration: 1, conditions: [{type: Stalled, status: "True"}]`), want: unseen},
		"reconciling":               {obj: says(`{type: Ready, status: "True"}, {type: Reconciling, status: "True"}`), want: "waiting: Reconciling=True"},
		"being deleted":             {obj: deleted(custom("")), want: "failed: it is being deleted"},
		"a new APIService":          {obj: api(""), want: "waiting, silent: its controller has not set the condition Available yet"},
		"an APIService is down":     {obj: api(`conditions: [{type: Available, status: "False", message: no endpoints}]`), want: "waiting: Available=False: no endpoints"},
		"bound":                     {obj: pvc("", "Bound"), want: "ready"},
		"pending":                   {lazy, pvc("storageClassName: eager", "Pending"), "waiting: it is not bound to a volume"},
		"lost":                      {obj: pvc("", "Lost"), want: "failed: it has lost its volume"},
		"awaits its first pod":      {lazy, pvc("storageClassName: lazy", "Pending"), "ready"},
		"names its volume":          {lazy, pvc("storageClassName: lazy, volumeName: v", "Pending"), "waiting: it is not bound to a volume"},
		"has its first pod": {
			lazy, with(pvc("storageClassName: lazy", "Pending"), "n", "metadata", "annotations", "volume.kubernetes.io/selected-node"), "waiting: it is not bound to a volume",
		},
		"no address":    {obj: service("type: LoadBalancer", ""), want: "waiting, silent: its load balancer has no address yet"},
		"an address":    {obj: service("type: LoadBalancer", "loadBalancer: {ingress: [{ip: 192.0.2.1}]}"), want: "ready"},
		"external IPs":  {obj: service("type: LoadBalancer, externalIPs: [192.0.2.1]", ""), want: "ready"},
		"plain Service": {obj: service("", ""), want: "ready"},
	} {
		s, silent := c.expected.Check(c.obj)
		if got := because(s.Phase.String()+map[bool]string{true: ", silent"}[silent], s.Message); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPromise(t *testing.T) {
	const status = "schema: {openAPIV3Schema: {properties: {status: {}}}}, "
	column := func(test string) string {
		return fmt.Sprintf("{jsonPath: %q}, ", ".status.conditions[?(@.type"+test+")].status")
	}
	for version, want := range map[string]string{
		"name: v1":            " false",
		"name: v1, " + status: " true",
		"name: v2, " + status: " false",
		"name: v1, schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}":                            " true",
		"name: v1, additionalPrinterColumns: [" + column(`=="Ready"`) + "]":                                            " false",
		"name: v1, " + status + "additionalPrinterColumns: [" + column(` == "Ready"`) + "]":                            "Ready true",
		"name: v1, " + status + "additionalPrinterColumns: [" + column(`=="Paused"`) + "]":                             " true",
		"name: v1, " + status + "additionalPrinterColumns: [" + column(`=='Accepted'`) + column(`=='Available'`) + "]": "Available true",
	} {
		condition, hasStatus := Promise(build("apiextensions.k8s.io/v1", "CustomResourceDefinition", "versions: [{"+version+"}]", ""), "v1")
		if got := fmt.Sprint(condition, " ", hasStatus); got != want {
			t.Errorf("%s: got %q, want %q", version, got, want)
		}
	}
}
