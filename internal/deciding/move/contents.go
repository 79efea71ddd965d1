package move

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/fields"
	"github.com/refit-k8s/refit/internal/deciding/loss"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/outline"
	"github.com/refit-k8s/refit/internal/deciding/owner"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// carryContents returns the steps that give the new Secrets and ConfigMaps what controllers and people wrote into the old.
func carryContents(e pass.Env, o outline.Outline, successorOf counterpart) (steps []plan.Step) {
	for _, old := range left(e, o, successorOf, model.Secret, model.ConfigMap) {
		id := model.IDOf(old)
		written := e.Known().Unrecorded(old)
		if keys := servingCertificate(o.Pruning, id, written); len(keys) > 0 {
			e.Add(check.ContentsLost.Warn(id, fmt.Sprintf("It holds a certificate for a Service that goes, so these keys are not carried over: %s.", model.Few(keys)),
				"if no controller makes that certificate, issue one for the new Service."))
		}
		if len(written) == 0 {
			continue
		}
		successor := successorOf(id)
		keys, why := cannotCarry(e, successor, id, written)
		if len(keys) > 0 {
			e.Add(check.ContentsLost.Block(id, fmt.Sprintf("It is deleted, and it alone has what was written to these keys: %s. %s", model.Few(keys), why),
				"put those contents into the values or another object, and {option}.", check.ContentsLost.Allow()))
		}
		if len(written) > 0 && !successor.LeftAlone() {
			steps = append(steps, carryStep(id, *successor, written))
		}
	}
	return steps
}

// cannotCarry takes from written what successor has already, and what it cannot be given. It returns the keys of the latter.
func cannotCarry(e pass.Env, successor *outline.Object, from model.ObjectID, written loss.Entries) (keys []string, why string) {
	all := func(loss.Entry, string) bool { return true }
	if successor == nil {
		return written.Take(all), "The source has no " + from.Kind + " that takes its place."
	}
	rendered := loss.EntriesOf(successor.Write.Object)
	live := loss.EntriesOf(successor.Live)
	written.Take(func(at loss.Entry, value string) bool {
		return rendered[at] == value || rendered[at] == "" && live[at] == value
	})
	if immutable, _, _ := unstructured.NestedBool(successor.Write.Object.Object, "immutable"); immutable {
		return written.Take(all), successor.ID.String() + " is immutable."
	}
	if successor.Live != nil && owner.Of(successor.Live, nil).Release == e.Release { // both copies of the operator have run
		if since := written.Take(func(at loss.Entry, _ string) bool { return rendered[at] == "" && live[at] != "" }); len(since) > 0 {
			e.Add(check.ContentsLost.Warn(from, fmt.Sprintf("Since the move began, these keys have come to differ in %s, which keeps its own: %s.", successor.ID, model.Few(since)), ""))
		}
	}
	return written.Take(func(at loss.Entry, _ string) bool { return rendered[at] != "" || live[at] != "" }), successor.ID.String() + " has other values there."
}

// servingCertificate takes the PEM entries from a Secret that has a certificate for a deleted
// Service. Carried over, it would be served under a name for which it is not valid.
func servingCertificate(pruning outline.Pruning, id model.ObjectID, written loss.Entries) (keys []string) {
	decode := func(value string) *pem.Block {
		data, _ := base64.StdEncoding.DecodeString(value) // what does not decode holds no PEM either
		block, _ := pem.Decode(data)
		return block
	}
	isStale := func(value string) bool {
		block := decode(value)
		if block == nil {
			return false
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		return err == nil && slices.ContainsFunc(certificate.DNSNames, func(name string) bool {
			labels := strings.Split(name, ".")
			return len(labels) > 2 && labels[2] == "svc" && pruning.Deleted.Has(model.NewID(model.Service, labels[1], labels[0]))
		})
	}
	if !model.Is(id, model.Secret) || !slices.ContainsFunc(slices.Collect(maps.Values(written)), isStale) {
		return nil
	}
	return written.Take(func(_ loss.Entry, value string) bool { return decode(value) != nil })
}

func carryStep(from model.ObjectID, to outline.Object, written loss.Entries) plan.Step {
	patch := map[string]any{}
	written.AddTo(patch)
	keys := written.Take(func(loss.Entry, string) bool { return true })
	return plan.Patch{ID: to.ID, Live: to.Write.Object, Patch: patch, Manager: fields.Carrier, Action: plan.Updates, Detail: model.Few(keys) + " carried over from " + model.Path(from)}
}

// WithCarried puts the carrying right after the stages that write its objects, and so before any workload.
func WithCarried(o outline.Outline, stages plan.Stages) plan.Stages {
	at := 0
	for i, stage := range stages {
		for _, step := range stage.Steps {
			if apply, ok := step.(plan.Apply); ok && model.Is(apply.ID, model.Secret, model.ConfigMap) {
				at = i + 1
			}
		}
	}
	return slices.Insert(stages, at, plan.Do("Carrying contents over", o.Carried...)...)
}
