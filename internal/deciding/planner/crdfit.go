package planner

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// fitCRDs works on all at once, since a source can hold megabytes of them.
func (d *Draft) fitCRDs() {
	findings := make([][]model.Finding, len(d.items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, it := range d.items {
		if model.Is(it.ID, model.CRD) {
			group.Go(func() error {
				findings[i] = it.fit(d.in.Catalog.Minor())
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	d.add(slices.Concat(findings...)...)
}

// fit turns a source's CRD into one that this server can hold. The record gets
// the fitted text, so that plain Helm can apply it too.
func (it *item) fit(minor int) (findings []model.Finding) {
	if typos := crd.Typos(it.Body); len(typos) > 0 {
		finding := check.CRDTypo.Block(it.ID, "No Kubernetes has the field "+model.Few(typos)+".", "check the spelling and the indentation.")
		finding.Field, it.idle = typos[0], true
		findings = append(findings, finding)
	}
	body, notes, err := crd.ToV1(it.Body)
	if err == nil && body != it.Body {
		message := strings.Join(append([]string{"It is converted from " + it.Body.GetAPIVersion() + " to v1."}, notes...), " ")
		findings = append(findings, check.CRDConverted.Note(it.ID, message))
	}
	var next *crd.Definition
	if err == nil {
		var lost []crd.Loss
		body, lost = crd.Fit(body, minor)
		findings = append(findings, losses(it.ID, lost)...)
		next, err = crd.Parse(body)
	}
	if err != nil {
		it.idle = true
		return append(findings, check.Rejected.Block(it.ID, fmt.Sprintf("It is not a valid CRD: %v.", err), ""))
	}
	it.Object = manifest.With(it.Object, body)
	it.change = &crdChange{next: next}
	return findings
}

func losses(id model.ObjectID, lost []crd.Loss) (findings []model.Finding) {
	for _, loss := range lost {
		finding := check.CRDFitted.Warn(id, fmt.Sprintf("This server lacks %s, which works from Kubernetes %s. It is left out at %s: %s.",
			loss.Field, loss.Since, model.Few(loss.Paths), loss.Effect), "")
		finding.Field = loss.Field
		findings = append(findings, finding)
	}
	return findings
}

// judgeFit reads from a CRD's dry run what the server cannot hold after all.
func (d *Draft) judgeFit(it *item) {
	run := it.dryRun
	if run == nil {
		return
	}
	d.add(losses(it.ID, run.Dropped)...)
	for _, rule := range run.Rules {
		finding := check.CELUnsupported.Block(it.ID,
			fmt.Sprintf("This server cannot compile the rule %q at %s: %s", rule.Text, rule.Path, rule.Reason),
			"upgrade Kubernetes, or pass --allow cel-unsupported to leave the rule out.")
		finding.Field = rule.Path
		d.add(finding)
	}
	if len(run.Rules) == 0 {
		return
	}
	causes := apierr.Causes(run.Refusal)
	body, _ := crd.UnknownFunctions(it.Body, causes)
	it.Object = manifest.With(it.Object, body)
	it.step.Object, _ = crd.UnknownFunctions(it.step.Object, causes)
	if it.interim != nil {
		it.interim, _ = crd.UnknownFunctions(it.interim, causes)
	}
}

// definer returns the item that changes the CRD of a custom resource, or nil.
func (d *Draft) definer(it *item) *item {
	if !model.Custom(it.ID) {
		return nil
	}
	for _, other := range d.items {
		if c := other.change; c != nil && !other.idle && c.kind() == it.ID.GroupKind() && (c.live == nil || len(c.changes) > 0 || d.in.Mode == Check) {
			return other
		}
	}
	return nil
}

// localJudge is the judge that was used last. Objects come sorted by kind, and
// a judge is too slow to make for each and too large to keep for all.
type localJudge struct {
	kind  schema.GroupVersionKind
	judge *crd.Checker
}

// checkLocally judges a custom resource by a CRD that the server does not have yet.
func (d *Draft) checkLocally(it, definer *item) {
	kind := it.Body.GroupVersionKind()
	if d.local.kind != kind {
		d.local.kind = kind
		d.local.judge, _ = crd.NewChecker(nil, definer.change.next, kind.Version, kind.Version, d.in.Catalog.Minor())
	}
	judge := d.local.judge
	if judge == nil {
		return // the CRD's own dry run says what is wrong with its schema
	}
	verdict := judge.Object(it.step.Object.Object)
	for _, path := range verdict.Pruned {
		finding := check.FieldInUse.Block(it.ID, "The source sets "+path+", which the source's own CRD does not have.",
			"remove the field, or pass --allow field-in-use to leave it out.")
		finding.Field = path
		d.add(finding)
	}
	for _, problem := range verdict.Invalid {
		finding := check.ObjectInvalid.Block(it.ID, "The source's own CRD rejects it: "+problem.String()+".", "correct the object.")
		finding.Field = problem.Path
		d.add(finding)
	}
	if d.in.Mode == Check {
		return
	}
	it.step.Object = judge.Sanitize(it.step.Object)
	it.step.Replace = it.hook != nil && recreated(it) || it.step.Live != nil && it.step.Live.GetDeletionTimestamp() != nil
	if it.hook == nil && d.unedited(it) {
		it.action = unchanged
		return
	}
	d.skip("The CRD is new or changes, so its objects were checked against its schema but not by admission", it.ID)
}
