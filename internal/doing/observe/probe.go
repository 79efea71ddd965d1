package observe

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/apierr"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/planner"
	"github.com/refit-k8s/refit/internal/deciding/release"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// Probe fills in the outcome of every probe.
func (o Observer) Probe(ctx context.Context, probes *planner.Probes) {
	var group sync.WaitGroup
	for _, p := range probes.DryRuns {
		group.Go(func() { o.dryRun(ctx, p) })
	}
	for _, p := range probes.Deletes {
		group.Go(func() {
			p.Err = o.Client.DryRun().Delete(ctx, p.ID, "", metav1.Preconditions{}, metav1.DeletePropagationBackground)
		})
	}
	for _, p := range probes.Scans {
		group.Go(func() { p.Err = o.scan(ctx, p) })
	}
	for _, p := range probes.Advisories {
		group.Go(func() {
			p.Err = o.Client.Each(ctx, cluster.Query{Kind: p.Kind}, func(obj *unstructured.Unstructured) error {
				p.Findings = append(p.Findings, p.Inspect(obj)...)
				return nil
			})
		})
	}
	for _, p := range probes.Relocations {
		group.Go(func() { p.Err = o.relocate(ctx, p) })
	}
	if p := probes.Dependents; p != nil {
		group.Go(func() { p.Found, p.Err = o.Client.DataDependents(ctx, p.Doomed) })
		group.Go(func() { p.Precious, p.PreciousErr = o.Client.BackupDependents(ctx, p.Doomed, p.Groups) })
	}
	for _, p := range probes.Scalings {
		group.Go(func() { p.Err = o.scaling(ctx, p) })
	}
	if p := probes.Estate; p != nil {
		group.Go(func() { p.Err = o.estate(ctx, p) })
	}
	if p := probes.Secrets; p != nil {
		group.Go(func() { p.Err = o.listSecrets(ctx, p) })
	}
	if p := probes.Records; p != nil {
		group.Go(func() { p.Err = o.searchRecords(ctx, p) })
	}
	group.Wait()
}

const rereadEvery = 100

// scan judges one page's objects while the next page is on its way.
func (o Observer) scan(ctx context.Context, s *planner.Scan) error {
	var judges errgroup.Group
	judges.SetLimit(runtime.GOMAXPROCS(0))
	seen := 0
	err := o.Client.Each(ctx, cluster.Query{Kind: s.Kind.GroupKind(), Version: s.Kind.Version}, func(obj *unstructured.Unstructured) error {
		// The server may list from its cache, converted long ago. It reads a single
		// object from storage, and so shows whether the webhook is up now.
		if seen++; s.Hooked && seen%rereadEvery == 1 {
			if _, err := o.Client.Get(ctx, model.IDOf(obj), s.Kind.Version); apierr.ConversionDown(err) {
				return err
			}
		}
		judges.Go(func() error {
			s.Add(obj)
			return nil
		})
		return nil
	})
	return errors.Join(err, judges.Wait())
}

func (o Observer) scaling(ctx context.Context, s *planner.Scaling) (err error) {
	s.Pods, err = o.Client.Ordinals(ctx, s.ID)
	return errors.Join(err, o.Client.EachHead(ctx, cluster.Query{Kind: model.PVC, Namespace: s.ID.Namespace}, func(head *metav1.PartialObjectMetadata) error {
		s.Claims = append(s.Claims, model.NewID(model.PVC, head.Namespace, head.Name))
		return nil
	}))
}

func (o Observer) relocate(ctx context.Context, r *planner.Relocation) error {
	var names []string
	for _, reader := range r.Readers {
		if o.Client.Catalog.Kinds[reader.Kind].Namespaced {
			continue // these read Secrets beside themselves
		}
		err := o.Client.Each(ctx, cluster.Query{Kind: reader.Kind}, func(obj *unstructured.Unstructured) error {
			names = append(names, reader.Secrets(obj)...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, oldErr := o.Client.Get(ctx, model.NewID(model.Secret, r.From, name), "")
		next, nextErr := o.Client.Get(ctx, model.NewID(model.Secret, r.To, name), "")
		if err := errors.Join(oldErr, nextErr); err != nil {
			return err
		}
		if old != nil {
			r.Pairs = append(r.Pairs, planner.SecretPair{Old: old, New: next})
		}
	}
	return nil
}

func (o Observer) listSecrets(ctx context.Context, list *planner.SecretList) error {
	q := cluster.Query{Kind: model.Secret, Namespace: list.Namespace, Fields: "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token"}
	return o.Client.EachHead(ctx, q, func(head *metav1.PartialObjectMetadata) error {
		list.Names = append(list.Names, head.Name)
		return nil
	})
}

func (o Observer) searchRecords(ctx context.Context, search *planner.RecordSearch) error {
	return o.Store.EachDeployed(ctx, func(r *model.Record) error {
		if !search.Concerns(r.Manifest) {
			return nil
		}
		err := release.ReadObjects([]*model.Record{r}, o.Client.Catalog, nil)
		search.Add(r)
		return err
	})
}
