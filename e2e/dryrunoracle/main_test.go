// Package dryrunoracle_test holds internal/deciding/dryrun to what a real API server answers.
package dryrunoracle_test

import (
	"context"
	"errors"
	"log"
	"os"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/dryrun"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/observe"
	"github.com/refit-k8s/refit/internal/doing/storage"
	"github.com/refit-k8s/refit/internal/sandbox"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

var (
	client  *cluster.Client
	direct  dynamic.Interface
	server  facts.Ask
	locally facts.Ask
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	sb, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sb.Stop()) }()
	config := rest.CopyConfig(sb.Config)
	config.WarningHandler = rest.NoWarnings{}
	if direct, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	if client, err = cluster.Connect(ctx, sb.Config, 4, patience); err != nil {
		return err
	}
	if err := serveWidgets(ctx); err != nil {
		return err
	}
	observer := observe.New(ctx, client, storage.Store{})
	server = func(questions ...facts.Question) { observer.Answer(ctx, questions) }
	locally = dryrun.Locally(server, client.Catalog)
	m.Run()
	return nil
}

func serveWidgets(ctx context.Context) error {
	text, err := os.ReadFile("testdata/widgets.yaml")
	if err != nil {
		return err
	}
	widgets, _ := crd.Fit(&unstructured.Unstructured{Object: parse[map[string]any](string(text))}, client.Catalog.Minor())
	if _, err := resource(widgets).Apply(ctx, widgets.GetName(), widgets, metav1.ApplyOptions{FieldManager: fields.Manager}); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		err := client.Discover(ctx)
		return client.Catalog.Serves(model.Readable(widgets)), err
	})
}

func resource(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	kind := obj.GroupVersionKind()
	return direct.Resource(kind.GroupVersion().WithResource(client.Catalog.Kinds[kind.GroupKind()].Resource)).Namespace(obj.GetNamespace())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
