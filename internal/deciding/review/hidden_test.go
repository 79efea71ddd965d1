package review

import (
	"strings"
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

func TestHiddenDepartures(t *testing.T) {
	login := model.NewID(model.Secret, "shop", "login")
	plan := func(random bool) *model.Result {
		token := model.HiddenField{Object: login, Field: "data.token", Random: random}
		if !random {
			token.Digest = "new each time"
		}
		return &model.Result{
			Changes: []model.Change{{Action: "create", Object: login, Digest: "a"}},
			Hidden: &model.Hidden{
				Key: model.NewID(model.Namespace, "", "shop"), Values: "v",
				Fields: []model.HiddenField{{Object: login, Field: "data.url", Digest: "u"}, token},
			},
		}
	}
	for _, c := range []struct {
		change func(reviewed, fresh *model.Result)
		want   string
	}{
		{func(_, _ *model.Result) {}, ""},
		{func(_, f *model.Result) { f.Hidden.Fields[0].Digest = "w" }, "another value than the reviewed one in data.url."},
		{func(_, f *model.Result) { f.Hidden.Values = "w" }, "may go into data.token."},
		{func(r, f *model.Result) { r.Hidden.Fields, r.Hidden.Values = f.Hidden.Fields, "w" }, ""},
		{func(r, _ *model.Result) { r.Hidden = nil }, "an older refit"},
		{func(r, f *model.Result) { r.Hidden, f.Hidden = nil, nil }, ""},
		{func(r, _ *model.Result) { r.Hidden.Key = model.ObjectID{} }, "no object to take a key from"},
		{func(_, f *model.Result) { f.Hidden.Key = model.ObjectID{} }, "UID of Namespace shop, which is gone"},
	} {
		for _, resuming := range []bool{false, true} {
			reviewed := plan(true)
			fresh := plan(false)
			c.change(reviewed, fresh)
			if got := Departures(reviewed, fresh, resuming); len(got) != min(1, len(c.want)) || len(got) > 0 && !strings.Contains(got[0].Message, c.want) {
				t.Errorf("want %q, got %+v", c.want, got)
			}
		}
	}
}
