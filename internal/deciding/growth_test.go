package deciding

import (
	"fmt"
	"testing"

	"helm.sh/helm/v4/pkg/release/common"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// BenchmarkGrowth plans releases of two sizes. The time for each object should be about the same in both.
func BenchmarkGrowth(b *testing.B) {
	for _, work := range []string{"install", "upgrade", "rename", "move", "undo", "uninstall"} {
		for _, size := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", work, size), func(b *testing.B) {
				g := largeRelease(work, size)
				in := g.input()
				for b.Loop() {
					if p := g.plan(in); len(p.Changes) < size {
						b.Fatalf("it lists %d changes, and is %s", len(p.Changes), p.Status)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/object")
			})
		}
	}
}

func largeRelease(work string, size int) given {
	deployed := record{rendering: rendering{Objects: tenants("old", "one", size, nil)}, Release: "shop/op", Revision: 1, Status: common.StatusDeployed}
	marks := body{"meta.helm.sh/release-name": "op", "meta.helm.sh/release-namespace": "shop"}
	g := given{
		Command: "apply", Release: "shop/op", Wait: true, Records: []record{deployed}, SameRender: true,
		Source:  rendering{Objects: tenants("old", "two", size, nil)},
		Cluster: append(tenants("old", "one", size, marks), model.NewNamespace("shop").Object),
	}
	switch work {
	case "install":
		g.Records = nil
		g.Cluster = g.Cluster[size:]
	case "rename":
		g.Source.Objects = tenants("new", "one", size, nil)
	case "move":
		g.Release = "shop/next"
		g.From = "shop/op"
		g.Source.Objects = tenants("new", "one", size, nil)
	case "undo":
		g.Command = "undo"
		g.Cluster = append(g.Cluster, tenants("new", "one", size, marks)...)
		g.Records = append(g.Records, record{rendering: rendering{Objects: tenants("new", "one", size, nil)}, Revision: 2, Status: common.StatusPendingUpgrade, Extra: model.Extra{Revision: 2}})
		for _, o := range objects(tenants("new", "one", size, nil)) {
			g.Snapshot = append(g.Snapshot, model.Before{ID: o.ID})
		}
	case "uninstall":
		g.Command = "uninstall"
	}
	return g
}

// tenants returns objects of a few kinds in turn.
func tenants(prefix, label string, count int, annotations body) (all []body) {
	const rbac = "rbac.authorization.k8s.io/v1"
	kinds := [][2]string{{"v1", "ConfigMap"}, {"v1", "Service"}, {"apps/v1", "Deployment"}, {rbac, "Role"}, {rbac, "RoleBinding"}}
	for i := range count {
		kind := kinds[i%len(kinds)]
		name := fmt.Sprintf("%s-%05d", prefix, i/len(kinds))
		obj := body{"apiVersion": kind[0], "kind": kind[1], "metadata": body{"name": name, "namespace": "shop", "labels": body{"state": label}, "annotations": annotations}}
		if kind[1] == "RoleBinding" {
			obj["roleRef"] = body{"kind": "Role", "name": name}
		}
		all = append(all, obj)
	}
	return all
}
