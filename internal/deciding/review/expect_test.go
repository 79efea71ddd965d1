package review

import (
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestDepartures(t *testing.T) {
	web, job := model.NewID(model.Deployment, "shop", "web"), model.NewID(model.Job, "shop", "hook")
	plan := func() *model.Result {
		return &model.Result{
			Release: "op", Revision: 2,
			Changes: []model.Change{{Action: "create", Object: web, Digest: "a"}, {Action: "hook", Object: job, Digest: "b"}},
			Effects: []model.Effect{{Topic: model.OfImage, Object: web, Name: "main", To: "op:2"}},
		}
	}
	for _, c := range []struct {
		change      func(*model.Result)
		want        string
		whenResumed bool // it blocks a run that resumes, too
	}{
		{func(*model.Result) {}, "", false},
		{func(r *model.Result) { r.Release = "other" }, "is for release /op", true},
		{func(r *model.Result) { r.Changes[1].Digest = "c" }, "not the reviewed ones", true},
		{func(r *model.Result) { r.Changes[0].Digest, r.Effects[0].To = "c", "op:3" }, "reviewed: image main none → op:2\nnow:      image main none → op:3", true},
		{func(r *model.Result) { r.Changes = append(r.Changes, model.Change{Action: "delete", Object: job}) }, "does not delete it", true},
		{func(r *model.Result) { r.Changes[0].Action = "update" }, "would create it, and this one would update it", false},
		{func(r *model.Result) { r.Effects[0].From = "op:0" }, "changed in the cluster", false},
		{func(r *model.Result) { r.Changes = r.Changes[:1] }, "would run it, and this one would not", false},
		{func(r *model.Result) { r.Changes, r.Revision = r.Changes[:1], 3 }, "would run it", true},
	} {
		fresh := plan()
		c.change(fresh)
		if got := Departures(plan(), fresh, false); len(got) != min(1, len(c.want)) || len(got) > 0 && !strings.Contains(got[0].Message, c.want) {
			t.Errorf("want %q, got %+v", c.want, got)
		}
		if got := Departures(plan(), fresh, true); len(got) > 0 != c.whenResumed {
			t.Errorf("%q, resumed: got %+v", c.want, got)
		}
	}
}
