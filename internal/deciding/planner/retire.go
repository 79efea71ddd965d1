package planner

import (
	"fmt"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
)

// retire holds back the versions that a CRD drops, unless one API server is all
// there is. Nothing proves that another has stopped storing objects in them.
func retire(e env, o *object) {
	versions := crd.Retirable(o.change.live, o.change.next)
	if len(versions) == 0 {
		return
	}
	one := &facts.OneServer{}
	e.Ask(one)
	if one.Value || one.Err() != nil { // without an answer there is no cluster
		return
	}
	o.change.retired = versions
	e.Add(check.StaleStorage.Because("Their old versions stay, unserved, until the next run, since the cluster may have several API servers.").Note(o.ID, fmt.Sprintf(
		"The CRD keeps %s, unserved: the cluster may have several API servers, and one that lags could still store objects that way. The next apply finishes the drop, and so does `refit migrate %s`.",
		strings.Join(versions, ", "), o.ID.Name)))
}

// keepRetired adds the retired versions to the CRD that a run leaves.
func keepRetired(o *object) {
	if len(o.change.retired) == 0 {
		return
	}
	// The bridge has been made of the same two, so this cannot fail.
	if final, err := crd.Retire(o.change.live, o.write.Object, o.change.retired); err == nil {
		o.write.Object = final
	}
}
