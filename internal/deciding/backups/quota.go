package backups

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// quota is the ResourceQuota of a namespace that has the least room for Secrets. One that cannot be read has any.
type quota struct {
	facts.Each
	name         string
	room, needed int
}

func quotaOf(namespace string) *quota {
	q := &quota{room: math.MaxInt}
	q.Query = facts.Query{Kind: model.ResourceQuota, Namespace: namespace}
	q.Visit = func(obj *unstructured.Unstructured) {
		var typed corev1.ResourceQuota
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed) // it comes from the server
		for _, name := range []corev1.ResourceName{corev1.ResourceSecrets, "count/secrets"} {
			hard, limited := typed.Status.Hard[name]
			used := typed.Status.Used[name]
			if room := max(0, int(hard.Value()-used.Value())); limited && room < q.room {
				q.name = typed.Name
				q.room = room
			}
		}
	}
	return q
}

// take counts some more Secrets, and reports whether all fit.
func (q *quota) take(secrets int) bool {
	q.needed += secrets
	return q.needed <= q.room
}

// takeForRelease counts the Secrets that Helm would create too.
func (q *quota) takeForRelease(e pass.Env, p *plan.Plan) {
	for _, step := range p.Steps() {
		record, saves := step.(plan.SaveRecord)
		apply, applies := step.(plan.Apply)
		if saves && record.New && e.Storage == model.Secret || applies && apply.Live == nil && apply.ID == model.NewID(model.Secret, q.Namespace, apply.ID.Name) {
			q.take(1)
		}
	}
}

// fitSnapshot has a plan do without its undo Secret, where that would take the room of one that it needs.
func (q *quota) fitSnapshot(e pass.Env, p *plan.Plan) {
	i := slices.IndexFunc(p.Stages, func(stage plan.Stage) bool {
		_, saves := stage.Steps[0].(plan.SaveSnapshot)
		return saves
	})
	if i >= 0 && !q.take(1) {
		p.Stages = slices.Delete(p.Stages, i, i+1)
		e.Add(check.Backup.Note(pass.Whole, "ResourceQuota "+q.name+" has no room for an undo Secret, so an undo after a kill goes by the previous revision."))
	}
}
