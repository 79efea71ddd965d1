package dryrunoracle_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// TestCorpus creates the objects of real operators on trial. Written again over what the server made of it, each must change nothing.
func TestCorpus(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("REFIT_CORPUS"), "*", "*", "install.yaml"))
	if os.Getenv("REFIT_CORPUS") == "" {
		t.Skip("REFIT_CORPUS is not set")
	}
	var count tally
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		objects, err := manifest.Parser{}.Stored(string(text))
		check(t, err)
		for _, o := range objects {
			if !client.Catalog.Serves(o.Body.GroupVersionKind()) {
				continue
			}
			o.ID.Namespace = ""
			obj, _ := manifest.Normalise(client.Catalog.Place(o.ID, metav1.NamespaceDefault), o.Body)
			tr := try(t, serverSide, nil, obj)
			count.add(tr)
			if why := tr.disagreement(); why != "" {
				t.Errorf("%s: %s: %s%v", file, o.ID, why, tr)
			} else if made := tr.real.Value.Result; tr.real.Err() == nil && made != nil {
				if changed := rewrite(t, obj, made); changed != "" {
					t.Errorf("%s: %s: writing it again changes %s", file, o.ID, changed)
				}
			}
		}
	}
	if t.Logf("%d files: %+v", len(files), count); count.accepted == 0 {
		t.Error("the corpus has no install.yaml with an object that the server takes")
	}
}

func rewrite(t *testing.T, obj, made *unstructured.Unstructured) string {
	again := &facts.DryRun{Write: model.Write{ID: model.IDOf(obj), Object: obj, Live: made, Previous: obj}}
	check(t, locally.One(again))
	if fields.Same(made, again.Value.Result) {
		return ""
	}
	return "[" + strings.Join(changes(made, again.Value.Result), ", ") + "]"
}
