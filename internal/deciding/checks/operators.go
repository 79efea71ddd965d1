package checks

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var keyRotation = Pass{Check: check.KeyRotation, On: OnDeploy | OnRollback | OnCheck | OnMerge, Run: advise}

// advise looks at what the operators package wants looked at.
func advise(_ check.Check, e pass.Env, planned outline.Outline) {
	asked := map[schema.GroupKind]bool{}
	for _, o := range planned.Objects.Manifest().Where(func(o outline.Object) bool { return o.Live != nil && !o.LeftAlone() }) {
		for _, advisory := range operators.Advise(o.Live, o.Write.Object) {
			if asked[advisory.Kind] {
				continue
			}
			asked[advisory.Kind] = true
			each := &facts.Each{Query: facts.Query{Kind: advisory.Kind}, Visit: func(obj *unstructured.Unstructured) { e.Add(advisory.Inspect(obj)...) }}
			if e.Ask.One(each) != nil {
				e.Skip(model.Plural(advisory.Kind.Kind) + " could not be read, so they were not checked for what this upgrade changes")
			}
		}
	}
}

var versionSkipped = Pass{Check: check.VersionSkipped, On: OnDeploy | OnMerge | OnStop, Run: checkJump}

func checkJump(_ check.Check, e pass.Env, planned outline.Outline) {
	if old := planned.Installed; old != nil && e.Source.Chart != nil && old.Name() == e.Source.Chart.Name() {
		e.Add(operators.CheckJump(old.Name(), old.Metadata.Version, e.Source.Chart.Metadata.Version)...)
	}
}
