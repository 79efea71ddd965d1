package dryrunoracle_test

import (
	"testing"

	"github.com/refit-k8s/refit/internal/deciding/facts"
)

// TestVersionPlain has the default that refit clears, and that another tool's apply is refused for.
func TestVersionPlain(t *testing.T) {
	deployment, name := samples(t)[0], newName()
	old, next := deployment.with(name), deployment.with(name, edit{"spec/strategy/type": "Recreate"})
	if !serverSide.install(t, old) {
		t.Fatal("the server refuses the sample")
	}
	write := try(t, serverSide, old, next).local.Write
	write.Plain = true
	tr := trial{&facts.DryRun{Write: write}, &facts.DryRun{Write: write}}
	server(tr.real)
	locally(tr.local)
	if want := "spec.strategy.rollingupdate"; !named(tr.real.Err()).Has(want) || !named(tr.local.Err()).Has(want) {
		t.Error(tr)
	}
}
