package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// proxy passes requests on to the API server, notes them, and lets a test step in.
type proxy struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
	// unaudited are the writes that have not been compared with the plans yet.
	unaudited []string
	// intercept may answer a request itself, before or after calling pass.
	intercept func(line string, w http.ResponseWriter, pass func(http.ResponseWriter)) (answered bool)
	// edit may change a request on its way, or name another server in its URL.
	edit atomic.Pointer[func(*http.Request)]
}

func quietTLSServer(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	return server
}

func certificateOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

func newProxy(config *rest.Config) (*proxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	route := func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.URL.Host = cmp.Or(r.In.URL.Host, target.Host)
	}
	upstream := &httputil.ReverseProxy{Rewrite: route, ErrorLog: log.New(io.Discard, "", 0), FlushInterval: -1}
	if upstream.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(config)); err != nil {
		return nil, err
	}
	p := &proxy{}
	p.Server = quietTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if edit := p.edit.Load(); edit != nil {
			(*edit)(r)
		}
		line := describe(r)
		p.mu.Lock()
		p.requests = append(p.requests, line)
		if strings.HasPrefix(line, "write ") {
			p.unaudited = append(p.unaudited, line)
		}
		intercept := p.intercept
		p.mu.Unlock()
		if pass := func(w http.ResponseWriter) { upstream.ServeHTTP(w, r) }; intercept == nil || !intercept(line, w, pass) {
			pass(w)
		}
	}))
	return p, nil
}

// describe reads "write PATCH /api/...", with read, watch or try in place of
// write for a request that changes nothing.
func describe(r *http.Request) string {
	effect := "write"
	switch {
	case r.URL.Query().Get("watch") == "true":
		effect = "watch"
	case r.Method == http.MethodGet:
		effect = "read"
	case r.URL.Query().Has("dryRun"), strings.HasSuffix(r.URL.Path, "accessreviews"):
		effect = "try"
	case r.Method == http.MethodDelete: // its options are in the body
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"dryRun"`)) {
			effect = "try"
		}
	}
	return effect + " " + r.Method + " " + r.URL.Path
}

func (p *proxy) Close() {
	p.CloseClientConnections()
	p.Server.Close()
}

func (p *proxy) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}

func (p *proxy) matching(pattern *regexp.Regexp) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(line string) bool { return !pattern.MatchString(line) })
}

func (p *proxy) writes() []string { return p.matching(regexp.MustCompile("^write ")) }

// onNth steps in for the matching requests numbered first to last, counted from 1.
func (p *proxy) onNth(pattern string, first, last int, act func(w http.ResponseWriter, pass func(http.ResponseWriter))) {
	matches := regexp.MustCompile(pattern).MatchString
	var seen atomic.Int64
	p.mu.Lock()
	defer p.mu.Unlock()
	p.intercept = func(line string, w http.ResponseWriter, pass func(http.ResponseWriter)) bool {
		if !matches(line) {
			return false
		}
		n := int(seen.Add(1))
		if n >= first && n <= last {
			act(w, pass)
		}
		return n >= first && n <= last
	}
}

func (p *proxy) standBack() { p.onNth("", 0, 0, nil) }

func answer(w http.ResponseWriter, code int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	reasons := map[int]metav1.StatusReason{409: metav1.StatusReasonConflict, 429: metav1.StatusReasonTooManyRequests, 403: metav1.StatusReasonForbidden}
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reasons[code], Message: "the proxy says " + http.StatusText(code),
	})
}

// fail PATTERN CODE [COUNT] answers matching requests with a status code, or for
// the code 0 drops them. The code -404 is a gateway's, in plain text. A bare fail ends that.
func failRequests(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 0 {
		worldOf(ts).proxy.standBack()
		return
	}
	code, count := number(ts, args[1]), math.MaxInt
	if len(args) > 2 {
		count = number(ts, args[2])
	}
	worldOf(ts).proxy.onNth(args[0], 1, count, func(w http.ResponseWriter, _ func(http.ResponseWriter)) {
		if code == 0 {
			panic(http.ErrAbortHandler)
		}
		if code < 0 {
			http.Error(w, "default backend", -code)
			return
		}
		answer(w, code)
	})
}

// lose-reply PATTERN lets the first matching request land, and drops its answer.
func loseReply(ts *testscript.TestScript, _ bool, args []string) {
	worldOf(ts).proxy.onNth(args[0], 1, 1, func(_ http.ResponseWriter, pass func(http.ResponseWriter)) {
		pass(httptest.NewRecorder())
		panic(http.ErrAbortHandler)
	})
}

// meanwhile PATTERN N COMMAND runs a shell command as the Nth matching request
// of the next refit arrives, and then lets that through.
func meanwhile(ts *testscript.TestScript, _ bool, args []string) {
	stepIn(ts, args[0], number(ts, args[1]), number(ts, args[1]), args[2])
}

// every PATTERN COMMAND is meanwhile for all matching requests.
func every(ts *testscript.TestScript, _ bool, args []string) {
	stepIn(ts, args[0], 1, math.MaxInt, args[1])
}

func stepIn(ts *testscript.TestScript, pattern string, first, last int, script string) {
	var env []string
	for _, name := range []string{"PATH", "HOME", "KUBECONFIG", "NS", "WIDGETS"} {
		env = append(env, name+"="+ts.Getenv(name))
	}
	var failure atomic.Value
	failure.Store("no such request came")
	worldOf(ts).proxy.onNth(pattern, first, last, func(w http.ResponseWriter, pass func(http.ResponseWriter)) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = ts.MkAbs(".")
		cmd.Env = env
		if out, err := cmd.CombinedOutput(); err != nil {
			failure.Store(err.Error() + ": " + string(out))
		} else {
			failure.Store("")
		}
		pass(w)
	})
	worldOf(ts).afterwards = func() {
		if worldOf(ts).proxy.standBack(); failure.Load() != "" {
			ts.Fatalf("meanwhile: %s", failure.Load())
		}
	}
}

// kill-at PATTERN N ARGS runs refit and kills it as the Nth matching request arrives.
func killAt(ts *testscript.TestScript, _ bool, args []string) {
	if killed, out := worldOf(ts).proxy.cut(background(ts, args[2:]), args[0], number(ts, args[1]), false); !killed {
		ts.Fatalf("refit ended before that request:\n%s", out)
	}
}

// background returns a refit command that the test itself starts and ends.
func background(ts *testscript.TestScript, args []string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(refitDir, "refit"), args...)
	cmd.Dir = ts.MkAbs(".")
	cmd.Env = []string{"KUBECONFIG=" + ts.Getenv("PROXIED"), "HOME=" + ts.Getenv("HOME"), "PLANS=" + ts.Getenv("PLANS"), "XDG_STATE_HOME=" + ts.Getenv("XDG_STATE_HOME")}
	return cmd
}

// cut runs cmd and kills it at the nth matching request: before that reaches
// the server or, with landed, before its answer reaches cmd.
func (p *proxy) cut(cmd *exec.Cmd, pattern string, n int, landed bool) (killed bool, output string) {
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	started := make(chan struct{})
	var once sync.Once
	p.onNth(pattern, n, math.MaxInt, func(_ http.ResponseWriter, pass func(http.ResponseWriter)) {
		once.Do(func() {
			if landed {
				pass(httptest.NewRecorder())
			}
			<-started
			_ = cmd.Process.Kill()
		})
		panic(http.ErrAbortHandler)
	})
	defer p.standBack()
	err := cmd.Start()
	close(started)
	if err != nil {
		return false, err.Error()
	}
	_ = cmd.Wait()
	return !cmd.ProcessState.Exited(), out.String()
}

// requested PATTERN wants the last refit to have made a matching request.
func requested(ts *testscript.TestScript, neg bool, args []string) {
	if lines := worldOf(ts).proxy.matching(regexp.MustCompile(args[0])); (len(lines) > 0) == neg {
		ts.Fatalf("matching requests: %v", lines)
	}
}

// lapse [NAMESPACE...] ages the Leases of killed runs, in place of waiting.
func lapse(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	for _, namespace := range append(args, w.ns) {
		ts.Check(ageLeases(w.client, namespace))
	}
}

func ageLeases(client kubernetes.Interface, namespace string) error {
	leases := client.CoordinationV1().Leases(namespace)
	list, err := leases.List(context.Background(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	patch := `{"spec":{"renewTime":"` + time.Now().Add(-time.Minute).UTC().Format(metav1.RFC3339Micro) + `"}}`
	for _, lease := range list.Items {
		if _, err := leases.Patch(context.Background(), lease.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
