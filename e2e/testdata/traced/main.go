// Command traced is refit, which also writes down what its plans may write, for audit_test.go.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
	"github.com/refit-k8s/refit/internal/doing/engine"
	"github.com/refit-k8s/refit/internal/showing/cli"
)

func main() {
	ctx := context.Background()
	if dir := os.Getenv("PLANS"); dir != "" {
		_ = os.MkdirAll(dir, 0o700)
		file, err := os.Create(filepath.Join(dir, strconv.Itoa(os.Getpid())))
		if err != nil {
			panic(err)
		}
		ctx = engine.WithAuditor(ctx, auditor{file})
	}
	os.Exit(cli.Main(ctx))
}

type auditor struct{ *os.File }

func (file auditor) Asking(questions []facts.Question) {
	for _, question := range questions {
		if access, ok := question.(*facts.Access); ok {
			for _, a := range access.Needed {
				fmt.Fprintf(file, "reviewed|%s|%s|%s|%s|%s\n", path.Join(a.Verb, a.Subresource), a.Group, a.Resource, a.Namespace, a.Name)
			}
		}
	}
}

func (file auditor) Planned(p *plan.Plan, in pass.Input) {
	for _, needed := range p.Permissions() {
		kind := needed.GroupKind()
		if kind == model.Release {
			kind = in.Storage
		}
		resource := cmp.Or(p.Catalog.Kinds[kind].Resource, in.Catalog.Kinds[kind].Resource)
		fmt.Fprintf(file, "planned|%s|%s|%s|%s|%s\n", needed.Verb, kind.Group, resource, needed.Namespace, needed.Name)
	}
}
