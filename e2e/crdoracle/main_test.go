// Package crdoracle_test holds internal/deciding/crd to what a real API server does.
package crdoracle_test

import (
	"context"
	"errors"
	"log"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/sandbox"
)

// patience only keeps a broken test from hanging.
const patience = time.Minute

var (
	client dynamic.Interface
	minor  int

	dryRun = []string{metav1.DryRunAll}
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	dir, err := sandbox.BinDir()
	if err != nil {
		return err
	}
	sb, err := sandbox.Start(context.Background(), sandbox.Options{BinDir: dir})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sb.Stop()) }()
	if err := connect(sb.Config); err != nil {
		return err
	}
	m.Run()
	return nil
}

func connect(config *rest.Config) (err error) {
	config = rest.CopyConfig(config)
	config.WarningHandler = rest.NoWarnings{}
	if client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	info, err := discoverer.ServerVersion()
	if err != nil {
		return err
	}
	v, err := version.ParseGeneric(info.GitVersion)
	if err == nil {
		minor = int(v.Minor())
	}
	return err
}

func applyDefinition(t *testing.T, obj *unstructured.Unstructured, dryRun []string) (*unstructured.Unstructured, error) {
	definitions := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	return client.Resource(definitions).Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "test", Force: true, DryRun: dryRun})
}

func parse(t *testing.T, obj *unstructured.Unstructured) *crd.Definition {
	t.Helper()
	d, err := crd.Parse(obj)
	check(t, err)
	return d
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// causesOf returns nothing for a success, and ends the test on any failure but a 422.
func causesOf(t *testing.T, err error) []metav1.StatusCause {
	t.Helper()
	var status *apierrors.StatusError
	if apierrors.IsInvalid(err) && errors.As(err, &status) && len(status.ErrStatus.Details.Causes) > 0 {
		return status.ErrStatus.Details.Causes
	}
	check(t, err)
	return nil
}

// eventually waits until try succeeds.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("%v: %v", err, last)
	}
}
