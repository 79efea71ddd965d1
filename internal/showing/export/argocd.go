package export

import (
	"context"
	"errors"
	"fmt"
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
	d, err := deliver(ctx, req, opts.Place, neverPrune)
	if err != nil {
		return nil, err
	}
	if len(d.secret) > 0 {
		return nil, fmt.Errorf("the chart puts %s into a Secret, and an Application can hold values only in plain text; "+
			"create the Secret in another way, and set the chart's value for an existing Secret instead", listed(d.secret))
	}
	a := argo{d, opts}
	a.leaveStuck()
	if err := a.warnOfUnsteady(ctx); err != nil {
		return nil, err
	}
	guardFromArgo(d.crds)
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
func guardFromArgo(crds []*unstructured.Unstructured) {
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

func (a argo) applications() (apps []object[applicationSpec]) {
	if len(a.crds) > 0 {
		crds := a.application("-crds", 0, a.inGit(crdsDir))
		crds.Spec.SyncPolicy.Automated.Prune = false
		apps = append(apps, crds)
	}
	if a.hasRelease() {
		release := a.application("", 1, a.chartSource())
		release.Spec.SyncPolicy.Automated.Prune = len(a.stuck) == 0
		release.Spec.SyncPolicy.SyncOptions = append(release.Spec.SyncPolicy.SyncOptions, "CreateNamespace=true")
		apps = append(apps, release)
	}
	return append(apps, a.application("-resources", 2, a.inGit(resourcesDir)))
}

// application has no finalizer, so deleting it deletes nothing that it applied.
func (a argo) application(suffix string, wave int, source applicationSource) object[applicationSpec] {
	app := object[applicationSpec]{"argoproj.io/v1alpha1", "Application", a.metadata(suffix), applicationSpec{Project: a.opts.Project, Source: source}}
	app.Metadata.Annotations = map[string]string{argoWave: strconv.Itoa(wave)}
	app.Spec.Destination.Server = "https://kubernetes.default.svc"
	app.Spec.Destination.Namespace = a.target.Release.Namespace
	policy := &app.Spec.SyncPolicy
	policy.Automated.Prune = true
	policy.SyncOptions = []string{argoServerSide}
	// Waves wait only where Argo CD assesses an Application's health; elsewhere retries make up for that.
	policy.Retry.Limit = 10
	return app
}

func (a argo) inGit(dir string) applicationSource {
	return applicationSource{RepoURL: a.opts.GitURL, TargetRevision: a.opts.GitRevision, Path: a.dir(dir)}
}

func (a argo) chartSource() applicationSource {
	source := a.inGit(chartDir)
	settings := &helmSource{ReleaseName: a.target.Release.Name, SkipCRDs: true}
	if r := a.remote; r != nil {
		source = applicationSource{RepoURL: strings.TrimPrefix(r.url, "oci://"), Chart: r.name, TargetRevision: r.version}
		settings.PassCredentials = r.passCredentials
		if r.login || r.tls || r.plainHTTP {
			a.note("Credentials and TLS settings are not exported. Register %s with Argo CD.", source.RepoURL)
		}
	}
	if len(a.values) > 0 {
		settings.Values = string(encode(a.values))
	}
	source.Helm = settings
	return source
}

// The parts of Argo CD's API that an export sets.

type applicationSpec struct {
	Project     string            `json:"project"`
	Source      applicationSource `json:"source"`
	Destination struct {
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		Automated struct {
			Prune bool `json:"prune,omitempty"`
		} `json:"automated"`
		SyncOptions []string `json:"syncOptions"`
		Retry       struct {
			Limit int `json:"limit"`
		} `json:"retry"`
	} `json:"syncPolicy"`
}

type applicationSource struct {
	RepoURL        string      `json:"repoURL"`
	TargetRevision string      `json:"targetRevision"`
	Path           string      `json:"path,omitempty"`
	Chart          string      `json:"chart,omitempty"`
	Helm           *helmSource `json:"helm,omitempty"`
}

type helmSource struct {
	ReleaseName     string `json:"releaseName"`
	SkipCRDs        bool   `json:"skipCrds"`
	PassCredentials bool   `json:"passCredentials,omitempty"`
	// Values is text, because a patch would drop the nulls that unset a chart's defaults.
	Values string `json:"values,omitempty"`
}
