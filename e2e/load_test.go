package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// at-once N PATTERN ARGS runs refit, and wants the most matching requests that
// it ever has in flight to be N. Each is held until N have come, and a little longer.
func atOnce(ts *testscript.TestScript, _ bool, args []string) {
	var mu sync.Mutex
	want, now, most := number(ts, args[0]), 0, 0
	full, reached := context.WithTimeout(context.Background(), 10*time.Second)
	defer reached()
	p := worldOf(ts).proxy
	p.onNth(args[1], 1, 1<<30, func(w http.ResponseWriter, pass func(http.ResponseWriter)) {
		mu.Lock()
		now++
		if most = max(most, now); most >= want {
			reached()
		}
		mu.Unlock()
		<-full.Done()
		time.Sleep(5 * time.Millisecond)
		mu.Lock()
		now--
		mu.Unlock()
		pass(w)
	})
	defer p.standBack()
	if runRefit(ts, 0, args[2:]); most != want {
		ts.Fatalf("it had %d in flight", most)
	}
}

// throttle PATTERN ARGS runs refit, and answers its first matching request with
// a 429 that asks for a second's rest. No other may come during that second.
func throttle(ts *testscript.TestScript, _ bool, args []string) {
	var mu sync.Mutex
	var arrivals []time.Time
	p := worldOf(ts).proxy
	p.onNth(args[0], 1, 2, func(w http.ResponseWriter, pass func(http.ResponseWriter)) {
		mu.Lock()
		defer mu.Unlock()
		if arrivals = append(arrivals, time.Now()); len(arrivals) > 1 {
			pass(w)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusTooManyRequests)
		_ = json.NewEncoder(w).Encode(metav1.Status{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure,
			Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests, Details: &metav1.StatusDetails{RetryAfterSeconds: 1},
		})
	})
	defer p.standBack()
	runRefit(ts, 0, args[1:])
	mu.Lock()
	defer mu.Unlock()
	if len(arrivals) < 2 || arrivals[1].Sub(arrivals[0]) < time.Second {
		ts.Fatalf("requests came at %v", arrivals)
	}
}

// outlast ARGS runs refit, and dates the second page of a listing back to a
// state that etcd has compacted. refit must go on with the token that the server then offers.
func outlast(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	resp, err := http.Post(w.cluster.EtcdURL+"/v3/kv/compaction", "application/json", strings.NewReader(`{"revision": 3}`))
	ts.Check(err)
	ts.Check(resp.Body.Close())
	var wentOn atomic.Bool
	revision := regexp.MustCompile(`"rv":\d+`)
	edit := func(r *http.Request) {
		query := r.URL.Query()
		token, _ := base64.RawURLEncoding.DecodeString(query.Get("continue"))
		if bytes.Contains(token, []byte(`"rv":-1`)) {
			wentOn.Store(true)
		} else if len(token) > 0 && !wentOn.Load() {
			query.Set("continue", base64.RawURLEncoding.EncodeToString(revision.ReplaceAll(token, []byte(`"rv":2`))))
			r.URL.RawQuery = query.Encode()
		}
	}
	w.proxy.edit.Store(&edit)
	defer w.proxy.edit.Store(nil)
	if runRefit(ts, 0, args); !wentOn.Load() {
		ts.Fatalf("no listing expired")
	}
}
