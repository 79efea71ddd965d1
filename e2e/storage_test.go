package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/refit-k8s/refit/internal/model"
)

func (w *world) widgets(version string) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: w.ns + ".test", Version: version, Resource: "widgets"}
	return dynamic.NewForConfigOrDie(w.cluster.Config).Resource(resource).Namespace(w.ns)
}

// stored-as VERSION COUNT reads etcd itself, and wants that many Widgets, all
// encoded in that version and with no field manager in another.
func storedAs(ts *testscript.TestScript, neg bool, args []string) {
	w := worldOf(ts)
	prefix := "/registry/" + w.ns + ".test/widgets"
	request, _ := json.Marshal(map[string][]byte{"key": []byte(prefix + "/"), "range_end": []byte(prefix + "0")})
	resp, err := http.Post(w.cluster.EtcdURL+"/v3/kv/range", "application/json", bytes.NewReader(request))
	ts.Check(err)
	defer resp.Body.Close()
	var reply struct{ Kvs []struct{ Value []byte } }
	ts.Check(json.NewDecoder(resp.Body).Decode(&reply))
	want, others := w.ns+".test/"+args[0], 0
	for _, kv := range reply.Kvs {
		var obj unstructured.Unstructured
		ts.Check(obj.UnmarshalJSON(kv.Value))
		if obj.GetAPIVersion() != want || slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion != want }) {
			others++
		}
	}
	if len(reply.Kvs) != number(ts, args[1]) || (others > 0) != neg {
		ts.Fatalf("etcd holds %d Widgets, %d of them not wholly in %s", len(reply.Kvs), others, want)
	}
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
