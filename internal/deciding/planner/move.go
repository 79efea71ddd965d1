package planner

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/operators"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// considerMove keeps the old release working until the new one is ready.
func (d *Draft) considerMove() {
	if !d.moving() {
		return
	}
	for _, it := range d.items {
		it.late = it.late || model.Intercepts(it.ID)
		if model.Is(it.ID, model.RoleBinding, model.ClusterRoleBinding) && it.step.Live != nil {
			it.interim = withSubjectsOf(it.step.Object, it.step.Live)
		}
	}
	d.checkClaims()
	from := d.in.From.Release
	if from.Namespace != d.release.Namespace {
		d.probes.Secrets = &SecretList{Namespace: from.Namespace}
	}
	for _, r := range operators.Relocations(from, d.release, d.in.From.Latest().Objects, d.in.Source.Objects) {
		d.probes.Relocations = append(d.probes.Relocations, &Relocation{Relocation: r})
	}
}

// withSubjectsOf returns a binding with live's subjects too, or nil if it has them all.
func withSubjectsOf(want, live *unstructured.Unstructured) *unstructured.Unstructured {
	wanted := model.Maps(want.Object, "subjects")
	subjects, _ := want.Object["subjects"].([]any)
	both := slices.Clone(subjects)
	for _, subject := range model.Maps(live.Object, "subjects") {
		if !slices.ContainsFunc(wanted, func(w map[string]any) bool {
			return w["kind"] == subject["kind"] && w["name"] == subject["name"] && model.Text(w, "namespace") == model.Text(subject, "namespace")
		}) {
			both = append(both, subject)
		}
	}
	if len(both) == len(subjects) {
		return nil
	}
	out := manifest.CopyMetadata(want)
	out.Object["subjects"] = both
	return out
}

// claimsOf returns the claims that a workload's first pod mounts.
func claimsOf(o model.Object) []model.ObjectID {
	claims := statefulset.Claims(o.ID, o.Body, statefulset.Ordinals(o.Body).Start)
	for _, path := range [][]string{{"spec"}, {"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}} {
		for _, volume := range model.Maps(o.Body.Object, append(path, "volumes")...) {
			if name := model.Text(volume, "persistentVolumeClaim", "claimName"); name != "" {
				claims = append(claims, model.NewID(model.PVC, o.ID.Namespace, name))
			}
		}
	}
	return claims
}

// newClaims are the claims that a moved release's workloads mount, if the old
// release's mounted any.
func (d *Draft) newClaims() []model.ObjectID {
	if !d.moving() || !slices.ContainsFunc(d.in.From.Latest().Objects, func(o model.Object) bool { return len(claimsOf(o)) > 0 }) {
		return nil
	}
	var claims []model.ObjectID
	for _, it := range d.items {
		claims = append(claims, claimsOf(it.Object)...)
	}
	return claims
}

func (d *Draft) checkClaims() {
	for _, it := range d.items {
		empty := slices.DeleteFunc(claimsOf(it.Object), func(id model.ObjectID) bool {
			seen, asked := d.seen.Objects[id]
			if asked && seen.Err != nil {
				d.unreadable(id, seen.Err)
			}
			return !slices.Contains(d.newClaims(), id) || seen.Object != nil || seen.Err != nil || prefilled(d.find(id))
		})
		if len(empty) > 0 {
			d.add(check.EmptyClaims.Block(it.ID,
				fmt.Sprintf("It would start on new, empty claims (%s), while the data stays in those of release %s.", model.FewPaths(empty), d.in.From.Release),
				"create those claims with the data first, or pass --allow empty-claims."))
		}
	}
}

// prefilled reports whether the source's claim names where its data comes from.
func prefilled(claim *item) bool {
	if claim == nil {
		return false
	}
	spec, _ := claim.Body.Object["spec"].(map[string]any)
	return model.Text(spec, "volumeName") != "" || spec["dataSource"] != nil || spec["dataSourceRef"] != nil
}

func (d *Draft) judgeMove() {
	var follow []string
	for _, r := range d.probes.Relocations {
		if r.Err != nil {
			d.add(check.Unreadable.Block(whole,
				fmt.Sprintf("Which Secrets must follow the operator from %s to %s is unknown: %v.", r.From, r.To, r.Err),
				"copy them yourself and pass --allow unreadable."))
		}
		for _, pair := range r.Pairs {
			follow = append(follow, pair.Old.GetName())
			d.follow(pair, r.To)
		}
	}
	list := d.probes.Secrets
	if list == nil {
		return
	}
	if list.Err != nil {
		d.skip("The Secrets of namespace " + list.Namespace + " could not be listed, so those that stay behind are unknown")
	}
	var left []model.ObjectID
	for _, name := range list.Names {
		id := model.NewID(model.Secret, list.Namespace, name)
		if !d.isDoomed(id) && d.find(id) == nil && !slices.Contains(follow, name) {
			left = append(left, id)
		}
	}
	if len(left) > 0 {
		finding := check.SecretsLeft.Warn(whole, fmt.Sprintf("Secrets that stay behind in namespace %s: %s.", list.Namespace, model.FewPaths(left)),
			"copy any that the operator reads from its own namespace.")
		finding.Affected = left
		d.add(finding)
	}
}

// follow copies a Secret to the operator's new namespace.
func (d *Draft) follow(pair SecretPair, namespace string) {
	d.in.Secrets.Learn(pair.Old, pair.New)
	id := model.NewID(model.Secret, namespace, pair.Old.GetName())
	switch {
	case d.find(id) != nil: // the source brings its own
	case pair.New == nil:
		secret := manifest.CopyMetadata(pair.Old)
		manifest.StripServerFields(secret)
		secret.SetNamespace(namespace)
		secret.SetOwnerReferences(nil)
		secret.SetFinalizers(nil)
		d.copies = append(d.copies, release.Unmark(secret))
	case !reflect.DeepEqual(pair.Old.Object["data"], pair.New.Object["data"]):
		d.add(check.SecretDiffers.Block(id,
			fmt.Sprintf("The operator will read it in place of %s, whose contents differ.", model.Path(model.IDOf(pair.Old))),
			"delete it so that refit copies the old one, or pass --allow secret-differs="+ref(id)+"."))
	}
}

func (d *Draft) copySteps() []model.Step {
	var steps []model.Step
	for _, secret := range d.copies {
		steps = append(steps, model.Write{ID: model.IDOf(secret), Object: secret})
	}
	return steps
}
