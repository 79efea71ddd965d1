package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"
)

// TestReleased carries on from what a released refit left in a cluster or a backup.
func TestReleased(t *testing.T) { runReleased(t, "scripts") }

// TestReleasedGivenUp goes back from the runs that were killed.
func TestReleasedGivenUp(t *testing.T) { runReleased(t, "given-up") }

func runReleased(t *testing.T, scripts string) {
	dir, err := filepath.Abs("testdata/released")
	if err != nil {
		t.Fatal(err)
	}
	chart, err := txtar.ParseFile(filepath.Join(dir, "chart.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	words := maps.Clone(commands)
	words["put-back"] = putBack
	cluster := startCluster(t)
	testscript.Run(t, testscript.Params{
		Dir:  filepath.Join(dir, scripts),
		Cmds: words,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RELEASED", dir)
			if err := txtar.Write(chart, env.WorkDir); err != nil {
				return err
			}
			return setUp(env, cluster)
		},
	})
}

// put-back FILE creates the objects of a List in $RELEASED, with the field managers that they had.
func putBack(ts *testscript.TestScript, _ bool, args []string) {
	text, err := os.ReadFile(filepath.Join(ts.Getenv("RELEASED"), args[0]))
	ts.Check(err)
	var list unstructured.UnstructuredList
	ts.Check(yaml.Unmarshal(text, &list))
	ctx, client := context.Background(), dynamic.NewForConfigOrDie(worldOf(ts).cluster.Config)
	for _, obj := range list.Items {
		resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		api := client.Resource(resource).Namespace(obj.GetNamespace())
		obj.SetResourceVersion("")
		// A new CRD takes a moment to be served.
		ts.Check(retry.OnError(wait.Backoff{Steps: 600, Duration: 100 * time.Millisecond}, apierrors.IsNotFound, func() error {
			_, err := api.Create(ctx, &obj, metav1.CreateOptions{})
			return err
		}))
		// A create gives every field to its own manager.
		managers, err := json.Marshal(map[string]any{"metadata": map[string]any{"managedFields": obj.GetManagedFields()}})
		ts.Check(err)
		_, err = api.Patch(ctx, obj.GetName(), types.MergePatchType, managers, metav1.PatchOptions{})
		ts.Check(err)
	}
}
