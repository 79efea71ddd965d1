package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/pods"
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

var randomValue = Pass{
	Check: check.Check{
		Name:     "random-value",
		Summary:  "The chart makes a Secret's value at random, and the release has PVCs.",
		Doc:      "A database keeps the password that it was first given, and what was encrypted needs its key. refit tells by rendering the chart with other random numbers. Certificates, salted hashes and values that the chart keeps with `lookup` do not count. The check of a repository does not find these where a Secret that it cannot see may keep them. Under Argo CD, `ignoreDifferences` spares a key only with the sync option `RespectIgnoreDifferences=true`.",
		Override: "The Secret gets the new value. The old one stays in the previous revision.",
	},
	On:  OnDeploy | OnMerge,
	Run: checkRandom,
}

func checkRandom(c check.Check, e pass.Env, planned outline.Outline) {
	secrets := planned.Objects.Manifest().Where(func(o outline.Object) bool {
		return model.Is(o.ID, model.Secret) && o.Live != nil && (planned.Offline || o.Writes() && len(overwritten(o)) > 0)
	})
	if len(secrets) == 0 || e.Source.Random == nil {
		return
	}
	var pvcs []model.ObjectID
	for _, o := range planned.Objects.Manifest() {
		pvcs = append(pvcs, pods.Claims(o.Object)...)
		if model.Is(o.ID, model.PVC) {
			pvcs = append(pvcs, o.ID)
		}
	}
	live := e.Ask.Get(pvcs...)
	pvcs = slices.DeleteFunc(slices.Compact(slices.SortedFunc(slices.Values(pvcs), model.CompareIDs)), func(id model.ObjectID) bool { return !planned.Offline && live.Absent(id) })
	if len(pvcs) == 0 {
		return
	}
	random := e.Source.Random()
	for _, o := range secrets {
		keys := loss.EntriesOf(o.Live).Take(func(at loss.Entry, _ string) bool {
			_, found := random[o.ID][at.Key]
			return found
		})
		if len(keys) == 0 {
			continue
		}
		fix := "give the chart the present value, in its values or in an existing Secret"
		if values := slices.DeleteFunc(model.Map(keys, func(key string) string { return random[o.ID][key] }), func(path string) bool { return path == "" }); len(values) > 0 {
			fix = "set " + strings.Join(values, ", ") + " to what the Secret has now"
		}
		e.Add(c.At("data."+keys[0]).Block(o.ID, fmt.Sprintf("The chart makes %s at random, and the data in %s may need the present value.", model.Few(keys), model.FewPaths(pvcs)),
			fix+". If the data does not, {option}.", c.Allow()))
	}
}

// overwritten returns the entries of a Secret that the source has other values for.
func overwritten(o outline.Object) loss.Entries {
	entries := loss.EntriesOf(o.Live)
	next := loss.EntriesOf(o.Write.Object)
	entries.Take(func(at loss.Entry, value string) bool {
		return next[at] == value || model.Value(o.Write.Object.Object, at.Field, at.Key) == nil
	})
	return entries
}

var secretEmptied = Pass{
	Check: check.Check{
		Name:    "secret-emptied",
		Summary: "A Secret's value becomes empty.",
		Doc:     "The usual cause is a value that is no longer set, or that the chart now reads under another name.",
	},
	On:  OnDeploy | OnMerge,
	Run: checkEmptied,
}

func checkEmptied(c check.Check, e pass.Env, planned outline.Outline) {
	for _, o := range planned.Objects.Manifest().Where(func(o outline.Object) bool { return model.Is(o.ID, model.Secret) && o.Writes() }) {
		next := loss.EntriesOf(o.Write.Object)
		if keys := overwritten(o).Take(func(at loss.Entry, _ string) bool { return next[at] == "" }); len(keys) > 0 {
			e.Add(c.At("data."+keys[0]).Warn(o.ID, "These keys have values now, and become empty: "+model.Few(keys)+".", "check the values that the chart makes them from."))
		}
	}
}
