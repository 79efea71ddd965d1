package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/statefulset"
)

// held is what goes with a deleted object.
type held struct {
	sync.Mutex
	ids       []model.ObjectID
	questions []facts.Question
}

// losses are what the deletions destroy.
type losses struct {
	*state
	deleted *deletions
}

// check reports each deletion that destroys data, and each that only interrupts.
func (l losses) check() {
	all := map[model.ObjectID]*held{}
	owners := &facts.Dependents{Roots: map[types.UID]model.ObjectID{}, Of: facts.HoldData}
	var questions []facts.Question
	for _, d := range l.deleted.all {
		all[d.ID] = l.search(d)
		questions = append(questions, all[d.ID].questions...)
		if live := l.live[d.ID].Value; live != nil && !l.offline && !d.Orphans && !model.HoldsData(d.ID) {
			owners.Roots[live.GetUID()] = d.ID
		}
	}
	if len(owners.Roots) > 0 {
		questions = append(questions, owners)
	}
	l.Ask(questions...)
	for _, dependent := range owners.Value {
		all[dependent.Root].ids = append(all[dependent.Root].ids, dependent.ID)
	}
	if len(owners.Roots) > 0 && owners.Err() != nil {
		l.deleted.all[0].by.Add(check.OwnedData.Block(model.ObjectID{}, fmt.Sprintf("Whether the deleted objects own a PVC, volume, namespace or CRD is unknown: %v.", owners.Err()),
			"get the RBAC permission to list them, or {option}.", check.Unreadable.Allow()))
	}
	for _, d := range l.deleted.all {
		l.checkLoss(d, all[d.ID])
	}
}

// search returns the questions for a CRD's objects, or for what a Namespace holds.
func (l losses) search(d *deletion) *held {
	h := &held{}
	list := func(kind schema.GroupKind, namespace string, counts func(model.ObjectID, *metav1.PartialObjectMetadata) bool) {
		h.questions = append(h.questions, &facts.Heads{Query: facts.Query{Kind: kind, Namespace: namespace}, Stored: true, Visit: func(head *metav1.PartialObjectMetadata) {
			h.Lock()
			defer h.Unlock()
			if id := model.NewID(kind, head.Namespace, head.Name); counts(id, head) {
				h.ids = append(h.ids, id)
			}
		}})
	}
	switch live := l.live[d.ID].Value; {
	case l.offline || live == nil:
	case model.Is(d.ID, model.CRD):
		list(model.KindOf(live).GroupKind, "", func(model.ObjectID, *metav1.PartialObjectMetadata) bool { return true })
	case model.Is(d.ID, model.Namespace):
		for _, kind := range l.Catalog.StoredKinds() {
			id := model.NewID(kind, "", "")
			if l.Catalog.Kinds[kind].Namespaced && (model.Custom(id) || model.RollsPods(id) || model.Is(id, model.PVC, model.Secret, model.ConfigMap)) {
				list(kind, d.ID.Name, l.irreplaceable)
			}
		}
	}
	return h
}

// irreplaceable reports whether an object of a deleted Namespace is more than something that the change
// removes in any case, that its owner has made, or that Kubernetes or Helm keeps there.
func (l losses) irreplaceable(id model.ObjectID, head *metav1.PartialObjectMetadata) bool {
	if model.Is(id, model.PVC) {
		return true
	}
	return l.deleted.byID[id] == nil && len(head.OwnerReferences) == 0 && head.Labels["owner"] != "helm" && !ofDeployer(id) &&
		id != model.NewID(model.ConfigMap, id.Namespace, "kube-root-ca.crt") && head.Annotations["kubernetes.io/service-account.name"] == ""
}

func (l losses) checkLoss(d *deletion, h *held) {
	for _, q := range h.questions {
		if kind := q.(*facts.Heads).Kind; kind == model.Secret && apierr.Denied(q.Err()) {
			d.by.Skip("You may not list Secrets, so those that go with these Namespaces are unknown", d.ID)
		} else if q.Err() != nil {
			d.by.unreadable(d.ID, fmt.Errorf("listing %s: %w", model.Plural(kind.Kind), q.Err()))
			break
		}
	}
	if err := l.live[d.ID].Err(); err != nil && model.HoldsData(d.ID) {
		d.by.unreadable(d.ID, err)
	}
	slices.SortFunc(h.ids, model.CompareIDs)
	lost := l.lost(d, h.ids)
	cause := d.Cause
	if d.by.cause != nil && d.by.cause.taker != nil {
		cause += fmt.Sprintf(" That moves from %s to %s, and the old one can delete it first.", d.by.cause.by.id(), d.by.cause.taker.id())
	}
	if d.taker != nil && d.taker != d.by && d.taker.id() != d.by.id() {
		cause += fmt.Sprintf(" %s has it too, but need not be in time.", d.taker.id())
	}
	switch {
	case lost != "" && d.IfAsked:
		d.by.Add(check.DataLoss.Of(h.ids).Warn(d.ID, lost+"\nOnce somebody prunes or confirms: "+cause, d.Fix+"."))
	case lost != "":
		d.by.Add(check.DataLoss.Of(h.ids).Block(d.ID, lost+"\n"+cause, d.Fix+". If the loss is meant, {option}.", check.DataLoss.Allow()))
	case d.taker != nil && d.taker.id() != d.by.id() && !d.IfAsked:
		d.by.Add(check.ChangesHands.Warn(d.ID, fmt.Sprintf("It moves to %s, and %s can delete it first.", d.taker.id(), d.by.id()), d.Fix+"."))
	case l.offline && model.Custom(d.ID) && !ofDeployer(d.ID):
		d.by.Skip("With no cluster it is unknown whether these own any PVCs", d.ID)
	}
}

// lost says what a deletion destroys, or returns "".
func (l losses) lost(d *deletion, ids []model.ObjectID) string {
	live := l.live[d.ID].Value
	switch {
	case len(ids) > 0:
		return fmt.Sprintf("It would be deleted, and with it %s: %s.", count(ids), model.FewPaths(ids))
	case model.Is(d.ID, model.PVC, model.PersistentVolume):
		return "It would be deleted, with its data."
	case !l.offline || live == nil:
	case model.Is(d.ID, model.CRD):
		return "It would be deleted, and with it all " + model.Plural(model.KindOf(live).Kind) + "."
	case model.Is(d.ID, model.Namespace):
		return "It would be deleted, with all that it holds."
	case statefulset.Deletes(live, statefulset.WhenDeleted) && !d.Orphans:
		return "It would be deleted, and with it its PVCs, since its whenDeleted is Delete."
	}
	return ""
}

// count reads "1 PersistentVolumeClaim, 3 Widgets", with PVCs first.
func count(ids []model.ObjectID) string {
	slices.SortStableFunc(ids, func(a, b model.ObjectID) int { return cmp.Compare(rank(a), rank(b)) })
	var parts []string
	for len(ids) > 0 {
		n := slices.IndexFunc(ids, func(id model.ObjectID) bool { return id.Kind != ids[0].Kind })
		if n < 0 {
			n = len(ids)
		}
		parts = append(parts, model.Count(n, ids[0].Kind))
		ids = ids[n:]
	}
	return strings.Join(parts, ", ")
}

func rank(id model.ObjectID) int {
	if model.HoldsData(id) {
		return 0
	}
	return 1
}
