package planner

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// fitCRDs works on all at once, since a source can hold megabytes of them.
func fitCRDs(e env, objs objects) objects {
	objs, findings := slices.Clone(objs), make([][]model.Finding, len(objs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range objs {
		if model.Is(o.ID, model.CRD) {
			group.Go(func() error {
				findings[i] = fit(&objs[i], e.Catalog.Minor())
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	e.Add(slices.Concat(findings...)...)
	return objs
}

// fit turns a source's CRD into one that this server can hold. The record gets
// the fitted text, so that plain Helm can apply it too.
func fit(o *object, minor int) (findings []model.Finding) {
	if typos := crd.Typos(o.Body); len(typos) > 0 {
		o.decide(blocked, check.CRDTypo.Name)
		findings = append(findings, check.CRDTypo.At(typos[0]).Block(o.ID, "No Kubernetes has the field "+model.Few(typos)+".", "check the spelling and the indentation."))
	}
	body, notes, err := crd.ToV1(o.Body)
	if err == nil && body != o.Body {
		message := strings.Join(append([]string{"It is converted from " + o.Body.GetAPIVersion() + " to v1."}, notes...), " ")
		findings = append(findings, check.CRDConverted.Note(o.ID, message))
	}
	if err == nil {
		var lost []crd.Loss
		body, lost = crd.Fit(body, minor)
		findings = append(findings, losses(o.ID, lost)...)
		o.change.next, err = crd.Parse(body)
	}
	if err != nil {
		o.decide(blocked, check.Rejected.Name)
		o.change.next = nil
		return append(findings, check.Rejected.Block(o.ID, fmt.Sprintf("It is not a valid CRD: %v.", err), "correct it in the source."))
	}
	o.Object = manifest.With(o.Object, body)
	return findings
}

func losses(id model.ObjectID, lost []crd.Loss) (findings []model.Finding) {
	for _, loss := range lost {
		findings = append(findings, check.CRDFitted.At(loss.Field).Warn(id, fmt.Sprintf("This server lacks %s, which works from Kubernetes %s. It is left out at %s: %s.",
			loss.Field, loss.Since, model.Few(loss.Paths), loss.Effect), ""))
	}
	return findings
}

// readFit reads from a CRD's dry run what the server cannot hold after all.
func readFit(e env, o *object) {
	outcome := o.dryRun.Value
	e.Add(losses(o.ID, outcome.Dropped)...)
	for _, rule := range outcome.Rules {
		e.Add(check.CELUnsupported.At(rule.Path).Block(o.ID, fmt.Sprintf("This server cannot compile the rule %q at %s: %s", rule.Text, rule.Path, rule.Reason),
			"upgrade Kubernetes, or {option} to leave the rule out.", check.CELUnsupported.Allow()))
	}
	if len(outcome.Rules) == 0 {
		return
	}
	causes := apierr.Causes(outcome.Refusal)
	body, _ := crd.UnknownFunctions(o.Body, causes)
	o.Object = manifest.With(o.Object, body)
	if o.write.Object, _ = crd.UnknownFunctions(o.write.Object, causes); o.interim != nil {
		o.interim, _ = crd.UnknownFunctions(o.interim, causes)
	}
}
