package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/cluster"
)

// narrow sees to the objects that writing next in place of a live CRD would hurt.
func (g *Gate) narrow(ctx context.Context, live, next *unstructured.Unstructured) error {
	if reflect.DeepEqual(live.Object["spec"], next.Object["spec"]) {
		return nil
	}
	g.earlier.LoadOrStore(model.KindOf(live).GroupKind, live)
	before, err := crd.Parse(live)
	if err != nil {
		return err
	}
	after, err := crd.Parse(next)
	if err != nil {
		return err
	}
	return g.inspect(ctx, live, before, after, crd.Risks(before, after))
}

// inspect checks a CRD's objects as they are now. Each that is hurt needs its
// --allow, and is archived in the version that shows what it loses.
func (g *Gate) inspect(ctx context.Context, live *unstructured.Unstructured, before, after *crd.Definition, risks []crd.Risk) error {
	if len(risks) == 0 {
		return nil
	}
	id := model.IDOf(live)
	c := g.clientFor(live)
	return inRounds(func() (bool, error) {
		var refusal error
		wrote, err := g.archive(ctx, c, "", func(a *archive) error {
			var added atomic.Bool
			hurt := func(obj *unstructured.Unstructured) error {
				if !a.file.Claim(model.IDOf(obj)) || g.Backups.HasExactly(obj) {
					return nil
				}
				added.Store(true)
				return a.file.Add(obj)
			}
			for _, risk := range risks {
				if err := g.checkObjects(a.ctx, c, before, after, risk, hurt); err != nil {
					if errors.As(err, new(harm)) || errors.As(err, new(unreadable)) {
						refusal = err
					}
					return err
				}
			}
			if added.Load() && !g.Backups.HasExactly(live) {
				return a.file.Add(live)
			}
			return nil
		})
		if errors.As(refusal, new(unreadable)) && (g.Backups.Off || g.Allow.Has(check.Unsaved, id)) && g.Allow.Has(check.Unreadable, id) {
			return false, nil
		}
		return wrote, cmp.Or(refusal, err)
	})
}

// harm is the error for an object that would be hurt unasked.
type harm struct {
	what string
	check.Check
	crd model.ObjectID
}

func (h harm) Error() string {
	return fmt.Sprintf("%s. The plan could not see that; plan again to find all such objects, or pass %s", h.what, h.AllowFor(h.crd).Flag())
}

// unreadable is the error for objects of which nothing is known.
type unreadable struct {
	crd   model.ObjectID
	cause error
}

func (u unreadable) Error() string {
	return fmt.Sprintf("its objects can be neither checked nor backed up (to go on without either, pass %s %s): %v",
		check.Unreadable.AllowFor(u.crd).Flag(), check.Unsaved.AllowFor(u.crd).Flag(), u.cause)
}

// checkObjects calls hurt, concurrently, for each object that suffers a harm that is allowed, or loses a part of its status.
func (g *Gate) checkObjects(ctx context.Context, c *cluster.Client, before, after *crd.Definition, risk crd.Risk, hurt func(*unstructured.Unstructured) error) error {
	id := model.NewID(model.CRD, "", before.Name)
	if risk.From == "" {
		return unreadable{id, errors.New("it serves no version")}
	}
	scan, err := crd.NewScan(before, after, risk, c.Catalog.Minor())
	if err != nil {
		return unreadable{id, err}
	}
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(runtime.GOMAXPROCS(0))
	err = c.Each(ctx, cluster.Query{Kind: crd.Kind(before), Version: risk.From}, func(obj *unstructured.Unstructured) error {
		checks.Go(func() error {
			effect := scan.Effect(obj)
			harms := harmsOf(id, model.IDOf(obj), effect)
			if i := slices.IndexFunc(harms, func(h harm) bool { return !g.Allow.Has(h.Check, id) }); i >= 0 && !slices.Contains(g.Unchecked, id.Name) {
				return harms[i]
			} else if len(harms)+len(effect.Pruned) > 0 {
				return hurt(obj)
			}
			return nil
		})
		return nil
	})
	if failure := checks.Wait(); failure != nil || err == nil {
		return failure
	}
	return unreadable{id, err}
}

func harmsOf(definition, id model.ObjectID, effect crd.Effect) (harms []harm) {
	if lost := slices.DeleteFunc(slices.Clone(effect.Pruned), crd.UnderStatus); len(lost) > 0 {
		harms = append(harms, harm{fmt.Sprintf("%s would lose %s", id, model.Few(lost)), check.FieldInUse, definition})
	}
	if len(effect.Invalid) > 0 {
		harms = append(harms, harm{fmt.Sprintf("%s would become invalid (%s)", id, effect.Invalid[0]), check.ObjectInvalid, definition})
	}
	return harms
}

// clientFor returns a lister that knows the kinds of some live CRDs. Discovery
// may lag, and a kind that it lacks would seem to have no objects.
func (g *Gate) clientFor(crds ...*unstructured.Unstructured) *cluster.Client {
	objects := model.Map(crds, func(live *unstructured.Unstructured) model.Object {
		return model.Object{ID: model.IDOf(live), Body: live}
	})
	return g.Client.With(g.Catalog.With(objects))
}
