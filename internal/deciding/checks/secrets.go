package checks

import (
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
)

var fieldConflict = Pass{Check: check.FieldConflict, On: OnDeploy | OnRollback | OnUndo, Run: checkSecrets}

func checkSecrets(c check.Check, e pass.Env, planned outline.Outline) {
	for _, o := range planned.Objects {
		if conflict := o.Conflict(e.Known()); conflict != nil {
			e.Add(c.At("data."+conflict.Keys[0]).Block(o.ID, "The run would overwrite what only this Secret holds: "+conflict.String()+".",
				"give the source the present value or, to overwrite it after a backup, {option}. --force-conflicts does that for all Secrets.", c.Allow()))
		}
	}
}
