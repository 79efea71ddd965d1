package observe

import (
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/sandbox"
)

func TestAbsentIsNotUnreadable(t *testing.T) {
	sb, err := sandbox.Start(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sb.Stop() })
	client, err := cluster.Connect(t.Context(), sb.Config, 4, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	stranger := rest.CopyConfig(sb.Config)
	stranger.Impersonate.UserName = "stranger"
	denied, err := cluster.Connect(t.Context(), stranger, 4, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	for c, admin := range map[*cluster.Client]bool{client: true, denied: false} {
		found := &facts.Object{ID: model.NewID(model.Namespace, "", "default")}
		absent := &facts.Object{ID: model.NewID(model.Secret, "default", "none")}
		access := &facts.Access{Needed: []permission{{Verb: "delete", Resource: "secrets"}}}
		New(t.Context(), c, storage.Store{}).Answer(t.Context(), []facts.Question{found, absent, access})
		if (found.Value != nil) != admin || absent.Value != nil || (absent.Err() == nil) != admin {
			t.Errorf("admin %v: got %v, %v and %v, %v", admin, found.Value, found.Err(), absent.Value, absent.Err())
		}
		if access.Err() != nil || (len(access.Value) == 0) != admin {
			t.Errorf("admin %v: lacks %v, %v", admin, access.Value, access.Err())
		}
	}
}
