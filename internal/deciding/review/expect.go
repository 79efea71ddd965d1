package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Departures returns a blocker for each way in which a fresh plan is not the reviewed one. A run that
// resumes the reviewed one has less left to do, so it only must write nothing that the review did not see.
func Departures(reviewed, fresh *model.Result, resuming bool) (blockers []model.Finding) {
	block := func(id model.ObjectID, message string) {
		blockers = append(blockers, check.PlanDiffers.Block(id, message, "plan again, and have that reviewed."))
	}
	was := subject(reviewed)
	is := subject(fresh)
	if was != is {
		block(model.ObjectID{}, fmt.Sprintf("The reviewed plan is for %s, and this one for %s.", was, is))
	}
	resuming = resuming && reviewed.Revision == fresh.Revision
	left := slices.Clone(reviewed.Changes)
	for _, now := range fresh.Changes {
		i := slices.IndexFunc(left, func(c model.Change) bool {
			return c.Object == now.Object && c.Action == now.Action && c.Digest == now.Digest
		})
		if i < 0 {
			i = slices.IndexFunc(left, func(c model.Change) bool {
				return c.Object == now.Object && applies(c) && applies(now) || c.Object == now.Object && c.Action == now.Action
			})
		}
		if i < 0 {
			block(now.Object, "The reviewed plan does not "+verb(now)+" it.")
			continue
		}
		then := left[i]
		left = slices.Delete(left, i, i+1)
		effects := otherEffects(reviewed, fresh, now.Object)
		hidden := hiddenDeparture(reviewed.Hidden, fresh.Hidden, now.Object)
		switch {
		case then.Digest != now.Digest:
			block(now.Object, strings.Join(append([]string{"Its contents are not the reviewed ones."}, effects...), "\n"))
		case now.Digest != "" && hidden != "":
			block(now.Object, hidden)
		case resuming:
		case then.Action != now.Action:
			block(now.Object, fmt.Sprintf("The reviewed plan would %s it, and this one would %s it.", verb(then), verb(now)))
		case len(effects) > 0:
			block(now.Object, strings.Join(append([]string{"It has changed in the cluster since the review."}, effects...), "\n"))
		}
	}
	for _, then := range left {
		if !resuming {
			block(then.Object, "The reviewed plan would "+verb(then)+" it, and this one would not.")
		}
	}
	return blockers
}

func subject(r *model.Result) string {
	return fmt.Sprintf("release %s/%s from %s %s", r.Namespace, r.Release, r.Chart, r.ChartVersion)
}

func applies(c model.Change) bool { return c.Digest != "" && c.Action != "hook" }

func verb(c model.Change) string { return strings.Replace(c.Action, "hook", "run", 1) }

// otherEffects has a line for each effect on an object that only one of two plans has.
func otherEffects(reviewed, fresh *model.Result, id model.ObjectID) (lines []string) {
	only := func(label string, one, other []model.Effect) {
		for _, e := range one {
			if e.Object != id || slices.Contains(other, e) {
				continue
			}
			line := strings.TrimSpace(label + e.Topic + " " + e.Name)
			if e.From+e.To != "" {
				line += " " + cmp.Or(e.From, "none") + " → " + cmp.Or(e.To, "none")
			}
			lines = append(lines, line)
		}
	}
	only("reviewed: ", reviewed.Effects, fresh.Effects)
	only("now:      ", fresh.Effects, reviewed.Effects)
	return lines
}
