package engine

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/refit-k8s/refit/internal/deciding/effects"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

// digestHidden stands in for what the digests of a plan's changes leave out. It returns nil
// if that is nothing. renderAgain is called only for a plan that is yet to be reviewed.
func (s *session) digestHidden(ctx context.Context, p *planned, reviewed *model.Result, renderAgain func() (*model.Rendered, error)) (*model.Hidden, error) {
	type found struct {
		id model.ObjectID
		effects.Field
	}
	var all []found
	for _, change := range p.Listed() {
		for _, field := range effects.Hidden(change, &s.secrets) {
			all = append(all, found{change.Object, field})
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	again := p.in.Source
	var holders []model.ObjectID
	if reviewed == nil {
		holders = s.keyHolders(p.in.History)
		var err error
		again, err = renderAgain()
		if err != nil {
			return nil, err
		}
	} else if reviewed.Hidden != nil && reviewed.Hidden.Key.Name != "" {
		holders = append(holders, reviewed.Hidden.Key)
	}
	holder, key := s.readKey(ctx, holders)
	hidden := &model.Hidden{Key: holder}
	if key != "" {
		hidden.Values = effects.KeyedDigest(key, p.in.Source.Values)
	}
	for _, f := range all {
		field := model.HiddenField{Object: f.id, Field: f.Path(), Random: f.Random(f.id, p.in.Source, again)}
		if key != "" && !field.Random {
			field.Digest = effects.KeyedDigest(key, field.Object, field.Field, f.Value)
		}
		hidden.Fields = append(hidden.Fields, field)
	}
	return hidden, nil
}

// keyHolders are objects that outlast a review, with those that the fewest can read first.
// A UID has 122 random bits, and reading one writes nothing.
func (s *session) keyHolders(history *model.History) (ids []model.ObjectID) {
	if deployed := history.Deployed(); deployed != nil && !s.store.Kind.Empty() {
		ids = append(ids, s.store.Holder(deployed.Stored(), deployed.Version))
	}
	for _, namespace := range []string{history.Stored().Namespace, metav1.NamespaceDefault} {
		ids = append(ids,
			model.NewID(model.ServiceAccount, namespace, "default"),
			model.NewID(model.ConfigMap, namespace, "kube-root-ca.crt"),
			model.NamespaceID(namespace))
	}
	return ids
}

// readKey returns the first of the objects that can be read, and its UID.
func (s *session) readKey(ctx context.Context, holders []model.ObjectID) (model.ObjectID, string) {
	for _, id := range holders {
		if obj, err := s.client.Get(ctx, id, ""); err == nil && obj != nil {
			return id, string(obj.GetUID())
		}
	}
	return model.ObjectID{}, ""
}
