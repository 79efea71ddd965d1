package move

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

// entrances are the kinds that, like a Service, may have a load balancer of their own.
var entrances = []schema.GroupKind{{Group: "networking.k8s.io", Kind: "Ingress"}, {Group: "gateway.networking.k8s.io", Kind: "Gateway"}}

// checkAddresses finds the addresses that go with the old objects.
func checkAddresses(e pass.Env, o outline.Outline, base *model.Record, made []operatorMade, successorOf counterpart) {
	block := func(id model.ObjectID, goes, lost string) {
		if lost != "" {
			e.Add(check.ServiceAddress.Block(id, fmt.Sprintf("%s, and it would lose %s.", goes, lost),
				"prepare its clients for another address, and {option}.", check.ServiceAddress.Allow()))
		}
	}
	for _, old := range left(e, o, successorOf, model.Service) {
		id := model.IDOf(old)
		stored, _ := base.Find(id)
		block(id, "It is deleted", lostAddress(old, stored.Body, successorOf(id)))
	}
	for _, m := range made {
		if id := model.IDOf(m.live); model.Is(id, model.Service) && o.Pruning.Deleted.Has(m.from) {
			block(id, "It is deleted along with "+m.from.String(), lostAddress(m.live, nil, nil))
		}
	}
	for _, old := range left(e, o, successorOf, entrances...) {
		if own := unshared(e, o.Pruning, addresses(old)); len(own) > 0 {
			block(model.IDOf(old), "It is deleted", "its address "+model.Few(own))
		}
	}
}

// lostAddress says what clients may hold of a Service, and its successor does not ask for. A cluster IP
// that was only allocated is not counted: clients in the cluster go by names. stored and successor may be nil.
func lostAddress(service, stored *unstructured.Unstructured, successor *outline.Object) string {
	var next map[string]any
	if successor != nil {
		next = successor.Write.Object.Object
	}
	live := service.Object
	pinned := model.Text(next, "spec", "loadBalancerIP")
	externalIPs, _, _ := unstructured.NestedStringSlice(live, "spec", "externalIPs")
	kept, _, _ := unstructured.NestedStringSlice(next, "spec", "externalIPs")
	externalIPs = slices.DeleteFunc(externalIPs, func(ip string) bool { return slices.Contains(kept, ip) })
	switch kind := model.Text(live, "spec", "type"); {
	case kind == "LoadBalancer" && len(addresses(service)) == 0:
		if pinned == "" || pinned != model.Text(live, "spec", "loadBalancerIP") {
			return "its load balancer"
		}
	case kind == "LoadBalancer" && !slices.Equal(addresses(service), []string{pinned}):
		return "its load balancer at " + model.Few(addresses(service))
	case kind == "NodePort":
		if lost := slices.DeleteFunc(nodePorts(live), func(port string) bool { return slices.Contains(nodePorts(next), port) }); len(lost) > 0 {
			return "its node port " + model.Few(lost)
		}
	}
	if len(externalIPs) > 0 {
		return "its external IP " + model.Few(externalIPs)
	}
	if stored != nil && !slices.Contains([]string{"", "None", model.Text(next, "spec", "clusterIP")}, model.Text(stored.Object, "spec", "clusterIP")) {
		return "its cluster IP " + model.Text(live, "spec", "clusterIP")
	}
	return ""
}

func nodePorts(service map[string]any) []string {
	return model.Map(model.Maps(service, "spec", "ports"), func(port map[string]any) string { return fmt.Sprint(port["nodePort"]) })
}

// addresses returns those that a controller has given to a Service, an Ingress or a Gateway.
func addresses(obj *unstructured.Unstructured) (all []string) {
	for _, a := range slices.Concat(model.Maps(obj.Object, "status", "loadBalancer", "ingress"), model.Maps(obj.Object, "status", "addresses")) {
		all = append(all, cmp.Or(model.Text(a, "ip"), model.Text(a, "hostname"), model.Text(a, "value")))
	}
	return all
}

// unshared leaves out the addresses that an object which stays has too, as an ingress controller's Service does.
func unshared(e pass.Env, pruning outline.Pruning, own []string) []string {
	if len(own) == 0 {
		return nil
	}
	others, _ := e.Ask.List(append([]schema.GroupKind{model.Service}, entrances...)...) // what was not read shares nothing
	return slices.DeleteFunc(own, func(address string) bool {
		return slices.ContainsFunc(others, func(other *unstructured.Unstructured) bool {
			return !pruning.Deleted.Has(model.IDOf(other)) && (slices.Contains(addresses(other), address) || model.Text(other.Object, "spec", "clusterIP") == address)
		})
	})
}
