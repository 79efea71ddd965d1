package engine

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// No request has a cluster, so each must be refused before it connects.
func TestApplyRefusesAContradiction(t *testing.T) {
	web := model.ReleaseID{Namespace: "shop", Name: "web"}
	old := model.ReleaseID{Namespace: "shop", Name: "old"}
	for want, c := range map[string]struct {
		req  Request
		from model.ReleaseID
	}{
		`"Web" is no release name`:        {req: Request{Release: model.ReleaseID{Namespace: "shop", Name: "Web"}}},
		`--from: "a.b" is no namespace`:   {Request{Release: web}, model.ReleaseID{Namespace: "a.b", Name: "old"}},
		"--from names the release itself": {Request{Release: web}, web},
		"prepare takes neither":           {Request{Release: web, Prepare: true}, old},
		"cannot go with --only-crds":      {Request{Release: web, Options: pass.Options{Scope: pass.OnlyCRDs}}, old},
	} {
		if _, err := Apply(t.Context(), c.req, Deployment{From: c.from}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAResultHidesSecretValues(t *testing.T) {
	const password = "correct-horse-battery"
	s := &session{}
	s.secrets.Learn(&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"password": password}}})
	result, err := s.finish(&planned{Plan: &plan.Plan{Result: model.Result{
		Status: model.Done, Notes: password,
		Findings: []model.Finding{{Message: password, Fix: password, Field: password, Cause: password, Remedy: model.Remedy{Text: password}}},
		Changes:  []model.Change{{Detail: password}}, Undone: []model.Change{{Detail: password}},
	}}}, errors.New("refused: "+password))
	if shown := fmt.Sprint(*result, err); strings.Contains(shown, password) || !strings.Contains(shown, "refused: ") {
		t.Errorf("got %s", shown)
	}
}
