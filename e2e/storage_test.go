package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

func (w *world) widgets(version string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: w.ns + ".test", Version: version, Resource: "widgets"}
	return dynamic.NewForConfigOrDie(w.cluster.Config).Resource(resource).Namespace(w.ns)
}

// etcd makes a call of etcd's JSON gateway.
func etcd(ts *testscript.TestScript, call string, request map[string][]byte) (values [][]byte) {
	body, _ := json.Marshal(request) // bytes always encode
	resp, err := http.Post(worldOf(ts).cluster.EtcdURL+"/v3/kv/"+call, "application/json", bytes.NewReader(body))
	ts.Check(err)
	defer resp.Body.Close()
	var reply struct{ Kvs []struct{ Value []byte } }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil || resp.StatusCode != http.StatusOK {
		ts.Fatalf("etcd says %s (%v)", resp.Status, err)
	}
	for _, kv := range reply.Kvs {
		values = append(values, kv.Value)
	}
	return values
}

// stored-as VERSION COUNT reads etcd itself, and wants that many Widgets, all
// encoded in that version and with no field manager in another.
func storedAs(ts *testscript.TestScript, neg bool, args []string) {
	group := worldOf(ts).ns + ".test"
	prefix := "/registry/" + group + "/widgets"
	values := etcd(ts, "range", map[string][]byte{"key": []byte(prefix + "/"), "range_end": []byte(prefix + "0")})
	want, others := group+"/"+args[0], 0
	for _, value := range values {
		var obj unstructured.Unstructured
		ts.Check(obj.UnmarshalJSON(value))
		if obj.GetAPIVersion() != want || slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion != want }) {
			others++
		}
	}
	if len(values) != number(ts, args[1]) || (others > 0) != neg {
		ts.Fatalf("etcd holds %d Widgets, %d of them not wholly in %s", len(values), others, want)
	}
}

// lag reads|writes COUNT has the next refit meet a handler that has not yet seen
// the CRD's latest change, in so many requests for Widgets. It stores nothing
// anew, and prints no new column. A real one lags only on a server that is busy.
func lag(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	pattern := map[string]string{"reads": `^read GET \S+/widgets$`, "writes": `^try PATCH \S+/widgets/`}[args[0]]
	count := number(ts, args[1])
	var patches atomic.Int64
	edit := func(r *http.Request) {
		if args[0] == "writes" && r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/widgets/") && patches.Add(1) <= int64(count) {
			r.URL.RawQuery += "&dryRun=All"
		}
	}
	w.proxy.edit.Store(&edit)
	w.proxy.onNth(pattern, 1, count, func(reply http.ResponseWriter, pass func(http.ResponseWriter)) {
		answer := httptest.NewRecorder()
		pass(answer)
		reply.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		reply.WriteHeader(answer.Code)
		_, _ = reply.Write(bytes.ReplaceAll(answer.Body.Bytes(), []byte(crd.ProofColumn), []byte("older")))
	})
	w.afterwards = func() {
		w.proxy.edit.Store(nil)
		w.proxy.standBack()
	}
}

// drop-crds deletes the CRDs that are marked for a release in $NS, and waits.
func dropCRDs(ts *testscript.TestScript, _ bool, _ []string) {
	ctx, w := context.Background(), worldOf(ts)
	api := metadata.NewForConfigOrDie(w.cluster.Config).Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	ts.Check(wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		list, err := api.List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		left := slices.DeleteFunc(list.Items, func(crd metav1.PartialObjectMetadata) bool {
			return crd.Annotations["meta.helm.sh/release-namespace"] != w.ns
		})
		for _, crd := range left {
			// They have no objects, and the finalizer would wait for a conversion webhook.
			_ = api.Delete(ctx, crd.Name, metav1.DeleteOptions{})
			_, _ = api.Patch(ctx, crd.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		}
		return len(left) == 0, nil
	}))
}

// born-v1beta1 makes the Widget CRD what a cluster upgrade leaves of one that was
// created as v1beta1. No supported server's API lets that be written.
func bornV1beta1(ts *testscript.TestScript, _ bool, _ []string) {
	key := []byte("/registry/apiextensions.k8s.io/customresourcedefinitions/" + ts.Getenv("WIDGETS"))
	var crd unstructured.Unstructured
	ts.Check(crd.UnmarshalJSON(etcd(ts, "range", map[string][]byte{"key": key})[0]))
	ts.Check(unstructured.SetNestedField(crd.Object, true, "spec", "preserveUnknownFields"))
	value, err := crd.MarshalJSON()
	ts.Check(err)
	etcd(ts, "put", map[string][]byte{"key": key, "value": value})
	eventually(ts, false, []string{"crd/" + crd.GetName(), "{.spec.preserveUnknownFields}", "true"})
}

// scribble VERSION COUNT keeps changing the Widgets w-0 and on, until a bare
// scribble stops it and checks that no change that the server took was lost.
func scribble(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	if len(args) == 0 {
		ts.Check(w.stopScribbling())
		return
	}
	api, count := w.widgets(args[0]), number(ts, args[1])
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	last, done := map[string]string{}, make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; ctx.Err() == nil; i++ {
			name, patch := "w-"+strconv.Itoa(i*7%count), fmt.Sprintf(`{"spec":{"colour":"c%d"}}`, i)
			if _, err := api.Patch(context.Background(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "scribbler"}); err == nil {
				last[name] = "c" + strconv.Itoa(i)
			} else {
				delete(last, name) // it may or may not have landed
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
	w.stopScribbling = func() error {
		cancel()
		<-done
		list, err := api.List(context.Background(), metav1.ListOptions{})
		if err != nil || len(last) == 0 {
			return fmt.Errorf("%d Widgets were changed; listing them: %w", len(last), err)
		}
		for _, obj := range list.Items {
			if want, got := last[obj.GetName()], model.Text(obj.Object, "spec", "colour"); want != "" && got != want {
				return fmt.Errorf("%s has colour %q, and %q was written last", obj.GetName(), got, want)
			}
		}
		return nil
	}
}
