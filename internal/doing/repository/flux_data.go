package repository

import (
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/hidden"
	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pods"
)

// data is what a ConfigMap or a Secret holds, as far as a pull request may know.
type data struct {
	// values are nil if not even their keys are known.
	values map[string]string
	// hidden says that they are not the real ones. A value that is a table of values keeps its Shape.
	hidden bool
	absent bool
}

// referenced reads a ConfigMap or a Secret that a unit refers to. A Secret of the cluster is read only if mayRead.
func (t fluxReader) referenced(n *node, kind, name string, optional, mayRead bool) (data, error) {
	id := model.NewID(schema.GroupKind{Kind: kind}, n.ID.Namespace, name)
	obj, err := t.find(n, id)
	own := t.objects[id] != nil
	if !optional {
		n.Reads = append(n.Reads, id)
	}
	secret := model.Is(id, model.Secret)
	switch {
	case secret && apierr.Denied(err):
		return data{hidden: true}, nil
	case err != nil:
		return data{}, err
	case obj == nil && t.comesFromElsewhere(id, optional):
		return data{hidden: true}, nil
	case obj == nil && optional:
		return data{absent: true}, nil
	case obj == nil:
		return data{}, t.missing(id)
	case !secret || own && !encrypted(obj):
		return data{values: valuesOf(id, obj)}, nil
	}
	d := data{values: map[string]string{}, hidden: true}
	for key := range valuesOf(id, obj) {
		d.values[key] = hidden.Value
	}
	if t.cluster == nil || !mayRead || t.learn(id) != nil || t.cluster.Ask.Get(id)[id].Value == nil {
		return d, nil //nolint:nilerr // the keys in the repository are then all that is known
	}
	for key, value := range valuesOf(id, t.cluster.Ask.Get(id)[id].Value) {
		var table map[string]any
		if _, listed := d.values[key]; listed && yaml.Unmarshal([]byte(value), &table) == nil {
			d.values[key] = manifest.Marshal(hidden.Shape(table))
		}
	}
	return d, nil
}

// comesFromElsewhere reports whether an object that was not found is likely to be there when it is needed. With no
// cluster that is any Secret, and a ConfigMap that the present state does without having too. A cluster's operators make
// Secrets from custom resources of the same name.
func (t fluxReader) comesFromElsewhere(id model.ObjectID, optional bool) bool {
	switch {
	case t.cluster != nil:
		return model.Is(id, model.Secret) && slices.ContainsFunc(sortedIDs(t.objects), func(other model.ObjectID) bool {
			return slices.Contains(pods.MadeFrom(model.Object{ID: other, Body: t.objects[other]}), id)
		})
	case optional:
		return false
	case !t.proposed:
		return true
	}
	return t.base.objects[id] == nil && (model.Is(id, model.Secret) || slices.ContainsFunc(t.base.order, func(n *node) bool { return slices.Contains(n.Reads, id) }))
}

// learn has a Secret's values redacted, and each that a table of values in it has.
func (r *reading) learn(id model.ObjectID) error {
	live := r.cluster.Ask.Get(id)[id]
	if live.Value == nil {
		return live.Err()
	}
	r.Secrets.Learn(live.Value)
	for _, value := range valuesOf(id, live.Value) {
		var table map[string]any
		_ = yaml.Unmarshal([]byte(value), &table) // most values are no table
		r.Secrets.Add(hidden.Texts(table)...)
	}
	return nil
}

func valuesOf(id model.ObjectID, obj *unstructured.Unstructured) map[string]string {
	obj, _ = manifest.Normalise(id, obj)
	values := map[string]string{}
	for key := range model.Table(obj.Object, "data") {
		values[key] = model.Text(obj.Object, "data", key)
		if decoded, err := base64.StdEncoding.DecodeString(values[key]); err == nil && model.Is(id, model.Secret) {
			values[key] = string(decoded)
		}
	}
	return values
}
