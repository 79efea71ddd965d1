package ready

import "testing"

func TestHelmsStrategiesForWorkloads(t *testing.T) {
	deployment := func(image string, p pods) object {
		return workload("Deployment", image, "strategy: {rollingUpdate: {maxUnavailable: 1}}", p, "")
	}
	degraded := deployment("op:1", pods{3, 3, 3, 1})
	onDelete := workload("StatefulSet", "op:2", onDeleteSpec, pods{2, 2, 0, 2}, "")
	for name, c := range map[string]struct {
		before, now object
		want        [3]Phase // by strategy
	}{
		"rolled out":              {nil, deployment("op:1", pods{3, 3, 3, 3}), [3]Phase{Ready, Ready, Ready}},
		"within maxUnavailable":   {nil, deployment("op:1", pods{3, 3, 3, 2}), [3]Phase{Usable, Waiting, Usable}},
		"no worse than before":    {degraded, degraded, [3]Phase{Ready, Waiting, Waiting}},
		"paused":                  {nil, with(degraded, true, "spec", "paused"), [3]Phase{Ready, Ready, Ready}},
		"replaced only on delete": {onDelete, onDelete, [3]Phase{Ready, Ready, Ready}},
	} {
		for strategy, want := range c.want {
			if got := Strategy(strategy).Check(c.before, c.now); got.Phase != want {
				t.Errorf("%s, strategy %d: got %v, want %v", name, strategy, got, want)
			}
		}
	}
}

func TestHelmsStrategiesForResources(t *testing.T) {
	says := func(conditions string) object {
		return build("example.com/v1", "Widget", "", "conditions: ["+conditions+"]")
	}
	for name, c := range map[string]struct {
		obj  object
		want [3]Phase // by strategy
	}{
		"not ready":                 {says(`{type: Ready, status: "False"}`), [3]Phase{Waiting, Waiting, Ready}},
		"stalled":                   {says(`{type: Stalled, status: "True"}`), [3]Phase{Failed, Failed, Ready}},
		"promised, and not yet set": {says(""), [3]Phase{Waiting, Ready, Ready}},
		"no address":                {build("v1", "Service", "type: LoadBalancer, clusterIP: 10.0.0.1", ""), [3]Phase{Waiting, Ready, Waiting}},
		"unbound":                   {build("v1", "PersistentVolumeClaim", "", "phase: Pending"), [3]Phase{Waiting, Waiting, Waiting}},
		"waiting for its first pod": {build("v1", "PersistentVolumeClaim", "storageClassName: lazy", "phase: Pending"), [3]Phase{Ready, Ready, Ready}},
	} {
		for strategy, want := range c.want {
			got := State{Phase: Ready}
			if Strategy(strategy).Resource(c.obj) {
				got, _ = Expected{Condition: "Ready", LazyClasses: []string{"lazy"}, Strategy: Strategy(strategy)}.Check(c.obj)
			}
			if got.Phase != want {
				t.Errorf("%s, strategy %d: got %v, want %v", name, strategy, got, want)
			}
		}
	}
}
