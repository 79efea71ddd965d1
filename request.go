package refit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/refit-k8s/refit/internal/deciding/checks"
	"github.com/refit-k8s/refit/internal/deciding/history"
	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/deciding/pass"
	"github.com/refit-k8s/refit/internal/deciding/ready"
	"github.com/refit-k8s/refit/internal/doing/backup"
	"github.com/refit-k8s/refit/internal/doing/cluster"
	"github.com/refit-k8s/refit/internal/doing/engine"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// request fills in the defaults. Offline it leaves the kubeconfig unread.
func (o Options) request(release string, online bool) (engine.Request, error) {
	allow, err := checks.Allow(o.Allow)
	switch {
	case err != nil:
		return engine.Request{}, err
	case o.Timeout < 0 || o.Concurrency < 0:
		return engine.Request{}, errors.New("--timeout and --concurrency cannot be negative")
	case o.NoBackup && o.BackupFile != "":
		return engine.Request{}, errors.New("--backup and --no-backup exclude each other")
	}
	o.DryRun = o.DryRun || o.ReadOnly
	settings := cli.New()
	if o.RESTConfig == nil && online {
		o.RESTConfig, err = cluster.Config(settings)
		if err != nil {
			return engine.Request{}, err
		}
		o.Namespace = cmp.Or(o.Namespace, settings.Namespace())
	}
	req := engine.Request{
		Config: o.RESTConfig, Driver: cmp.Or(o.Driver, os.Getenv("HELM_DRIVER")),
		Concurrency: cmp.Or(o.Concurrency, 16), Timeout: cmp.Or(o.Timeout, 5*time.Minute),
		DryRun: o.DryRun, Diff: o.Diff, DiffContext: ptr.Deref(o.DiffContext, 3), NoUndo: o.NoUndo, BackupFile: o.BackupFile, Progress: o.Progress,
		Options: pass.Options{
			NoHooks: o.NoHooks, Wait: !o.NoWait, WaitForJobs: o.WaitForJobs, NoBackup: o.NoBackup, BackupToFile: o.BackupFile != "", Allow: allow, Description: o.Description,
			HistoryMax: max(0, cmp.Or(o.HistoryMax, settings.MaxHistory)), WaitForResources: o.WaitForResources,
		},
	}
	req.ReadOnly = o.ReadOnly
	req.DiffFields = o.DiffFields
	if o.Helm != nil {
		req.AsHelm = true
		req.CleanUp = o.Helm.CleanupOnFail
		req.Strategy = o.Helm.strategy(req.Wait)
	}
	req.Release = model.ReleaseID{Namespace: cmp.Or(o.Namespace, "default"), Name: release}
	req.Recipients, err = o.recipients()
	if err != nil {
		return engine.Request{}, err
	}
	req.Identities, err = backup.Identities(o.IdentityFiles)
	return req, err
}

func (o HelmOptions) strategy(wait bool) ready.Strategy {
	switch {
	case !wait:
		return ready.Own // for what must be waited for all the same
	case o.LegacyWait:
		return ready.Legacy
	}
	return ready.Watcher
}

// run gives a command the request for a cluster.
func (o Options) run(release string, command func(engine.Request) (*Result, error)) (*Result, error) {
	req, err := o.request(release, true)
	if err != nil {
		return nil, err
	}
	return command(req)
}

// recipients takes an empty flag for a mistake, such as a variable that was not set, and not for a wish for plain text.
func (o Options) recipients() ([]backup.Recipient, error) {
	const variable = "REFIT_ENCRYPT_TO"
	origin := "--encrypt-to"
	texts := o.EncryptTo
	if len(texts) == 0 {
		if os.Getenv(variable) == "" {
			return nil, nil
		}
		origin = variable
		texts = []string{os.Getenv(variable)}
	}
	all, err := backup.Recipients(texts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	return all, nil
}

func (o SourceOptions) spec(ref string) source.Spec { return source.Options(o).Spec(ref) }

func (o ApplyOptions) apply(ctx context.Context, release, ref string, prepare bool) (*Result, error) {
	d := engine.Deployment{Source: o.spec(ref), Reviewed: o.Expect}
	if prepare {
		o.Helm = nil
	}
	if o.Helm != nil {
		d.ClientOnly = o.Helm.ClientOnly && o.DryRun
		d.Installing = o.Helm.Installing
	}
	req, err := o.request(release, !d.ClientOnly || !o.InstallOnly || o.From != "")
	req.Prepare = prepare
	req.CreateNamespace = o.CreateNamespace
	req.Labels = o.Labels
	req.AssumeComing = o.AssumeComing && req.DryRun
	if _, invalid := labels.ValidatedSelectorFromSet(o.Labels); invalid != nil {
		err = fmt.Errorf("--labels: %w", invalid)
	}
	if driver.ContainsSystemLabels(o.Labels) {
		err = fmt.Errorf("the labels %s are Helm's own", strings.Join(driver.GetSystemLabels(), ", "))
	}
	switch {
	case o.OnlyCRDs && (o.SkipCRDs || o.SkipCRDsFolder):
		err = errors.New("--only-crds and --skip-crds exclude each other")
	case o.OnlyCRDs:
		req.Scope = pass.OnlyCRDs
	case o.SkipCRDs:
		req.Scope = pass.SkipCRDs
	case o.SkipCRDsFolder:
		req.Scope = pass.SkipCRDsFolder
	}
	switch { // in Helm's order of precedence
	case o.ResetValues:
		d.Reuse = source.Reset
	case o.ReuseValues:
		d.Reuse = source.ReuseAll
	case o.ResetThenReuseValues:
		d.Reuse = source.ResetThenReuse
	}
	switch {
	case o.InstallOnly && o.UpgradeOnly:
		err = errors.New("InstallOnly and UpgradeOnly exclude each other")
	case o.InstallOnly && o.Replace:
		d.Expect = history.NewOrFailed
		d.Reuse = cmp.Or(d.Reuse, source.Reset)
	case o.InstallOnly:
		d.Expect = history.New
	case o.UpgradeOnly:
		d.Expect = history.Existing
	}
	if namespace, name, qualified := strings.Cut(o.From, "/"); qualified {
		d.From = model.ReleaseID{Namespace: namespace, Name: name}
	} else if o.From != "" {
		d.From = model.ReleaseID{Namespace: req.Release.Namespace, Name: o.From}
	}
	if err != nil {
		return nil, err
	}
	return engine.Apply(ctx, req, d)
}

func (o UninstallOptions) cascade() (metav1.DeletionPropagation, error) {
	switch o.Cascade {
	case "", "background":
		return "", nil
	case "foreground":
		return metav1.DeletePropagationForeground, nil
	case "orphan":
		if o.Purge {
			return "", errors.New("--purge and --cascade orphan exclude each other")
		}
		return metav1.DeletePropagationOrphan, nil
	}
	return "", fmt.Errorf("--cascade %s: use background, foreground, orphan", o.Cascade)
}
