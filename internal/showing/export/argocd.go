package export

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit-k8s/refit/internal/deciding/manifest"
	"github.com/refit-k8s/refit/internal/deciding/model"
)

const (
	argoWave       = "argocd.argoproj.io/sync-wave"
	argoOptions    = "argocd.argoproj.io/sync-options"
	argoServerSide = "ServerSideApply=true"
)

// ArgoOptions say how Argo CD finds an export.
type ArgoOptions struct {
	Place
	// GitURL and GitRevision name the repository that holds the export.
	GitURL, GitRevision string
	Project             string
}

// ArgoCD returns a folder of Applications that apply a source's CRDs, then its
// release, and then the user's custom resources.
func ArgoCD(ctx context.Context, req Request, opts ArgoOptions) (*Result, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	d, err := deliver(ctx, req, opts.Place, false)
	if err != nil {
		return nil, err
	}
	if len(d.secret) > 0 {
		return nil, fmt.Errorf("the chart puts %s into a Secret, and an Application can hold values only in plain text; "+
			"create the Secret in another way, and set the chart's value for an existing Secret instead", listed(d.secret))
	}
	a := argo{d, opts}
	a.leaveStuck()
	if err := a.warnOfRandom(ctx); err != nil {
		return nil, err
	}
	guardFromArgo(d.crds...)
	files := d.files()
	files.put(".", Files{"applications.yaml": documents(a.applications()...)}.kustomized())
	return &Result{Title: "argocd " + d.Name, Files: files, Remarks: d.Remarks}, nil
}

func (o ArgoOptions) check() error {
	if o.GitURL == "" {
		return errors.New("pass --git-url with the address at which Argo CD reads this Git repository")
	}
	// An ssh:// address has a user, but a token can stand in the user's place under https://.
	if address, err := url.Parse(o.GitURL); err == nil && address.User != nil {
		if _, hasPassword := address.User.Password(); hasPassword || address.Scheme != "ssh" {
			return errors.New("--git-url holds credentials, which would be committed; give them to Argo CD instead")
		}
	}
	return checkLabel("--project", o.Project)
}

// guardFromArgo keeps a CRD or a Namespace safe also in an Application that the user writes.
func guardFromArgo(crds ...*unstructured.Unstructured) {
	for _, body := range crds {
		options := []string{argoServerSide, "Prune=false", "Delete=false"}
		for option := range strings.SplitSeq(body.GetAnnotations()[argoOptions], ",") {
			// Replace would overrule server-side apply, and Force deletes the CRD first.
			name, _, _ := strings.Cut(strings.TrimSpace(option), "=")
			if !slices.Contains([]string{"", "ServerSideApply", "Prune", "Delete", "Replace", "Force"}, name) {
				options = append(options, strings.TrimSpace(option))
			}
		}
		manifest.Annotate(body, argoOptions, strings.Join(options, ","))
	}
}

type argo struct {
	*delivery
	opts ArgoOptions
}

// leaveStuck gives to the release the CRDs that no value turns off. Argo CD has
// no post-renderer, and two Applications would fight over them.
func (a argo) leaveStuck() {
	names := model.IDs(a.stuck)
	a.crds = slices.DeleteFunc(a.crds, func(body *unstructured.Unstructured) bool { return slices.Contains(names, model.IDOf(body)) })
	if len(names) > 0 {
		a.warn("No value turns off just %s. The Application %s applies what the chart renders, not fitted, and prunes nothing.", model.FewPaths(names), a.Name)
	}
}

func (a argo) applications() (apps []object[table]) {
	if len(a.crds) > 0 {
		apps = append(apps, a.application("-crds", 0, a.inGit(crdsDir), false))
	}
	if a.hasRelease() {
		apps = append(apps, a.application("", 1, a.chartSource(), len(a.stuck) == 0, "CreateNamespace=true"))
	}
	return append(apps, a.application("-resources", 2, a.inGit(resourcesDir), true))
}

// application has no finalizer, so deleting it deletes nothing that it applied.
func (a argo) application(suffix string, wave int, source table, prune bool, options ...string) object[table] {
	metadata := a.metadata(suffix)
	metadata.Annotations = map[string]string{argoWave: strconv.Itoa(wave)}
	automated := table{}
	if prune {
		automated["prune"] = true
	}
	return object[table]{"argoproj.io/v1alpha1", "Application", metadata, table{
		"project":     a.opts.Project,
		"source":      source,
		"destination": table{"server": "https://kubernetes.default.svc", "namespace": a.target.Release.Namespace},
		// Waves wait only where Argo CD assesses an Application's health; elsewhere retries make up for that.
		"syncPolicy": table{"automated": automated, "syncOptions": append([]string{argoServerSide}, options...), "retry": table{"limit": 10}},
	}}
}

func (a argo) inGit(dir string) table {
	return table{"repoURL": a.opts.GitURL, "targetRevision": a.opts.GitRevision, "path": a.dir(dir)}
}

func (a argo) chartSource() table {
	source := a.inGit(chartDir)
	settings := table{"releaseName": a.target.Release.Name, "skipCrds": true}
	if r := a.remote; r != nil {
		source = table{"repoURL": strings.TrimPrefix(r.url, "oci://"), "chart": r.name, "targetRevision": r.version}
		if r.passCredentials {
			settings["passCredentials"] = true
		}
		if r.login || r.tls || r.plainHTTP {
			a.note("Credentials and TLS settings are not exported. Register %s with Argo CD.", source["repoURL"])
		}
	}
	if len(a.values) > 0 { // as text, because a patch would drop the nulls that unset a chart's defaults
		settings["values"] = string(encode(a.values))
	}
	source["helm"] = settings
	return source
}

// warnOfRandom names what a chart cannot keep under Argo CD, which renders
// it anew for each comparison, with no cluster and always as an install.
func (a argo) warnOfRandom(ctx context.Context) error {
	if !a.source.IsChart() {
		return nil
	}
	sought := map[string]bool{}
	target := a.target
	target.Sought = func(kind, namespace, name string) {
		sought[strings.TrimSpace(kind+" "+strings.Trim(namespace+"/"+name, "/"))] = true
	}
	a.source.Values = a.values
	last, err := a.source.Render(ctx, target)
	if err != nil {
		return err
	}
	if len(sought) > 0 {
		a.warn("The chart calls lookup for %s. Argo CD renders with no cluster, so that always finds nothing. "+
			"Pass what it would find as a value.", model.Few(slices.Sorted(maps.Keys(sought))))
	}
	if changing := random(a.rendering, last); len(changing) > 0 {
		a.warn("The chart renders %s differently each time, as with a random password or a new CA. Argo CD will write a new one at each sync. "+
			"Have the chart use an existing Secret, or add ignoreDifferences and RespectIgnoreDifferences=true to the Application %s.",
			model.FewIDs(changing), a.Name)
	}
	return nil
}

// random returns those of the release's objects that two renders of the same values disagree on.
// Of the hooks only Secrets count, since the others are meant to be made anew.
func random(twice rendering, release *model.Rendered) (ids []model.ObjectID) {
	texts := func(r *model.Rendered) map[model.ObjectID]string {
		all := textsOf(r)
		for _, o := range contents(r) {
			if model.Is(o.ID, model.Secret) {
				all[o.ID] = string(encode(o.Body.Object))
			}
		}
		return all
	}
	first := texts(twice.Rendered)
	second := texts(twice.again)
	for id := range texts(release) {
		if text, found := first[id]; !found || text != second[id] {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, model.CompareIDs)
	return ids
}
