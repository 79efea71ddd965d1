package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	helmrelease "helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	helm "helm.sh/helm/v4/pkg/release/v1"
	helmstorage "helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Heads lists a release's revisions, oldest first. It reads labels only:
// Helm's own listing decodes every revision, and passes over damaged ones in silence.
func (s Store) Heads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	list := s.labelHeads
	if s.Kind.Empty() {
		list = s.sqlHeads
	}
	heads, err := list(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading the records of release %s: %w", id, err)
	}
	return inOrder(heads), nil
}

func inOrder(heads []model.Head) []model.Head {
	slices.SortFunc(heads, func(a, b model.Head) int { return cmp.Compare(a.Revision, b.Revision) })
	return heads
}

// selectorOf is not valid for a name that no record can carry.
func selectorOf(id model.ReleaseID) (_ string, valid bool) {
	set := labels.Set{"owner": "helm", "name": id.Name}
	_, err := set.AsValidatedSelector()
	return set.String(), err == nil
}

func (s Store) labelHeads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	selector, valid := selectorOf(id)
	if !valid {
		return nil, nil
	}
	objects, err := s.client.Heads(ctx, cluster.Query{Kind: s.Kind, Namespace: id.Namespace, Labels: selector})
	var heads []model.Head
	for _, o := range objects {
		if head, labelled := headOf(o); labelled {
			heads = append(heads, head)
		}
	}
	return heads, err
}

// headOf also reports whether an object is labelled with a revision.
func headOf(o metav1.Object) (model.Head, bool) {
	revision, err := strconv.Atoi(o.GetLabels()["version"])
	return model.Head{Revision: revision, Status: common.Status(o.GetLabels()["status"]), Stamp: o.GetResourceVersion()}, err == nil
}

func (s Store) sqlHeads(ctx context.Context, id model.ReleaseID) ([]model.Head, error) {
	var all []helmrelease.Releaser
	err := s.use(ctx, id.Namespace, func(st *helmstorage.Storage) (err error) {
		all, err = st.History(id.Name)
		return err
	})
	var heads []model.Head
	for _, r := range all {
		if r, ok := r.(*helm.Release); ok {
			heads = append(heads, model.Head{Revision: r.Version, Status: r.Info.Status, Stamp: r.Info.LastDeployed.String()})
		}
	}
	return heads, unlessGone(err)
}

// stored reads those of the records under a name whose objects may exist.
func (s Store) stored(ctx context.Context, id model.ReleaseID) (*model.History, error) {
	heads, err := s.Heads(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.Read(ctx, id, heads)
}

// Read is for a release whose Heads are known. It looks in no other namespace.
func (s Store) Read(ctx context.Context, id model.ReleaseID, heads []model.Head) (*model.History, error) {
	h := &model.History{Release: id, StorageNamespace: id.Namespace, Heads: heads}
	for _, head := range slices.Backward(heads) {
		ended := head.Status == common.StatusUninstalled
		if ended && len(h.Current) > 0 {
			break
		}
		record, err := s.Get(ctx, id, head.Revision)
		if errors.Is(err, driver.ErrReleaseNotFound) { // another run is deleting records
			if now, failure := s.Heads(ctx, id); failure == nil && !slices.Equal(now, heads) {
				return s.stored(ctx, id)
			}
		}
		if err != nil {
			return nil, err
		}
		h.Current = slices.Insert(h.Current, 0, record)
		if ended || head.Status == common.StatusDeployed || head.Status == common.StatusSuperseded {
			break
		}
	}
	if h.Latest() != nil {
		h.Release.Namespace = h.Latest().Namespace
	}
	return h, nil
}

// Find returns the store that holds a release and its history there, looking in
// Secrets and ConfigMaps as well as in s. A release that is nowhere has no Heads.
func (s Store) Find(ctx context.Context, id model.ReleaseID) (Store, *model.History, error) {
	var failure error
	for i, kind := range []schema.GroupKind{s.Kind, model.Secret, model.ConfigMap} {
		if i > 0 && kind == s.Kind {
			continue
		}
		other := Store{kind, s.client}
		h, err := other.History(ctx, id)
		if err == nil && h.Living() {
			return other, h, nil
		}
		failure = cmp.Or(failure, err)
	}
	return s, &model.History{Release: id}, failure
}

// Releases lists those that have records in a namespace, or in all for "", in
// Secrets or in ConfigMaps. It also returns the Heads of those in s.
func (s Store) Releases(ctx context.Context, namespace string) ([]model.ReleaseID, map[model.ReleaseID][]model.Head, error) {
	var ids []model.ReleaseID
	own := map[model.ReleaseID][]model.Head{}
	for _, kind := range []schema.GroupKind{model.Secret, model.ConfigMap} {
		heads, err := s.client.Heads(ctx, cluster.Query{Kind: kind, Namespace: namespace, Labels: "owner=helm,name"})
		if err != nil {
			return ids, own, err
		}
		for _, head := range heads {
			id := model.ReleaseID{Namespace: head.Namespace, Name: head.Labels["name"]}
			ids = append(ids, id)
			if revision, labelled := headOf(head); labelled && kind == s.Kind {
				own[id] = inOrder(append(own[id], revision))
			}
		}
	}
	return slices.Compact(ids), own, nil
}

// EachDeployed visits the deployed record of every release in the cluster, with no more than its names and its Manifest.
func (s Store) EachDeployed(ctx context.Context, visit func(*model.Record) error) error {
	if s.Kind.Empty() {
		return errors.New("SQL storage is not searched")
	}
	var errs []error
	err := s.client.Each(ctx, cluster.Query{Kind: s.Kind, Labels: "owner=helm,status=deployed"}, func(holder *unstructured.Unstructured) error {
		record, err := release.DecodeManifest(holder)
		if err == nil {
			err = visit(record)
		}
		errs = append(errs, model.About(model.IDOf(holder), err))
		return nil
	})
	return errors.Join(append(errs, err)...)
}
