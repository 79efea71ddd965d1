package e2e

import (
	"context"
	"math"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/refit-k8s/refit/internal/sandbox"
)

// TestVersionLagging runs scenarios in which refit's requests reach either of two
// API servers. Other programs talk to the first. They set the lag, so each has its own cluster.
func TestVersionLagging(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/lagging", Cmds: commands, Condition: condition,
		Setup: func(env *testscript.Env) error {
			cluster, err := sandbox.Start(context.Background(), sandbox.Options{Lag: time.Nanosecond})
			if err != nil {
				return err
			}
			env.Defer(func() { _ = cluster.Stop() })
			return setUp(env, cluster)
		},
	})
}

// second-server catches-up|lags|lags-unseen|lags-alone. One that lags first learns of the
// Widget CRD as it is, and then of no change. Unseen, its cache seems up to date,
// as that of a busy server is while it goes on serving a kind by the old CRD.
// Alone, it is the only one that refit meets, and catches up once it has answered a write of a Widget.
func secondServer(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	w.proxy.edit.Store(nil)
	w.cluster.SetLag(0)
	crds := apiextensions.NewForConfigOrDie(w.cluster.Servers[1]).ApiextensionsV1().CustomResourceDefinitions()
	ts.Check(wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, time.Minute, false, func(ctx context.Context) (bool, error) {
		stored, err := crds.Get(ctx, ts.Getenv("WIDGETS"), metav1.GetOptions{})
		cached, stale := crds.Get(ctx, ts.Getenv("WIDGETS"), metav1.GetOptions{ResourceVersion: "0"})
		if err != nil || stale != nil {
			return apierrors.IsNotFound(err) && apierrors.IsNotFound(stale), nil
		}
		return cached.ResourceVersion == stored.ResourceVersion, nil
	}))
	if args[0] != "catches-up" {
		w.cluster.SetLag(time.Hour)
	}
	if args[0] == "lags-unseen" {
		uncached := func(r *http.Request) {
			if query := r.URL.Query(); query.Get("resourceVersion") == "0" {
				query.Del("resourceVersion")
				r.URL.RawQuery = query.Encode()
			}
		}
		w.proxy.edit.Store(&uncached)
	}
	if args[0] == "lags-alone" {
		alone := func(r *http.Request) {
			r.URL.Host = strings.TrimPrefix(w.cluster.Servers[1].Host, "https://")
			// The Lease's earlier states would show that two servers renew it.
			if query := r.URL.Query(); query.Has("resourceVersionMatch") && strings.HasSuffix(r.URL.Path, "/leases") {
				query.Set("fieldSelector", "metadata.name=none")
				r.URL.RawQuery = query.Encode()
			}
		}
		w.proxy.edit.Store(&alone)
		w.proxy.onNth(`^write .*/widgets`, 1, 1, func(reply http.ResponseWriter, pass func(http.ResponseWriter)) {
			pass(reply)
			w.cluster.SetLag(0)
		})
	}
}

// serves-late VERSION has the next refit meet a busy server, which answers for that version of
// Widgets only some time after its discovery shows it.
func servesLate(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	var first atomic.Pointer[time.Time]
	w.proxy.onNth(`\.test/`+args[0]+"/.*widgets", 1, math.MaxInt, func(reply http.ResponseWriter, pass func(http.ResponseWriter)) {
		first.CompareAndSwap(nil, new(time.Now()))
		if time.Since(*first.Load()) < time.Second {
			http.NotFound(reply, nil)
			return
		}
		pass(reply)
	})
	w.afterwards = func() {
		w.proxy.standBack()
		if first.Load() == nil {
			ts.Fatalf("refit made no request for Widgets in %s", args[0])
		}
	}
}

// through-second ARGS is kubectl against the server that lags.
func throughSecond(ts *testscript.TestScript, neg bool, args []string) {
	program("kubectl")(ts, neg, append([]string{"--server", worldOf(ts).cluster.Servers[1].Host}, args...))
}
