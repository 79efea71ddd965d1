package restore

import (
	"fmt"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/review"
)

// Origin is where a backup is, and which cluster it was made of.
type Origin struct {
	model.Archive
	Cluster model.ClusterID
}

// checkOrigins finds backups of two clusters, as a pattern over a shared folder gives them.
// The newest copy of each object would count, whichever cluster it came from.
func checkOrigins(report *review.Report, origins []Origin) {
	for i, one := range origins {
		for _, other := range origins[:i] {
			if one.Cluster.Differs(other.Cluster) {
				report.Add(check.MixedClusters.Block(model.ObjectID{},
					fmt.Sprintf("The backups are of different clusters: %s of %s, and %s of %s.", one.Archive, one.Cluster, other.Archive, other.Cluster),
					"name those of one cluster or, if the one took the other's place, {option}.", check.MixedClusters.Allow()))
				return
			}
		}
	}
}
