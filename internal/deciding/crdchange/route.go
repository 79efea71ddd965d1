package crdchange

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/version"

	"github.com/refit-k8s/refit/internal/deciding/check"
	"github.com/refit-k8s/refit/internal/deciding/crd"
	"github.com/refit-k8s/refit/internal/deciding/facts"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/plan"
)

// Route says when objects are migrated out of a stored version.
type Route int

// The routes of docs/crds.md.
const (
	NoMigration  Route = iota
	BeforeChange       // before anything else, while the old CRD's conversion still works
	AtCommit           // at the commit point, with no webhook involved
	ByNewWebhook       // at the commit point, through the new webhook
)

func (c Change) routed(resumed bool) Change {
	var common []string
	for _, v := range crd.Versions(c.Live) {
		if slices.Contains(crd.Versions(c.Next), v) {
			common = append(common, v)
		} else {
			c.dropped = append(c.dropped, v)
		}
		if crd.Serves(c.Live, v) && !crd.Serves(c.Next, v) {
			c.unserved = append(c.unserved, v)
		}
	}
	c.Target = crd.StorageVersion(c.Next)
	shared := c.Target // the version that both CRDs have, and that objects can go to first
	if len(common) > 0 && !slices.Contains(common, shared) {
		shared = crd.StorageVersion(c.Live)
		if !slices.Contains(common, shared) {
			shared = slices.MaxFunc(common, version.CompareKubeAwareVersionStrings)
		}
	}
	mustLeave := func(v string) bool {
		return slices.Contains(c.dropped, v) || crd.DropsWebhook(c.Live, c.Next) && !crd.Alike(c.Live, v, shared)
	}
	webhook := crd.DeclaresWebhook(c.Next)
	switch {
	case !slices.ContainsFunc(crd.Stored(c.Live), mustLeave):
	case !crd.UsesWebhook(c.Live) && !webhook:
		c.Route = AtCommit
	case resumed && webhook:
		c.Route = ByNewWebhook
	case len(common) > 0:
		c.Route = BeforeChange
		c.Target = shared
	case webhook:
		c.Route = ByNewWebhook
		c.gap = len(c.Next.Spec.Versions) > 1 // a webhook for a single version has nothing to convert but the old ones
	default:
		c.Route = AtCommit
		c.gap = true
	}
	// A version that stays, unserved, is no way across: without a webhook its objects would only get another name.
	c.gap = c.gap || crd.DropsWebhook(c.Live, c.Next) && crd.Readable(c.Live) != "" && c.servedByBoth() == ""
	return c
}

// retire holds back the versions that a CRD drops, unless one API server is all
// there is. Nothing proves that another has stopped storing objects in them.
func (a Assessor) retire(c Change) Change {
	versions := crd.Retirable(c.Live, c.Next)
	if len(versions) == 0 {
		return c
	}
	one := &facts.OneServer{}
	a.Ask(one)
	if one.Value || one.Err() != nil { // without an answer there is no cluster
		return c
	}
	c.retired = versions
	a.Add(check.StaleStorage.Because("Their old versions stay, unserved, until the next run, since the cluster may have several API servers.").Note(c.ID, fmt.Sprintf(
		"The CRD keeps %s, unserved: the cluster may have several API servers, and one that lags could still store objects that way. The next apply finishes the drop, and so does `refit migrate %s`.",
		strings.Join(versions, ", "), c.ID.Name)))
	return c
}

// Interim returns the CRD that stands until the commit point: one that the old controller can
// still use if the run is undone. It is nil if the write's own will do. moving is for a release that moves.
func (c Change) Interim(write model.Write, moving bool) (*unstructured.Unstructured, error) {
	if !c.Differs {
		return nil, nil
	}
	interim, err := crd.Bridge(c.Live, write.Object)
	if err != nil {
		return nil, err
	}
	storage := crd.StorageVersion(c.Next)
	switch {
	case c.Route == BeforeChange:
		storage = c.Target
	case crd.DeclaresWebhook(c.Next): // until it runs, nothing is known to write the new version
		storage = crd.StorageVersion(c.Live)
	}
	if storage != crd.StorageVersion(c.Next) {
		interim = interim.DeepCopy()
		crd.SetStorage(interim, storage)
	}
	old := crd.WebhookService(write.Live)
	next := crd.WebhookService(write.Object)
	if moving && old.Name != "" && next.Name != "" && old != next && c.Route != ByNewWebhook {
		interim = crd.WithWebhookOf(interim, write.Live)
	}
	if interim == write.Object {
		return nil, nil
	}
	return interim, nil
}

// Final returns the CRD that a run leaves: next, with the retired versions.
func (c Change) Final(next *unstructured.Unstructured) *unstructured.Unstructured {
	if len(c.retired) == 0 {
		return next
	}
	final, _ := crd.Retire(c.Live, next, c.retired) // Interim was made of the same two, so this cannot fail
	return cmp.Or(final, next)
}

// Narrows reports whether writing a CRD in place of the live one could hurt objects.
func (c Change) Narrows(obj *unstructured.Unstructured) bool {
	next, err := crd.Parse(obj)
	return err == nil && len(crd.Risks(c.Live, next)) > 0
}

// Widened returns a CRD with only the write's additions, or nil if the server would not take that.
func (a Assessor) Widened(c Change, write model.Write) *unstructured.Unstructured {
	widened, err := crd.Widen(c.Live, write.Object)
	if err != nil {
		return nil
	}
	if c.Route == BeforeChange {
		crd.SetStorage(widened, c.Target)
	}
	if c.Narrows(widened) {
		return nil
	}
	write.Object = widened
	run := &facts.DryRun{Write: write}
	a.Ask(run)
	if run.Err() != nil || len(run.Value.Rules) > 0 {
		return nil
	}
	return widened
}

// MigrateBefore returns the step, if any, that comes before the CRD is written.
func (c Change) MigrateBefore() []plan.Step {
	if c.Route != BeforeChange {
		return nil
	}
	return []plan.Step{c.migrateToTarget()}
}

// MigrateAtCommit returns the step, if any, that comes before the dropped versions go.
func (c Change) MigrateAtCommit() []plan.Step {
	switch {
	case c.migration:
		return []plan.Step{plan.Migrate{CRD: c.ID.Name, Kind: c.Kind(), Removed: c.removed, Detail: "objects are rewritten as " + c.Target}}
	case len(c.dropped) == 0:
		return nil
	case c.Route == AtCommit || c.Route == ByNewWebhook:
		return []plan.Step{c.migrateToTarget()}
	}
	return []plan.Step{plan.Migrate{CRD: c.ID.Name, Kind: c.Kind(), Dropped: c.dropped}}
}

func (c Change) migrateToTarget() plan.Migrate {
	step := plan.Migrate{CRD: c.ID.Name, Kind: c.Kind(), Dropped: c.dropped, From: crd.StorageVersion(c.Live), To: c.Target}
	step.Detail = fmt.Sprintf("objects are rewritten as %s, then %s goes", c.Target, cmp.Or(strings.Join(c.dropped, ", "), "the webhook"))
	if len(c.retired) > 0 {
		step.Detail = fmt.Sprintf("objects are rewritten as %s, and %s stays, unserved", c.Target, strings.Join(c.retired, ", "))
	}
	return step
}
