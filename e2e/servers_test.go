package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/rogpeppe/go-internal/testscript"
	admissionv1 "k8s.io/api/admission/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// webhook is an operator's TLS server. /convert renames v1's spec.size to every
// other version's spec.length; /allow and /deny are admission webhooks.
type webhook struct {
	*httptest.Server
	down atomic.Bool
}

func newWebhook() *webhook {
	h := &webhook{}
	h.Server = quietTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.down.Load() {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/convert" {
			convert(w, r)
		} else {
			admit(w, r)
		}
	}))
	return h
}

func (h *webhook) caBundle() string {
	return base64.StdEncoding.EncodeToString(certificateOf(h.Server))
}

func admit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: r.URL.Path == "/allow",
		Result: &metav1.Status{Message: "not this: " + string(review.Request.Object.Raw)},
	}
	_ = json.NewEncoder(w).Encode(review)
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	from, to := "size", "length"
	if strings.HasSuffix(review.Request.DesiredAPIVersion, "/v1") {
		from, to = to, from
	}
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		obj := &unstructured.Unstructured{}
		_ = obj.UnmarshalJSON(raw.Raw) // the API server sent it
		if spec, ok := obj.Object["spec"].(map[string]any); ok && spec[from] != nil {
			spec[to] = spec[from]
			delete(spec, from)
		}
		obj.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: obj})
	}
	_ = json.NewEncoder(w).Encode(review)
}

// webhook up|down
func setWebhook(ts *testscript.TestScript, _ bool, args []string) {
	worldOf(ts).webhook.down.Store(args[0] == "down")
}

// serve starts a server on loopback, and puts its address into a variable.
func serve(ts *testscript.TestScript, variable string, credentials []string, handler http.Handler) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); len(credentials) > 0 && (user != credentials[0] || password != credentials[1]) {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			http.Error(w, "unauthorized", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	ts.Defer(server.Close)
	ts.Setenv(variable, server.Listener.Addr().String())
}

// repository VARIABLE DIR [USER PASSWORD] serves a folder over HTTP.
func serveRepository(ts *testscript.TestScript, _ bool, args []string) {
	serve(ts, args[0], args[2:], http.FileServer(http.Dir(ts.MkAbs(args[1]))))
}

// registry VARIABLE [USER PASSWORD] serves an empty OCI registry.
func serveRegistry(ts *testscript.TestScript, _ bool, args []string) {
	serve(ts, args[0], args[1:], registry.New(registry.Logger(log.New(io.Discard, "", 0))))
}
